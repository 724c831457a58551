"""`cvc validate --engine spark`, beyond the counts."""

import os
import socket

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from datasets import rules
from relay import relay_that_fails
from support import counts, cvc, export, needs_benchmark, on_spark, refused, report, write_contract

pytestmark = pytest.mark.usefixtures("spark")
POSITIVE = [rules("n", "int64", minimum=0)]


def parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


@needs_benchmark
def test_the_benchmark():
    result = report(on_spark(os.environ["BENCH_CONTRACT"], os.environ["BENCH_DATA"], "--max-cases", 3), 1)
    assert (result["rows"], result["failure_count"]) == (6_001_215, 6_673)
    assert len(result["failure_cases"]) == 3 * sum(check["failures"] > 0 for check in result["checks"])


def test_a_table_by_name(spark, tmp_path):
    spark.sql("CREATE OR REPLACE VIEW default.good AS SELECT id AS n FROM range(5)")
    result = report(on_spark(write_contract(tmp_path, POSITIVE), "default.good"), 0)
    assert (result["status"], result["rows"]) == ("passed", 5)
    refused(on_spark(write_contract(tmp_path, POSITIVE), "default.absent"), "TABLE_OR_VIEW_NOT_FOUND")


def test_the_schema_is_judged_as_on_this_machine(tmp_path):
    columns = [
        rules("loose", "int64", minimum=5),
        rules("wrong", "int32", minimum=5),
        rules("needed", "string", nullable=False),
        rules("spare", "string", min_length=1),
        rules("filled", "int64", default=3, minimum=1),
        rules("price_usd", "float64"),
    ]
    checks = [{"name": "filled in", "expr": "filled > 3"}, {"name": "on absent", "expr": "spare <> ''"}]
    contract = write_contract(tmp_path, columns, quality_checks=checks)
    data = parquet(tmp_path / "t.parquet", LOOSE=[1, 9], wrong=[1, 2], price=[1.0, 2.0])
    local, remote = report(cvc("validate", contract, data, "--format", "json"), 1), report(on_spark(contract, data), 1)
    assert counts(remote) == counts(local)
    assert len(remote["warnings"]) == len(local["warnings"]) == 2


def test_where_and_the_commonest_values(tmp_path):
    contract = write_contract(tmp_path, [*POSITIVE, rules("shop", "string")])
    data = parquet(tmp_path / "t.parquet", n=[-1, -2, -2, -3], shop=["a", "a", "a", "b"])
    result = report(on_spark(contract, data, "--where", "shop = 'a'", "--max-cases", 1), 1)
    [common] = [check["common_values"] for check in result["checks"] if check["failures"]]
    assert (result["rows"], common) == (3, [{"value": "-2", "count": 2}, {"value": "-1", "count": 1}])


def test_sensitive_values_are_redacted(tmp_path):
    columns = [rules("email", "string", format="email", classification="pii")]
    contract, data = write_contract(tmp_path, columns), parquet(tmp_path / "t.parquet", email=["hush"])
    assert [case["failure_case"] for case in report(on_spark(contract, data), 1)["failure_cases"]] == ["[redacted]"]
    assert report(on_spark(contract, data, "--show-sensitive"), 1)["failure_cases"][0]["failure_case"] == "hush"
    contract = write_contract(tmp_path, columns, quality_checks=[{"name": "c", "expr": "CAST(email AS INT) > 0"}])
    run = on_spark(contract, data)
    refused(run, "CAST_INVALID_INPUT")
    assert "hush" not in run.stderr


def test_partitions_are_read_by_their_declared_type(tmp_path):
    for folder in ["shop=007/year=2026", "shop=008/year=soon"]:
        parquet(tmp_path / "data" / folder / "part.parquet", n=[1, 2])
    columns = [*POSITIVE, rules("shop", "string", allowed_values=["007"]), rules("year", "int32", nullable=False)]
    result = report(on_spark(write_contract(tmp_path, columns), tmp_path / "data"), 1)
    failing = [(column, check, count) for column, check, count in counts(result) if count != 0]
    assert failing == [("year", "coerce_dtype('Int32')", 2), ("shop", "isin(['007'])", 2)]


def test_files_in_plain_subfolders_are_not_skipped(tmp_path):
    parquet(tmp_path / "data/top.parquet", n=[1])
    parquet(tmp_path / "data/deeper/still/low.parquet", n=[-1])
    assert report(on_spark(write_contract(tmp_path, POSITIVE), tmp_path / "data"), 1)["rows"] == 2


def test_what_spark_would_read_loosely_is_refused(spark, tmp_path):
    contract = write_contract(tmp_path, POSITIVE)
    (tmp_path / "text").mkdir()
    (tmp_path / "text/t.csv").write_text("n\nseven\n")
    spark.sql(f"CREATE TABLE over_text (n BIGINT) USING csv LOCATION '{tmp_path}/text'")
    for source in [tmp_path / "text/t.csv", tmp_path / "text", "over_text"]:
        refused(on_spark(contract, source), "into nulls")
    spark.sql("DROP TABLE over_text")
    parquet(tmp_path / "delta/part.parquet", n=[1])
    (tmp_path / "delta/_delta_log").mkdir()
    (tmp_path / "delta/_delta_log/0.json").write_text("{}")
    refused(on_spark(contract, tmp_path / "delta"), "delta")


def test_a_server_that_is_down(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        remote = f"sc://127.0.0.1:{unused.getsockname()[1]}/;token=hush"
        run = on_spark(write_contract(tmp_path, POSITIVE), "t", remote=remote)
    refused(run, "cannot reach")
    assert "hush" not in run.stderr


@pytest.mark.parametrize("how", ["dies", "hangs"])
def test_a_server_that_fails_mid_run(how, tmp_path):
    contract, data = write_contract(tmp_path, POSITIVE), parquet(tmp_path / "t.parquet", n=[1])
    with relay_that_fails(os.environ["SPARK_PORT"], how, after=b"row_total") as port:
        remote = f"sc://127.0.0.1:{port}"
        refused(on_spark(contract, data, "--spark-timeout", 5, remote=remote), remote)


def test_a_reference_between_tables_goes_by_physical_names(duck, tmp_path):
    key = {"name": "id", "physicalName": "USR_ID", "logicalType": "integer"}
    buyer = {"name": "buyer", "logicalType": "integer", "relationships": [{"to": "users.id"}]}
    tables = [{"name": "users", "physicalName": "usr", "properties": [key]}, {"name": "sales", "properties": [buyer]}]
    top = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "shop", "version": "1.0.0", "status": "active"}
    contract = tmp_path / "shop.yaml"
    contract.write_text(yaml.safe_dump({**top, "schema": tables}))
    users, sales = parquet(tmp_path / "a.parquet", USR_ID=[1]), parquet(tmp_path / "b.parquet", buyer=[1, 2])
    orphan = ("buyer", "references('users.id')", 1)
    assert orphan in counts(report(on_spark(contract, f"users={users}", f"sales={sales}"), 1))
    duck.execute(f"CREATE VIEW usr AS FROM '{users}'; CREATE VIEW sales AS FROM '{sales}'")
    assert orphan in duck.execute(export(contract, "sql", "duckdb", "--table", "sales")).fetchall()
