"""An imported Avro schema fails the records that fastavro cannot write, and passes a file that it wrote."""

import io
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import fastavro
from generated_rows import assert_agreement, imported, rows
from support import CVC, run

FIELDS = {
    "id": "long",
    "count": ["null", "int"],
    "size": {"type": "enum", "name": "Size", "symbols": ["S", "M"]},
    "weight": "double",
    "open": "boolean",
    "day": {"type": "int", "logicalType": "date"},
    "slot": ["null", {"type": "long", "logicalType": "time-micros"}],
    "sent": {"type": "long", "logicalType": "timestamp-millis"},
    "fee": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2},
    "key": {"type": "string", "logicalType": "uuid"},
    "hash": {"type": "fixed", "name": "Hash", "size": 2},
    "sizes": {"type": "array", "items": "Size"},
    "notes": {"type": "map", "values": ["null", "string"]},
    "address": ["null", {"type": "record", "name": "Address", "fields": [{"name": "zip", "type": "int"}]}],
}
SCHEMA = {"type": "record", "name": "shop.Parcel", "fields": [{"name": n, "type": t} for n, t in FIELDS.items()]}
GOOD = {
    "id": [0, 2**63 - 1],
    "count": [None, -(2**31)],
    "size": ["S", "M"],
    "weight": [1.5, 2],
    "open": [True, False],
    "day": [date(2026, 3, 1)],
    "slot": [None, time(9, 30)],
    "sent": [datetime(2026, 3, 1, tzinfo=UTC)],
    "fee": [Decimal("99.99"), Decimal("-1.50")],
    "key": [UUID(int=7)],
    "hash": [b"ab"],
    "sizes": [[], ["S", "S"]],
    "notes": [{}, {"a": None, "b": "x"}],
    "address": [None, {"zip": 1}],
}
OTHERS = {
    "id": [None, 2**63, 1.5, "1"],
    "count": [2**31, "1"],
    "size": ["XL", None, 0],
    "weight": [None, "1.5"],
    "open": [1, "true"],
    "day": ["soon", None],
    "sent": ["soon", None],
    "fee": [Decimal("100.00"), Decimal("1.234"), None],
    "key": [5, None],
    "hash": [b"a", b"abc"],
    "sizes": [["XL"], [None], None],
    "notes": [{"a": 1}, None],
    "address": [{}, {"zip": None}, {"zip": 2**31}, 5],
}


def spell(value):
    if isinstance(value, bytes):
        return value.decode()
    return float(value) if isinstance(value, Decimal) else str(value)


def can_be_written(record):
    try:
        fastavro.writer(io.BytesIO(), SCHEMA, [record], validator=True)
    except (fastavro.validation.ValidationError, ValueError, TypeError):
        return False
    return True


def test_the_same_records_fail(tmp_path):
    (tmp_path / "parcel.avsc").write_text(json.dumps(SCHEMA))
    contract, records = imported(tmp_path / "parcel.avsc"), rows(GOOD, OTHERS)
    assert_agreement(contract, records, can_be_written, spell)
    with (tmp_path / "good.avro").open("wb") as file:
        fastavro.writer(file, SCHEMA, filter(can_be_written, records))
    run(CVC, "validate", contract, tmp_path / "good.avro")
