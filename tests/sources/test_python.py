"""The Python module, as the wheel installs it."""

import pickle
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import cvc
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import EVERY_TYPE, ID, write_contract

ROWS = pa.table({"id": [1, -2, 1], "city": ["Oslo", "Rome", None]})
CITY = {"name": "city", "type": "string", "nullable": False, "allowed_values": ["Oslo"]}
LIBRARIES = {
    "pandas": pa.Table.to_pandas,
    "polars": pl.from_arrow,
    "pyarrow": lambda table: table,
    "pyarrow batches": lambda table: table.to_reader(max_chunksize=1),
    "duckdb": duckdb.from_arrow,
}


@pytest.fixture
def contract(tmp_path):
    return write_contract(tmp_path, [ID, CITY], strict=True)


def found(report):
    return [(case["column"], case["index"], case["failure_case"]) for case in report.failure_cases]


def test_the_module_and_the_binary_come_from_the_wheel(contract, monkeypatch):
    assert Path(cvc.__file__).is_relative_to(sys.prefix)
    monkeypatch.setenv("PATH", "")
    assert cvc.validate(contract, ROWS).rows == 3


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_dataframe_gets_the_verdict_of_its_file(contract, tmp_path, library):
    pq.write_table(ROWS, tmp_path / "d.parquet")
    report, of_file = cvc.validate(contract, LIBRARIES[library](ROWS)), cvc.validate(contract, tmp_path / "d.parquet")
    assert (report.status, report.rows, report.failure_count) == ("failed", 3, 5)
    assert (report.checks, found(report)) == (of_file.checks, found(of_file))
    assert report.failure_cases[0]["file"] == "dataframe-1.arrow"


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_librarys_layouts_meet_their_types(tmp_path, library):
    types = {"id": "int64", "ratio": "float64", "price": "decimal(9,2)", "city": "string", "paid": "boolean"}
    types |= {"blob": "binary", "day": "date", "sent": "timestamp", "tags": "list", "address": "struct"}
    contract = write_contract(tmp_path, [{"name": name, "type": kind} for name, kind in types.items()])
    assert cvc.validate(contract, LIBRARIES[library](EVERY_TYPE.select(list(types)))).status == "passed"


def test_categories_are_strings(tmp_path):
    contract, cities = write_contract(tmp_path, [CITY]), ["Oslo", "Rome"]
    for frame in [
        pd.DataFrame({"city": pd.Categorical(cities)}),
        pl.DataFrame({"city": pl.Series(cities, dtype=pl.Categorical)}),
        pl.DataFrame({"city": pl.Series(cities, dtype=pl.Enum(cities))}),
        duckdb.sql("SELECT unnest(['Oslo', 'Rome'])::ENUM('Oslo', 'Rome') AS city"),
    ]:
        assert found(cvc.validate(contract, frame)) == [("city", 1, "Rome")]


def test_a_pandas_index_is_a_column_only_if_it_has_a_name(contract):
    frame = pd.DataFrame({"id": [1, 2, 3], "city": "Oslo"}, index=[7, 3, 4])
    assert cvc.validate(contract, frame).status == "passed"
    assert cvc.validate(contract, frame.assign(id=[7, 3, 4]).set_index("id")).status == "passed"
    assert cvc.validate(contract, frame.set_index("id")).status == "passed"


def test_failure_cases_make_a_dataframe_with_panderas_columns(tmp_path):
    contract = write_contract(tmp_path, [ID, CITY], semantics={"primary_key": ["id"]}, sla={"row_count": {"max": 1}})
    cases = cvc.validate(contract, ROWS).failure_cases
    pandera = ["failure_case", "schema_context", "column", "check", "check_number", "index"]
    assert list(pd.DataFrame(cases).columns[:6]) == pl.DataFrame(cases).columns[:6] == pandera


def test_only_a_failure_raises(contract):
    assert cvc.validate(contract, ROWS.slice(0, 1)).raise_for_failure() is None
    report = cvc.validate(contract, ROWS)
    assert not report
    with pytest.raises(cvc.CheckFailed, match="5 failures in 3 rows") as raised:
        report.raise_for_failure()
    assert tempfile.gettempdir() + "/cvc-" not in str(raised.value) and "The report is in" not in str(raised.value)
    # Schedulers send exceptions between processes.
    assert pickle.loads(pickle.dumps(raised.value)).report == report


def test_exit_code_two_raises_with_cvcs_message(contract):
    with pytest.raises(cvc.CvcError, match="-absent.csv"):
        cvc.validate(contract, "-absent.csv")
    with pytest.raises(cvc.CvcError, match="--max-cases"):
        cvc.validate(contract, ROWS, max_case=1)


def test_what_is_no_table_is_refused(contract):
    def breaks_off():
        yield ROWS.slice(0, 1).to_batches()[0]
        raise OSError("the connection was lost")

    with pytest.raises(cvc.CvcError, match="the connection was lost"):
        cvc.validate(contract, pa.RecordBatchReader.from_batches(ROWS.schema, breaks_off()))
    with pytest.raises(cvc.CvcError, match="column id"):
        cvc.validate(contract, pd.DataFrame({"id": [1, "x"]}))
    with pytest.raises(cvc.CvcError, match="no data"):
        cvc.validate(contract, [])
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        cvc.validate(contract, object())


def test_options_are_the_commands_flags(tmp_path):
    column = {"name": "id", "type": "int64", "references": "users.id"}
    contract = write_contract(tmp_path, [column], sla={"freshness": "1h"})
    now = datetime(2026, 3, 1, tzinfo=UTC)
    options = {"coerce": True, "each": False, "threads": None, "max_cases": 1, "now": now, "delivered_at": now}
    frames = [pa.table({"id": ["1", "2"]}), pl.DataFrame({"id": [3, 4]})]
    report = cvc.validate(contract, frames, ref={"users": pd.DataFrame({"id": [1]})}, where="id < 4", **options)
    assert (report.rows, report.failure_count, found(report)) == (3, 2, [("id", 1, "2")])
    assert cvc.validate(contract, frames[1]).ok
    assert not cvc.validate(contract, frames[1], fail_on="warning").ok


def test_diff_classifies_a_change_and_counts_the_rows_that_it_fails(tmp_path):
    old = write_contract(tmp_path, [{"name": "id", "type": "int64"}], "old.yaml")
    new = write_contract(tmp_path, [{"name": "id", "type": "int64", "minimum": 0}], "new.yaml", "1.0.1")
    report = cvc.diff(old, new, data=pl.from_arrow(ROWS))
    assert (report.status, report.bump, [change["path"] for change in report.changes]) == ("failed", "MAJOR", ["id"])
    assert report.violations and report.json["impact"]["newly_failing_rows"] == 1
    with pytest.raises(cvc.CheckFailed):
        report.raise_for_failure()
    assert cvc.diff(old, old).ok


def test_a_type_checker_sees_the_reports_types(tmp_path):
    (tmp_path / "job.py").write_text(
        'import cvc\nname: str = cvc.validate("c.yaml", ["d.csv"]).checks[0]["failures"]\n'
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "job.py"]
    [line] = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True, check=False).stdout.splitlines()
    assert 'expression has type "int"' in line
