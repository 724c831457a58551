"""Delta tables that deltalake writes, and those that Spark wrote for delta-kernel-rs."""

import json
import os
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from support import DAY, EVERY_TYPE, ID, assert_same_rows, orders, write_contract

GOLDEN = sorted(Path(os.environ["SHARED"], "data/delta").glob("*.tar.zst")) if "SHARED" in os.environ else []


@pytest.fixture
def table(tmp_path):
    return tmp_path / "my table é"


@pytest.mark.parametrize("archive", GOLDEN, ids=lambda archive: archive.name)
def test_a_golden_table_has_its_expected_rows(cli, tmp_path, archive):
    with pa.input_stream(archive, compression="zstd") as file, tarfile.open(fileobj=file, mode="r|") as tar:
        tar.extractall(tmp_path, filter="data")
    top = tmp_path / archive.name.removesuffix(".tar.zst")
    expected = pq.read_table(top / "expected", coerce_int96_timestamp_unit="us")
    assert_same_rows(cli.rows(expected.column_names, top / "delta"), expected)


@pytest.mark.parametrize("partitions", [[], ["city", "day"], ["small", "paid", "sent", "clock"]], ids=str)
def test_every_type_is_read_back_as_a_column_and_as_a_partition(cli, table, partitions):
    write_deltalake(table, EVERY_TYPE, partition_by=partitions)
    assert_same_rows(cli.rows(EVERY_TYPE.column_names, table), EVERY_TYPE)


def test_each_version_has_its_own_rows(cli, table):
    write_deltalake(table, orders([1, 2]), partition_by=["day"])
    write_deltalake(table, orders([3, 4], day=2), mode="append")
    DeltaTable(table).delete("id = 2")
    DeltaTable(table).create_checkpoint()
    DeltaTable(table).update({"id": "id + 10"}, predicate="id = 3")
    write_deltalake(table, orders([5]), mode="overwrite")
    DeltaTable(table).restore(2)
    versions = [[1, 2], [1, 2, 3, 4], [1, 3, 4], [1, 4, 13], [5], [1, 3, 4]]
    assert [cli.ids(table, "--at-version", version) for version in range(6)] == versions
    assert cli.ids(table) == versions[-1]
    assert "version 6" in cli.refusal(table, "--at-version", 6)


def test_a_checkpoint_stands_in_for_commits_that_were_cleaned_away(cli, table):
    for number in range(3):
        write_deltalake(table, orders([number]), mode="append")
    DeltaTable(table).create_checkpoint()
    for number in range(2):
        (table / f"_delta_log/{number:020}.json").unlink()
    assert cli.ids(table) == [0, 1, 2]
    assert "Delta table" in cli.refusal(table, "--at-version", 1)


def test_a_column_that_was_added_is_null_in_older_files(cli, table):
    write_deltalake(table, pa.table({"id": [1]}))
    write_deltalake(table, pa.table({"id": [2], "city": ["Oslo"]}), mode="append", schema_mode="merge")
    report = cli.validate([ID, {"name": "city", "type": "string", "nullable": False}], table, code=1)
    assert [(case["column"], case["check"]) for case in report["failure_cases"]] == [("city", "not_nullable")]


def test_queries_read_the_snapshot_with_its_partitions_and_added_columns(cli, table):
    write_deltalake(table, orders([1, 2, 4]), partition_by=["day"])
    later = orders([8, 16], day=2).append_column("city", [["Oslo", None]])
    write_deltalake(table, later, mode="append", schema_mode="merge")
    DeltaTable(table).delete("id = 2")
    columns = [ID, DAY, {"name": "city", "type": "string"}]
    queries = ["SELECT sum(id) FROM t", "SELECT count(DISTINCT day) FROM t", "SELECT sum(id) FROM t WHERE city IS NULL"]
    assert cli.answers(columns, queries, table) == ["29", "2", "21"]
    assert cli.answers(columns, queries, table, "--at-version", 1) == ["31", "2", "23"]
    assert cli.answers(columns, queries, table, "--where", "day = '2026-03-02' AND id > 8") == ["16", "1", "16"]


def test_the_change_feed_is_not_data(cli, table):
    write_deltalake(table, orders([1, -2]), configuration={"delta.enableChangeDataFeed": "true"})
    DeltaTable(table).update({"id": "2"}, predicate="id = -2")
    assert list((table / "_change_data").iterdir())
    assert cli.validate([ID], table)["rows"] == 2


def test_a_table_without_rows_still_has_its_types(cli, table):
    DeltaTable.create(table, orders([1]).schema)
    assert cli.validate([ID, DAY], table)["rows"] == 0
    assert cli.validate([{"name": "id", "type": "string"}], table, code=1)["failure_count"] == 1


def test_a_vacuumed_version_is_refused(cli, table):
    write_deltalake(table, orders([1]))
    write_deltalake(table, orders([2]), mode="overwrite")
    DeltaTable(table).vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
    assert cli.ids(table) == [2]
    assert "vacuumed" in cli.refusal(table, "--at-version", 0)


def test_where_does_not_open_the_partitions_that_it_rules_out(cli, table):
    write_deltalake(table, pa.concat_tables([orders([-1]), orders([2, 3], day=2)]), partition_by=["day"])
    next((table / "day=2026-03-01").iterdir()).write_text("damaged")
    assert cli.validate([ID, DAY], table, "--where", "day = '2026-03-02' AND id > 2")["rows"] == 1


def test_infer_diff_and_ref_read_the_snapshot(cli, table, tmp_path):
    write_deltalake(table, orders([1, 2, -3]), partition_by=["day"])
    DeltaTable(table).delete("id = -3")
    (tmp_path / "drafted.yaml").write_text(cli.run("infer", table).stdout)
    assert "2 rows" in cli.run("validate", "drafted.yaml", table).stdout

    old = write_contract(tmp_path, [{"name": "id", "type": "int64"}], "old.yaml")
    new = write_contract(tmp_path, [{"name": "id", "type": "int64", "minimum": 2}], "new.yaml", "2.0.0")
    report = json.loads(cli.run("diff", old, new, "--data", table, "--format", "json").stdout)
    assert (report["impact"]["rows"], report["impact"]["newly_failing_rows"]) == (2, 1)

    (tmp_path / "lines.csv").write_text("order\n1\n-3\n")
    column = {"name": "order", "type": "int64", "references": "orders.id"}
    report = cli.validate([column], "lines.csv", "--ref", f"orders={table}", code=1)
    assert [case["failure_case"] for case in report["failure_cases"]] == ["-3"]
