"""The Pandera export loads in Pandera, and the two find the same failures in generated data."""

import datetime as dt
import random
from collections import Counter
from decimal import Decimal

import pandas as pd
import pandera.pandas as pa
import pytest
from support import OWN, export, report

CONTRACT = """\
contract_version: 1.0.0
dataset: readings
schema:
  - {name: id, type: int64, nullable: false, unique: true}
  - {name: site, type: string, nullable: false, allowed_values: [NO, SE, '007']}
  - {name: slot, type: int64, nullable: false, minimum: 1, exclusive_maximum: 90, forbidden_values: [13]}
  - {name: level, type: float64, exclusive_minimum: 0, maximum: 99.5}
  - {name: ratio, type: float64, nullable: false}
  - {name: code, type: string, pattern: '^[A-C]+$', min_length: 2, max_length: 4}
  - {name: note, type: string, pattern: 'B[0-9]'}
  - {name: either, type: string, pattern: '^A|1$'}
  - {name: day, type: date, minimum: 2026-01-10}
  - {name: seen, type: timestamp, exclusive_maximum: 2026-02-01T00:00:00Z}
  - {name: valid, type: boolean, nullable: false}
unique: [[site, slot]]
"""


def generate(seed, rows=600):
    rng = random.Random(seed)

    def column(value, dtype, nulls=0.05):
        return pd.Series([None if rng.random() < nulls else value() for _ in range(rows)], dtype=dtype)

    def word():
        return "".join(rng.choices("ABCé1", k=rng.randint(0, 5)))

    start = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
    return pd.DataFrame(
        {
            "id": column(lambda: rng.randrange(rows * 10), "Int64", nulls=0),
            "site": column(lambda: rng.choice(["NO", "SE", "007", "7", "no"]), "string", nulls=0),
            "slot": column(lambda: rng.randint(-2, 92), "Int64", nulls=0),
            "level": column(lambda: rng.choice([0.0, 99.5, rng.uniform(-5, 105)]), "float64"),
            "ratio": column(rng.random, "float64"),
            "code": column(word, "string"),
            "note": column(word, "string"),
            "either": column(word, "string"),
            "day": column(lambda: start.date() + dt.timedelta(rng.randrange(40)), "object"),
            "seen": column(lambda: start + dt.timedelta(rng.randrange(40)), "datetime64[ns, UTC]"),
            "valid": column(lambda: rng.random() < 0.5, "boolean"),
        }
    )


def both(tmp_path, contract, frame):
    """Each tool's failure cases, as lists of dicts."""
    (tmp_path / "c.yaml").write_text(contract)
    frame.to_parquet(tmp_path / "d.parquet", index=False)
    ours = report("validate", tmp_path / "c.yaml", tmp_path / "d.parquet", "--max-cases", "100000")["failure_cases"]
    try:
        pa.DataFrameSchema.from_yaml(export(tmp_path / "c.yaml", "pandera")).validate(frame, lazy=True)
    except pa.errors.SchemaErrors as errors:
        assert len(errors.failure_cases) > 0, "Pandera refuses the frame without naming a case"
        return ours, errors.failure_cases.to_dict("records")
    return ours, []


def comparable(case):
    """Sets aside the differences that docs/guides/export.md lists."""
    check, column, value = case["check"].replace("str_contains", "str_matches"), case["column"], case["failure_case"]
    if check == "multiple_fields_uniqueness":
        return (check, int(case["index"]))
    if column in ("day", "seen"):
        check, value = check.split("(")[0], pd.Timestamp(value)
    if column == "level":
        value = float(value)
    number = None if pd.isna(case["check_number"]) else int(case["check_number"])
    return (case["schema_context"], column, check, number, int(case["index"]), None if pd.isna(value) else str(value))


@pytest.mark.parametrize("seed", range(8))
def test_failure_cases_are_equal_row_for_row(seed, tmp_path):
    ours, theirs = both(tmp_path, CONTRACT, generate(seed))
    # Pandera repeats a duplicate key for each of its two columns.
    theirs = [case for case in theirs if (case["check"], case["column"]) != ("multiple_fields_uniqueness", "slot")]
    assert Counter(map(comparable, ours)) == Counter(map(comparable, theirs))
    assert len({(case["column"], case["check"]) for case in ours}) == 16, "every rule has failures to compare"


def one_column(keys):
    return f"dataset: t\nschema:\n  - {{name: x, {keys}}}\n"


def test_missing_and_undeclared_columns_are_equal(tmp_path):
    contract = one_column("type: int64, nullable: false") + "strict: true\n"
    ours, theirs = both(tmp_path, contract, pd.DataFrame({"other": [1]}))
    expected = [("column_in_dataframe", "x"), ("column_in_schema", "other")]
    for cases in (ours, theirs):
        assert sorted((case["check"], case["failure_case"]) for case in cases) == expected


@pytest.mark.parametrize(
    ("keys", "values", "dtype", "counts"),
    [
        ("type: int64, unique: true", [None, None, 1], "Int64", (0, 0)),
        ("type: int64", ["1", "2"], "string", (1, 0)),
        ("type: 'decimal(9,2)', minimum: 0.1", [Decimal("0.10"), Decimal("0.05"), None], "object", (1, 1)),
        ("type: 'decimal(9,2)', minimum: 1", [Decimal("1.00"), Decimal("0.99"), None], "object", (1, 1)),
        ("type: string, format: email", ["a@example.com", "a", None], "string", (1, 1)),
        ("type: string, pattern: '^\\d$'", ["\u0663", "1\n", "1"], "string", (2, 0)),
    ],
)
def test_edges(tmp_path, keys, values, dtype, counts):
    ours, theirs = both(tmp_path, one_column(keys), pd.DataFrame({"x": pd.Series(values, dtype=dtype)}))
    assert (len(ours), len(theirs)) == counts


def test_a_key_with_a_null_may_repeat(tmp_path):
    contract = one_column("type: int64") + "  - {name: y, type: int64}\nunique: [[x, y]]\n"
    ours, theirs = both(tmp_path, contract, pd.DataFrame({"x": pd.Series([None, None], dtype="Int64"), "y": [1, 1]}))
    assert (len(ours), len(theirs)) == (0, 0)


@pytest.mark.parametrize("arguments", [["every-key.yaml"], ["shop.odcs.yaml", "--table", "orders"]])
def test_every_type_loads(arguments):
    schema = pa.DataFrameSchema.from_yaml(export(OWN / arguments[0], "pandera", *arguments[1:]))
    assert {"parcel", "order_no"} & set(schema.columns)
