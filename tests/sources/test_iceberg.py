"""Iceberg tables that pyiceberg writes."""

import os
import shutil
import uuid
from datetime import UTC, datetime, time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from iceberg_deletes import delete_by_vector, delete_keys, delete_positions, path_of
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import clear_manifest_cache
from pyiceberg.transforms import BucketTransform, DayTransform, HourTransform, MonthTransform, YearTransform
from pyiceberg.types import LongType, StringType
from support import DAY, EVERY_TYPE, ID, Cvc, assert_same_rows, orders

pytestmark = pytest.mark.skipif("CVC_FULL" not in os.environ, reason="CVC_FULL is not set")


@pytest.fixture
def cli(tmp_path):
    return Cvc(os.environ["CVC_FULL"], tmp_path)


@pytest.fixture
def create(tmp_path):
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}/lake")
    catalog.create_namespace("shop")

    def create(rows, partitions=(), **properties):
        table = catalog.create_table("shop.orders", rows.schema, properties=properties)
        with table.update_spec() as spec:
            for partition in partitions:
                spec.add_identity(partition) if isinstance(partition, str) else spec.add_field(*partition)
        table.append(rows)
        return table

    return create


def current(table):
    return path_of(table.metadata_location)


def data_files(table):
    return [task.file.file_path for task in table.scan().plan_files()]


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize(
    "partitions",
    [[], ["city", "day", "price"], ["small", "paid", "sent", "clock"], [("id", BucketTransform(2))]],
    ids=str,
)
def test_every_type_is_read_back_as_a_column_and_as_a_partition(cli, create, version, partitions):
    table = create(EVERY_TYPE, partitions, **{"format-version": version})
    assert_same_rows(cli.rows(EVERY_TYPE.column_names, current(table)), EVERY_TYPE)


def test_a_uuid_is_text_and_a_time_is_a_time(cli, create):
    key = uuid.UUID(int=7)
    table = create(pa.table({"key": pa.array([key.bytes], pa.uuid()), "opens": [time(6, 30)]}))
    columns = [{"name": "key", "type": "string", "allowed_values": [str(key)]}, {"name": "opens", "type": "time"}]
    assert cli.validate(columns, current(table))["status"] == "passed"


def test_each_snapshot_has_its_own_rows(cli, create):
    table = create(orders([1, 2]), ["day"])
    table.append(orders([3, 4], day=2))
    table.delete("id = 2")
    table.delete("id > 0")
    found = [cli.ids(current(table), "--at-version", snapshot.snapshot_id) for snapshot in table.snapshots()]
    assert found == [[1, 2], [1, 2, 3, 4], [1, 3, 4], []]
    assert "no snapshot 1" in cli.refusal(current(table), "--at-version", 1)


def test_columns_are_found_by_id_after_the_schema_has_changed(cli, create):
    table = create(pa.table({"number": pa.array([1], pa.int32()), "note": ["old"], "address": [{"zip": 5}]}))
    with table.update_schema() as schema:
        schema.update_column("number", LongType()).delete_column("note").rename_column("address.zip", "code")
    with table.update_schema() as schema:
        schema.rename_column("number", "id").add_column("note", StringType())
    assert cli.validate([ID], current(table))["status"] == "passed"
    expected = [{"id": 1, "note": None, "address": {"code": 5}}]
    assert_same_rows(cli.rows(expected[0], current(table)), expected)


def test_a_file_that_was_added_without_ids_is_read_by_the_name_mapping(cli, create, tmp_path):
    table = create(orders([1]))
    pq.write_table(orders([2]), tmp_path / "added.parquet")
    table.add_files([str(tmp_path / "added.parquet")])
    assert cli.ids(current(table)) == [1, 2]


def test_a_folder_needs_a_version_hint_and_may_have_been_moved(cli, create, tmp_path):
    table = create(orders([1]))
    first = current(table).name
    table.append(orders([2]))
    moved = shutil.move(path_of(table.location()), tmp_path / "moved")
    assert "version-hint.text" in cli.refusal(moved)
    assert "Iceberg table" in cli.refusal(moved / "data")
    (moved / "metadata/version-hint.text").write_text(first.removesuffix(".metadata.json"))
    assert cli.ids(moved) == [1]
    # A numbered version is committed even if its writer stopped before it wrote the hint.
    for number, name in enumerate([first, current(table).name], 1):
        shutil.copy(moved / "metadata" / name, moved / f"metadata/v{number}.metadata.json")
    (moved / "metadata/version-hint.text").write_text("1\n")
    assert cli.ids(moved) == [1, 2]


def test_infer_and_ref_take_the_location_that_the_catalog_gives(cli, create, tmp_path):
    table = create(orders([1, 2]), ["day"])
    table.delete("id = 2")
    (tmp_path / "drafted.yaml").write_text(cli.run("infer", table.metadata_location).stdout)
    assert "in 1 row" in cli.run("validate", "drafted.yaml", table.metadata_location).stdout
    (tmp_path / "lines.csv").write_text("order\n1\n2\n")
    column = {"name": "order", "type": "int64", "references": "orders.id"}
    report = cli.validate([column], "lines.csv", "--ref", f"orders={table.metadata_location}", code=1)
    assert [case["failure_case"] for case in report["failure_cases"]] == ["2"]


def test_position_deletes_are_applied_as_pyiceberg_applies_them(cli, create):
    table = create(orders([1, 2, 3, 4]))
    [first] = data_files(table)
    table.append(orders([5, 6]))
    deletes = delete_positions(table, first, [0, 2], sequence_number=2)
    clear_manifest_cache()
    assert cli.ids(current(table)) == sorted(table.scan().to_arrow()["id"].to_pylist()) == [2, 4, 5, 6]
    deletes.unlink()
    assert deletes.name in cli.refusal(current(table))


def test_equality_deletes_apply_only_to_earlier_commits(cli, create):
    table = create(orders([1, 2, None]))
    table.append(orders([1, 3]))
    delete_keys(table, field_id=1, keys=[1, 3, None], sequence_number=2)
    assert cli.ids(current(table)) == [1, 2, 3]
    assert cli.validate([DAY], current(table))["rows"] == 3


def test_equality_deletes_apply_only_within_their_partition(cli, create):
    table = create(orders([1, 2]), ["day"])
    table.append(orders([1, 3], day=2))
    delete_keys(table, field_id=1, keys=[1, 2], sequence_number=3)
    assert cli.ids(current(table)) == [1, 2, 3]


def test_queries_see_no_deleted_row(cli, create):
    table = create(orders([1, 2, 4, 8]))
    [first] = data_files(table)
    table.append(orders([16], day=2))
    delete_positions(table, first, [0], sequence_number=2)
    delete_keys(table, field_id=1, keys=[4], sequence_number=2)
    queries = ["SELECT sum(id) FROM t", "SELECT count(*) FROM t", "SELECT count(*) FROM t WHERE day = '2026-03-01'"]
    assert cli.answers([ID, DAY], queries, current(table)) == ["26", "3", "2"]


def test_queries_read_a_column_that_was_widened_or_added(cli, create):
    table = create(pa.table({"id": pa.array([1, 2], pa.int32())}))
    with table.update_schema() as schema:
        schema.update_column("id", LongType()).add_column("city", StringType())
    table.append(pa.table({"id": [5_000_000_000], "city": ["Oslo"]}))
    columns = [{"name": "id", "type": "any"}, {"name": "city", "type": "string"}]
    queries = ["SELECT sum(id) FROM t", "SELECT sum(id) FROM t WHERE city IS NULL"]
    assert cli.answers(columns, queries, current(table)) == ["5000000003", "3"]


def test_deletes_by_a_dropped_column_are_refused(cli, create):
    table = create(orders([1]))
    delete_keys(table, field_id=9, keys=[1], sequence_number=2)
    assert "deletes by a nested or dropped column" in cli.refusal(current(table))


def test_a_deletion_vector_is_applied_unless_it_is_damaged(cli, create):
    table = create(orders([1, 2, 3, 4]))
    vector = delete_by_vector(table, data_files(table)[0], [1, 3], sequence_number=2)
    assert cli.ids(current(table)) == [1, 3]
    vector.write_bytes(vector.read_bytes()[:-6] + b"\x02" + vector.read_bytes()[-5:])
    assert "damaged" in cli.refusal(current(table))


@pytest.mark.parametrize("transform", [YearTransform(), MonthTransform(), DayTransform(), HourTransform()], ids=str)
def test_where_skips_the_periods_that_it_rules_out(cli, create, transform):
    times = [datetime(2025, 12, 31, 23, 59, 59, 999_999, UTC), datetime(2026, 1, 1, tzinfo=UTC)]
    table = create(pa.table({"sent": times}), [("sent", transform)])
    for condition, rows, skipped in [
        ("sent >= '2026-01-01'", 1, 1),
        ("sent < '2026-01-01'", 1, 1),
        ("CAST(sent AS date) = '2025-12-31'", 1, 1),
        ("sent BETWEEN '2025-12-31 23:59:59.999999' AND '2026-01-01'", 2, 0),
    ]:
        report = cli.validate([{"name": "sent", "type": "timestamp"}], current(table), "--where", condition)
        assert (report["rows"], report["skipped_files"]) == (rows, skipped), condition


def test_a_damaged_manifest_is_refused(cli, create):
    table = create(orders([1]))
    manifest = path_of(table.current_snapshot().manifests(table.io)[0].manifest_path)
    manifest.write_bytes(manifest.read_bytes()[:-1])
    assert manifest.name in cli.refusal(current(table))
