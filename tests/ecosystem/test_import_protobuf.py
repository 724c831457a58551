"""An imported .proto has the fields of protoc's descriptors, and fails the records that protobuf cannot parse."""

import sys

import pytest
import yaml
from generated_rows import assert_agreement, imported, rows
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from support import run

SCALARS = "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
COMMON = 'syntax = "proto2"; package shop.common; message Address { required uint32 zip = 1; optional Size size = 2; }'
PARCEL = """
syntax = "proto3";
package shop.v1;
import "common.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Parcel {
  enum Size { S = 0; M = 1; }
  message Line { Size size = 1; repeated sint32 counts = 2; }
  Size size = 1;
  repeated Line lines = 2;
  map<int32, Size> sizes = 3;
  common.Address address = 4;
  google.protobuf.Timestamp sent = 5;
  google.protobuf.UInt32Value floor = 6;
  optional string note = 7;
  oneof pay { string card = 8; int32 voucher = 9; }
  SCALARS
}
"""
TYPES = {
    Field.CPPTYPE_INT32: "int32",
    Field.CPPTYPE_INT64: "int64",
    Field.CPPTYPE_UINT32: "uint32",
    Field.CPPTYPE_UINT64: "uint64",
    Field.CPPTYPE_DOUBLE: "float64",
    Field.CPPTYPE_FLOAT: "float32",
    Field.CPPTYPE_BOOL: "boolean",
    Field.CPPTYPE_STRING: "string",
}
WELL_KNOWN = {"google.protobuf.Timestamp": "timestamp", "google.protobuf.UInt32Value": "uint32"}
GOOD = {
    "size": ["S", None],
    "lines": [[], [{"size": "M", "counts": [-1]}]],
    "sizes": [{}, {"-1": "M"}],
    "address": [None, {"zip": 1, "size": "HUGE"}],
    "sent": [None, "2026-03-01T10:00:00Z"],
    "floor": [None, 0],
    "card": ["x", None],
    "voucher": [None],
    "a_sfixed32": [-(2**31)],
    "a_fixed64": [2**64 - 1],
    "a_float": [1.5],
    "a_bool": [True, None],
}
OTHERS = {
    "size": ["HUGE", "s"],
    "lines": [[None], [{"size": "XL"}], [{"counts": [2**31]}], [{"counts": [None]}], 5],
    "sizes": [{"a": "S"}, {"1": "XL"}],
    "address": [{}, {"zip": -1}, {"zip": 1, "size": "S"}],
    "sent": ["soon"],
    "floor": [-1],
    "card": [5],
    "voucher": [1, 2],
    "a_sfixed32": [2**31, 1.5],
    "a_fixed64": [-1, 2**64],
    "a_float": [1e39, "x"],
    "a_bool": ["true", 1],
}


@pytest.fixture
def parcel(tmp_path):
    """The imported contract, and the descriptor that protoc makes."""
    scalars = " ".join(f"{name} a_{name} = {number};" for number, name in enumerate(SCALARS.split(), 10))
    (tmp_path / "common.proto").write_text(COMMON + " enum Size { HUGE = 1; }")
    (tmp_path / "parcel.proto").write_text(PARCEL.replace("SCALARS", scalars))
    run(sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", "-oset", "parcel.proto", cwd=tmp_path)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file:
        pool.Add(file)
    return imported(tmp_path / "parcel.proto"), pool.FindMessageTypeByName("shop.v1.Parcel")


def column_of(field):
    message = field.message_type
    if message and message.GetOptions().map_entry:
        key, value = map(column_of, message.fields)
        return {"name": field.name, "type": "map", "fields": [key, value | {"nullable": False}]}
    if field.enum_type:
        own = {"type": "string", "allowed_values": [value.name for value in field.enum_type.values]}
    elif message and message.full_name in WELL_KNOWN:
        own = {"type": WELL_KNOWN[message.full_name]}
    elif message:
        own = {"type": "struct", "fields": [column_of(inner) for inner in message.fields]}
    else:
        own = {"type": "binary" if field.type == Field.TYPE_BYTES else TYPES[field.cpp_type]}
    if field.is_repeated:
        return {"name": field.name, "type": "list", "items": own | {"nullable": False}}
    return {"name": field.name, **own, **({"nullable": False} if field.is_required else {})}


def test_the_columns_are_the_descriptors_fields(parcel):
    contract, descriptor = parcel
    assert yaml.safe_load(contract.read_text())["schema"] == [column_of(field) for field in descriptor.fields]


def test_the_same_records_fail(parcel):
    contract, descriptor = parcel

    def parses(record):
        try:
            return json_format.ParseDict(record, message_factory.GetMessageClass(descriptor)()).IsInitialized()
        except json_format.ParseError:
            return False

    assert_agreement(contract, rows(GOOD, OTHERS), parses)
