"""A contract imported from DDL fails the rows that DuckDB and PostgreSQL refuse."""

import csv
import json
import random

import duckdb
import psycopg
import pytest
from support import cvc

SCRIPT = r"""
CREATE TYPE shirt_size AS ENUM ('S', 'M');
CREATE TABLE shirts (
    id bigint PRIMARY KEY,
    size shirt_size NOT NULL,
    stock smallint CHECK (stock BETWEEN 0 AND 100 AND stock <> 13),
    price numeric(5, 2) CHECK (price > 0),
    code varchar(4) CHECK (code ~ '[A-Z]\d'),
    fit text CHECK (fit = 'slim' OR fit = 'wide'),
    note text CHECK (note NOT LIKE 'a\_%'),
    made date CHECK (made >= DATE '2020-01-01'),
    sold date,
    boxes integer,
    serial_number uuid,
    parent bigint REFERENCES shirts (id),
    CONSTRAINT sold_after_made CHECK (sold >= made),
    CONSTRAINT enough_boxes CHECK (stock / 2 <= boxes),
    CONSTRAINT whole_price CHECK (CAST(price AS integer) <> 3),
    UNIQUE (boxes, code, sold)
);
"""
GOOD = {
    "size": ["S", "M"],
    "stock": ["0", "10", None],
    "price": ["0.01", "999.99", None],
    "code": ["A1", None],
    "fit": ["slim", "wide", None],
    "note": ["b", None],
    "made": ["2020-01-01", None],
    "sold": [None],
    "boxes": ["5", "2147483647", None],
    "serial_number": ["00000000-0000-0000-0000-00000000000a", None],
    "parent": [None],
}
# Some are refused by both databases, some by one, and some by neither.
OTHERS = {
    "id": [None, "x", "9223372036854775808"],
    "size": ["XL", "s", None],
    "stock": ["-1", "11", "13", "101", "40000"],
    "price": ["0", "1000", "2.60", "3.40", "3.60"],
    "code": ["a1", "xA1", "A1xxx"],
    "fit": ["Slim", "tall"],
    "note": ["a_b", "axb", "a\\xb"],
    "made": ["2019-12-31", "2026-02-30"],
    "boxes": ["4", "2147483648"],
    "serial_number": ["0000"],
    "parent": ["-5"],
}


def accepts(connection, rows):
    """Whether the database takes all of the rows into the empty table."""
    connection.execute("BEGIN" if isinstance(connection, duckdb.DuckDBPyConnection) else "SAVEPOINT empty")
    try:
        for row in rows:
            values = ", ".join("NULL" if value is None else f"'{value}'" for value in row.values())
            connection.execute(f"INSERT INTO shirts ({', '.join(row)}) VALUES ({values})")
    except (duckdb.Error, psycopg.DataError, psycopg.IntegrityError):
        return False
    finally:
        connection.execute("ROLLBACK" if isinstance(connection, duckdb.DuckDBPyConnection) else "ROLLBACK TO empty")
    return True


def failing_rows(folder, rows):
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", *GOOD])
        writer.writeheader()
        writer.writerows(rows)
    run = cvc("validate", folder / "shirts.yaml", folder / "rows.csv", "--failures-out", folder / "failures.jsonl")
    assert run.returncode in (0, 1), run.stderr
    return {json.loads(line)["index"] for line in (folder / "failures.jsonl").read_text().splitlines()}


@pytest.fixture(params=[("duck", "duckdb"), ("postgres", "postgres")], ids=lambda names: names[1])
def database(request, tmp_path):
    """A connection with the table, whose contract is in `tmp_path`."""
    fixture, dialect = request.param
    (tmp_path / "shirts.sql").write_text(SCRIPT)
    run = cvc("import", tmp_path / "shirts.sql", "--dialect", dialect, "--out-dir", tmp_path)
    assert run.returncode == 0, run.stderr
    connection = request.getfixturevalue(fixture)
    connection.execute(SCRIPT)
    return connection


def test_the_same_rows_are_refused(database, tmp_path):
    chance = random.Random(1)
    each = [{name: value} for name, values in OTHERS.items() for value in values]
    dates = [{"made": "2021-01-01", "sold": sold, "code": None} for sold in ["2020-12-31", "2021-01-01"]]
    changes = [*each, *each, *dates, {"stock": "11", "boxes": "5"}, *[{}] * 50]
    changes += [chance.choice(each) | chance.choice(each) for _ in range(100)]
    rows = [
        {"id": str(number)} | {name: chance.choice(values) for name, values in GOOD.items()} | change
        for number, change in enumerate(changes)
    ]
    refused = {index for index, row in enumerate(rows) if not accepts(database, [row])}
    assert 50 < len(refused) < len(rows) - 50
    assert [(index in refused, rows[index]) for index in sorted(failing_rows(tmp_path, rows) ^ refused)] == []


@pytest.mark.parametrize(
    ("second", "is_accepted"),
    [
        ({"id": "1", "boxes": "9"}, False),
        ({"id": "2"}, False),
        ({"id": "2", "code": None}, True),
        ({"id": "2", "boxes": "9", "parent": "1"}, True),
        ({"id": "2", "boxes": "9", "parent": "3"}, False),
    ],
)
def test_keys_hold_between_rows(database, tmp_path, second, is_accepted):
    first = {"id": "1", "size": "S", "boxes": "1", "code": "A1", "sold": "2021-01-01"}
    assert accepts(database, [first, first | second]) == is_accepted
    assert (not failing_rows(tmp_path, [first, first | second])) == is_accepted
