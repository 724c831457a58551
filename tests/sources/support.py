"""Running cvc, and finding out which rows it read."""

import json
import os
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

ID = {"name": "id", "type": "int64", "minimum": 0, "unique": True}
DAY = {"name": "day", "type": "date"}

EVERY_TYPE = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int64()),
        "small": pa.array([-7, None, 7], pa.int32()),
        "ratio": pa.array([0.5, None, -1e300]),
        "price": pa.array([Decimal("12.50"), None, Decimal("-0.01")], pa.decimal128(9, 2)),
        "city": ["São Paulo", None, "a/b=c %20+"],
        "paid": [True, None, False],
        "blob": [b"\x00\xff", None, b""],
        "day": [date(2026, 3, 1), None, date(1969, 12, 31)],
        "sent": pa.array([datetime(2026, 3, 1, 6, 30, 0, 5, UTC), None, datetime(1960, 1, 1, tzinfo=UTC)]),
        "clock": pa.array([1_772_346_600_000_005, None, 0], pa.timestamp("us")),
        "tags": [["a", None], None, []],
        "address": [{"zip": 1, "lines": ["x"]}, None, {"zip": None, "lines": None}],
        "labels": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int64())),
    }
)


def orders(ids, day=1):
    return pa.table({"id": pa.array(ids, pa.int64()), "day": [date(2026, 3, day)] * len(ids)})


def write_contract(folder, columns, name="contract.yaml", version="1.0.0", **top):
    path = folder / name
    path.write_text(json.dumps({"contract_version": version, "dataset": "t", "schema": columns, **top}))
    return path


class Cvc:
    """Runs a binary in a folder, with no variables but the given ones, and so with no credentials of the machine's."""

    def __init__(self, binary, folder):
        self.binary, self.folder, self.variables = os.path.abspath(binary), folder, {}

    def run(self, *arguments, code=0):
        command = [self.binary, *map(str, arguments)]
        environment = {"HOME": str(self.folder), **self.variables}
        run = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        assert run.returncode == code, run.stdout + run.stderr
        return run

    def validate(self, columns, *arguments, code=0, **top):
        contract = write_contract(self.folder, columns, **top)
        return json.loads(self.run("validate", contract, *arguments, "--format", "json", code=code).stdout)

    def refusal(self, *arguments):
        return self.run("validate", write_contract(self.folder, [ID]), *arguments, code=2).stderr

    def rows(self, names, *arguments):
        """The rows that cvc reads, by way of publishing them."""
        published = self.folder / "published.parquet"
        self.validate([{"name": name, "type": "any"} for name in names], *arguments, "--valid-out", published)
        return pq.read_table(published)

    def ids(self, *arguments):
        return sorted(self.rows(["id"], *arguments)["id"].to_pylist())

    def answers(self, columns, queries, *arguments):
        """What each query gives, by way of a minimum that none of them meets."""
        checks = [{"name": f"q{index}", "query": query, "minimum": 1e18} for index, query in enumerate(queries)]
        report = self.validate(columns, *arguments, code=1, quality_checks=checks)
        return [case["failure_case"] for case in report["failure_cases"]]


def comparable(value):
    """A value whose form does not depend on the reader: a timestamp without a zone is in UTC."""
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat()
    if isinstance(value, dict):
        return sorted((key, comparable(inner)) for key, inner in value.items())
    if isinstance(value, (list, tuple)):
        return [comparable(inner) for inner in value]
    return value


def assert_same_rows(found, expected):
    def lines(rows):
        return sorted(repr(comparable(row)) for row in (rows if isinstance(rows, list) else rows.to_pylist()))

    assert lines(found) == lines(expected)
