"""Each check has the same count in cvc, DuckDB, PostgreSQL and Spark."""

import json
from types import SimpleNamespace

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from support import counts, cvc, export, on_spark, report, write_contract

RELATION = 'odd "table"; --'


@pytest.fixture(scope="module", params=datasets.ALL)
def case(request, tmp_path_factory):
    folder, dataset = tmp_path_factory.mktemp(request.param), datasets.ALL[request.param]()
    contract = write_contract(folder, dataset.columns, **dataset.top)
    if "apiVersion" in dataset.top:
        contract.write_text(yaml.safe_dump({**dataset.top, "schema": dataset.columns}))
    tables = {RELATION: dataset.table} | ({} if dataset.users is None else {"users": dataset.users})
    files = {name: folder / f"{number}.parquet" for number, name in enumerate(tables)}
    for name, table in tables.items():
        pq.write_table(table, files[name])
    flags = ["--now", "2026-08-01T00:00:00Z"] + (["--ref", f"users={files['users']}"] if "users" in files else [])
    local = report(cvc("validate", contract, files[RELATION], "--format", "json", *flags), 1)
    return SimpleNamespace(**locals())


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def query(case, dialect):
    return export(case.contract, "sql", dialect, "--relation", RELATION)


def test_cvc_finds_the_planted_failures(case):
    assert tuple(failures for _, _, failures in counts(case.local) if failures != 0) == case.dataset.failures


def test_duckdb(case, duck):
    for name, file in case.files.items():
        duck.execute(f"CREATE TABLE {quoted(name)} AS FROM read_parquet(?)", [str(file)])
    assert duck.execute(query(case, "duckdb")).fetchall() == counts(case.local)


POSTGRES_TYPES = {
    "uint8": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "uint64": "numeric(20)",
    "float": "real",
    "double": "double precision",
    "string": "text",
    "bool": "boolean",
    "binary": "bytea",
    "date32[day]": "date",
    "time64[us]": "time",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
    "list<item: double>": "double precision[]",
}


def load_into_postgres(connection, name, table):
    types = [
        "numeric" if pa.types.is_decimal(ty) else POSTGRES_TYPES.get(str(ty), "jsonb") for ty in table.schema.types
    ]
    columns = ", ".join(f"{quoted(column)} {ty}" for column, ty in zip(table.column_names, types))
    connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
    with connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
        for row in table.to_pylist(maps_as_pydicts="strict"):
            cells = zip(row.values(), types)
            copy.write_row([json.dumps(cell) if ty == "jsonb" and cell is not None else cell for cell, ty in cells])


def test_postgres(case, postgres):
    for name, table in case.tables.items():
        load_into_postgres(postgres, name, table)
    assert postgres.execute(query(case, "postgres")).fetchall() == counts(case.local)


def test_spark_query(case, spark):
    for name, file in case.files.items():
        spark.read.parquet(str(file)).createOrReplaceTempView(f"`{name}`")
    assert [tuple(row) for row in spark.sql(query(case, "spark")).collect()] == counts(case.local)


def examples(report):
    def spelling(case):
        """Spark groups -0.0 under 0.0, and inside a list it puts NaN in quotes."""
        text = str(case["failure_case"]).replace('"NaN"', "NaN")
        return "0.0" if (case["check"], text) == ("field_uniqueness", "-0.0") else text

    return sorted((str(case["column"]), case["check"], spelling(case)) for case in report["failure_cases"])


def test_spark_engine(case, spark):
    remote = report(on_spark(case.contract, case.files[RELATION], *case.flags), 1)
    assert counts(remote) == counts(case.local)
    assert [check["status"] for check in remote["checks"]] == [check["status"] for check in case.local["checks"]]
    assert (remote["rows"], remote["status"]) == (case.local["rows"], case.local["status"])
    assert examples(remote) == examples(case.local)
    assert {failure["index"] for failure in remote["failure_cases"]} == {None}
