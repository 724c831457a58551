"""Adds delete files to a table, following the specification, since pyiceberg writes none."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

POSITIONS, EQUALITY = 1, 2
VECTOR_FIELDS = [
    {"name": "referenced_data_file", "type": ["null", "string"], "default": None, "field-id": 143},
    {"name": "content_offset", "type": ["null", "long"], "default": None, "field-id": 144},
    {"name": "content_size_in_bytes", "type": ["null", "long"], "default": None, "field-id": 145},
]


def path_of(location):
    return Path(location.removeprefix("file://"))


def read_avro(location):
    with path_of(location).open("rb") as file:
        reader = fastavro.reader(file)
        metadata = dict(reader.metadata)
        schema = json.loads(metadata.pop("avro.schema"))
        return schema, list(reader), metadata


def write_avro(path, schema, records, metadata):
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, metadata=metadata)


def new_file(table, extension):
    return path_of(table.location()) / f"{uuid.uuid4()}.{extension}"


def write_parquet(table, columns):
    """`columns` has each column's field id and values."""
    arrays = {name: pa.array(values) for name, (_, values) in columns.items()}
    fields = [
        pa.field(name, arrays[name].type, metadata={"PARQUET:field_id": str(columns[name][0])}) for name in arrays
    ]
    path = new_file(table, "parquet")
    pq.write_table(pa.table(arrays, pa.schema(fields)), path)
    return path


def add_delete_file(table, path, sequence_number, **fields):
    """Puts a manifest of one delete file into the current snapshot, in the partition of the newest data file."""
    list_path = path_of(table.current_snapshot().manifest_list)
    list_schema, manifests, list_metadata = read_avro(str(list_path))
    schema, [entry, *_], metadata = read_avro(manifests[0]["manifest_path"])
    file_fields = next(field for field in schema["fields"] if field["name"] == "data_file")["type"]["fields"]
    file_fields += [field for field in VECTOR_FIELDS if field["name"] not in entry["data_file"]]
    own = {"file_path": str(path), "file_format": "PARQUET", "file_size_in_bytes": path.stat().st_size}
    entry["data_file"] = {"partition": entry["data_file"]["partition"], **own, **fields}
    manifest = new_file(table, "avro")
    write_avro(manifest, schema, [entry], {**metadata, "content": "deletes"})
    listed = {"manifest_path": str(manifest), "manifest_length": manifest.stat().st_size, "content": 1}
    manifests.append({**manifests[0], **listed, "sequence_number": sequence_number})
    write_avro(list_path, list_schema, manifests, list_metadata)


def delete_positions(table, data_file, positions, sequence_number):
    columns = {"file_path": (2147483546, [data_file] * len(positions)), "pos": (2147483545, positions)}
    path = write_parquet(table, columns)
    add_delete_file(table, path, sequence_number, content=POSITIONS, record_count=len(positions))
    return path


def delete_keys(table, field_id, keys, sequence_number):
    path = write_parquet(table, {"key": (field_id, keys)})
    add_delete_file(table, path, sequence_number, content=EQUALITY, record_count=len(keys), equality_ids=[field_id])


def delete_by_vector(table, data_file, positions, sequence_number):
    body = b"\xd1\xd3\x39\x64" + BitMap64(positions).serialize()
    blob = struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
    path = new_file(table, "puffin")
    path.write_bytes(b"PFA1" + blob)
    place = {"referenced_data_file": data_file, "content_offset": 4, "content_size_in_bytes": len(blob)}
    fields = {"content": POSITIONS, "file_format": "PUFFIN", "record_count": len(positions), **place}
    add_delete_file(table, path, sequence_number, **fields)
    return path
