"""Each check has the same count on files, Delta, DuckDB, PostgreSQL and Spark: exported, pushed down and streamed."""

import json
from types import SimpleNamespace

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from deltalake import write_deltalake
from support import counts, cvc, duckdb_file, export, in_database, on_spark, report, write_contract

RELATION = 'odd "table"; --'
NOW = ["--now", "2026-08-01T00:00:00Z"]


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
    flags = NOW + (["--ref", f"users={files['users']}"] if "users" in files else [])
    local = report(cvc("validate", contract, files[RELATION], "--format", "json", *flags), 1)
    return SimpleNamespace(**locals())


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def query(case, dialect):
    return export(case.contract, "sql", dialect, "--relation", RELATION)


def as_for_files(check):
    """A column that only stands in for its type, as JSON does for a struct, is held to that type cell by cell."""
    return check.replace("coerce_dtype(", "dtype(")


def assert_exported_alike(rows, case):
    found, expected = [tuple(row) for row in rows], counts(case.local)
    of_types = [
        {(column, as_for_files(check), n) for column, check, n in each if "dtype(" in check}
        for each in (found, expected)
    ]
    others = [[count for count in each if "dtype(" not in count[1]] for each in (found, expected)]
    assert (of_types[0], others[0]) == (of_types[1], others[1])


def test_cvc_finds_the_planted_failures(case):
    assert tuple(failures for _, _, failures in counts(case.local) if failures != 0) == case.dataset.failures


def load_into_duckdb(connection, case):
    for name, file in case.files.items():
        connection.execute(f"CREATE TABLE {quoted(name)} AS FROM read_parquet(?)", [str(file)])


def test_duckdb(case, duck):
    load_into_duckdb(duck, case)
    assert_exported_alike(duck.execute(query(case, "duckdb")).fetchall(), case)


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
    assert_exported_alike(postgres.execute(query(case, "postgres")).fetchall(), case)


def test_spark_query(case, spark):
    for name, file in case.files.items():
        spark.read.parquet(str(file)).createOrReplaceTempView(f"`{name}`")
    assert_exported_alike(spark.sql(query(case, "spark")).collect(), case)


def verdicts(report):
    def verdict(check):
        return (
            str(check["column"]),
            as_for_files(check["check"]),
            check["status"],
            check["failures"],
            check.get("measure"),
        )

    return [(report["rows"], report["status"]), *sorted(map(verdict, report["checks"]))]


def examples(report):
    def spelling(case):
        """Engines differ in the sign of a repeated zero, and in how they spell NaN and whole floats in a list."""
        text = str(case["failure_case"]).replace('"NaN"', "NaN").replace(".0,", ",").replace(".0]", "]")
        return "0.0" if (case["check"], text) == ("field_uniqueness", "-0.0") else text

    cases = (case for case in report["failure_cases"] if "dtype(" not in case["check"])
    return sorted((str(case["column"]), case["check"], spelling(case)) for case in cases)


def row_numbers(report):
    return {case["index"] for case in report["failure_cases"] if "dtype(" not in case["check"]} - {None}


def keys_and_counts(report):
    """Each failing row's key, and how often values fail. Their spelling is compared in the examples."""
    # To bound its memory, the local engine counts a long value by its two ends.
    checks = [check for check in report["checks"] if "dtype(" not in check["check"] and check["column"] != "long"]
    keys = [(str(case["column"]), case["check"], str(case.get("key"))) for case in report["failure_cases"]]
    counted = [
        (check.get("distinct_values"), [value["count"] for value in check.get("common_values", [])]) for check in checks
    ]
    return sorted(key for key in keys if "[]" not in key[0] and "dtype(" not in key[1]), counted


def assert_alike(found, case, has_row_numbers):
    assert verdicts(found) == verdicts(case.local)
    assert examples(found) == examples(case.local)
    assert keys_and_counts(found) == keys_and_counts(case.local)
    assert row_numbers(found) == (row_numbers(case.local) if has_row_numbers else set())


def test_spark_engine(case, spark):
    found = report(on_spark(case.contract, case.files[RELATION], *case.flags), 1)
    assert counts(found) == counts(case.local)
    assert_alike(found, case, has_row_numbers=False)


def assert_alike_pushed_down_and_streamed(case, remote):
    flags = NOW + (["--ref", "users=users"] if "users" in case.tables else [])
    for engine in ["database", "local"]:
        found = report(in_database(case.contract, quoted(RELATION), remote, "--engine", engine, *flags), 1)
        assert_alike(found, case, has_row_numbers=engine == "local")


def test_live_duckdb(case, tmp_path):
    with duckdb_file(tmp_path / "shop.duckdb") as connection:
        load_into_duckdb(connection, case)
    assert_alike_pushed_down_and_streamed(case, f"duckdb:{tmp_path / 'shop.duckdb'}")


def test_live_postgres(case, database):
    for name, table in case.tables.items():
        load_into_postgres(database.connection, name, table)
    assert_alike_pushed_down_and_streamed(case, database.url)


def test_delta(case, tmp_path):
    """Delta has no unsigned integers and no time of day, so those columns are left out."""
    table = case.dataset.table
    lacking = [
        field.name for field in table.schema if pa.types.is_unsigned_integer(field.type) or pa.types.is_time(field.type)
    ]
    write_deltalake(tmp_path / "delta", table.drop_columns(lacking))
    found = report(cvc("validate", case.contract, tmp_path / "delta", "--format", "json", *case.flags), 1)
    on_delta, on_files = ([count for count in counts(each) if count[0] not in lacking] for each in (found, case.local))
    assert on_delta == on_files
