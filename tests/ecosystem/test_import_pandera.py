"""A schema that Pandera wrote, once imported, fails the cells that Pandera fails."""

import datetime as dt
import random

import pandas as pd
import pandera.pandas as pa
import pytest
from support import CVC, report, run

Check = pa.Check
START = pd.Timestamp("2026-01-01", tz="Europe/Oslo")

SCHEMA = pa.DataFrameSchema(
    {
        "id": pa.Column("Int64", unique=True),
        "slot": pa.Column("Int64", [Check.in_range(1, 9, include_max=False), Check.ne(3)]),
        "site": pa.Column("string", Check.isin(["NO", "SE", "007"])),
        "level": pa.Column("float64", [Check.gt(0), Check.le(99.5)], nullable=True),
        "needed": pa.Column("float64", Check.ge(5, ignore_na=False), nullable=True),
        "code": pa.Column("string", [Check.str_matches("A|B1"), Check.str_length(2, 4)], nullable=True),
        "path": pa.Column("string", [Check.str_startswith("A."), Check.str_endswith("1")], nullable=True),
        "note": pa.Column("string", [Check.str_contains("B+1"), Check.notin(["B1"])], nullable=True),
        "day": pa.Column(pa.Date, Check.ge(dt.date(2026, 1, 3))),
        "seen": pa.Column("datetime64[ns, Europe/Oslo]", Check.lt(START + pd.Timedelta(hours=20)), nullable=True),
        "wait": pa.Column("timedelta64[ns]", Check.le(pd.Timedelta(minutes=50)), nullable=True),
        "absent": pa.Column("Int64", required=False),
    },
    unique=["slot", "day"],
)


def generate(seed, rows=300):
    rng = random.Random(seed)

    def column(value, dtype, nulls=0.05):
        return pd.Series([None if rng.random() < nulls else value() for _ in range(rows)], dtype=dtype)

    def word():
        return "".join(rng.choices("AB.1", k=rng.randint(1, 5)))

    return pd.DataFrame(
        {
            "id": column(lambda: rng.randrange(rows * 10), "Int64", nulls=0),
            "slot": column(lambda: rng.randint(0, 10), "Int64", nulls=0),
            "site": column(lambda: rng.choice(["NO", "SE", "007", "7"]), "string"),
            "level": column(lambda: rng.choice([0.0, 99.5, rng.uniform(-5, 105)]), "float64"),
            "needed": column(lambda: rng.uniform(0, 50), "float64"),
            "code": column(word, "string"),
            "path": column(word, "string"),
            "note": column(word, "string"),
            "day": column(lambda: START.date() + dt.timedelta(rng.randrange(90)), "object", nulls=0),
            "seen": column(lambda: START + pd.Timedelta(hours=rng.randrange(24)), "datetime64[ns, Europe/Oslo]"),
            "wait": column(lambda: pd.Timedelta(minutes=rng.randrange(60)), "timedelta64[ns]"),
        }
    )


def cell(case):
    """A key has no one column, and cvc gives a column's second pattern as a row check that is named after it."""
    is_key = case["check"] == "multiple_fields_uniqueness"
    return ("key" if is_key else case["column"] or case["check"].split("_")[0], int(case["index"]))


@pytest.mark.parametrize("seed", range(4))
def test_the_same_cells_fail(seed, tmp_path):
    frame = generate(seed)
    frame.to_parquet(tmp_path / "d.parquet", index=False)
    (tmp_path / "schema.yaml").write_text(SCHEMA.to_yaml())
    imported = run(CVC, "import", tmp_path / "schema.yaml")
    assert imported.stderr == ""
    (tmp_path / "c.yaml").write_text(imported.stdout)
    ours = report("validate", tmp_path / "c.yaml", tmp_path / "d.parquet", "--max-cases", "100000")["failure_cases"]
    with pytest.raises(pa.errors.SchemaErrors) as errors:
        SCHEMA.validate(frame, lazy=True)
    theirs = {cell(case) for case in errors.value.failure_cases.to_dict("records")}
    assert {cell(case) for case in ours} == theirs
    for name in [*frame.columns, "key"]:
        assert 0 < sum(column == name for column, _ in theirs) < len(frame), f"{name} has good and bad cells"
