"""The exported CREATE TABLE runs, takes good rows, refuses bad ones, and passes the exported checks."""

import duckdb
import psycopg
import pytest
from datasets import rules
from support import export, write_contract

COLUMNS = [
    rules("id", "int64"),
    rules("small", "uint8"),
    rules("price", "decimal(9,2)", exclusive_minimum=0, multiple_of=0.05),
    rules("ratio", "float64", nullable=False, maximum=1, multiple_of=0.1),
    rules("it's", "string", allowed_values=["a'b", "c\\d"], default="a'b"),
    rules("code", "string", pattern=r"^\d{2}$", unique=True),
    rules("soft", "int32", minimum=0, severity="warning"),
    rules("at", "timestamp", minimum="2026-01-01T00:00:00Z", default="2026-02-01T00:00:00Z"),
    rules("wait", "duration", maximum="90m"),
    rules("parent", "int64", references="t.id"),
    *(rules(ty, ty) for ty in ["boolean", "int8", "uint64", "float32", "decimal", "number", "date", "binary"]),
    rules("tags", "list", items={"type": "string"}, max_items=2),
    rules("place", "struct", fields=[rules("zip code", "string")]),
    rules("labels", "map", items={"type": "int64"}),
]
TOP = {"semantics": {"primary_key": ["id"]}, "quality_checks": [{"name": "cheap", "expr": "price / 2 < 50"}]}
GOOD = {
    "id": "1",
    "ratio": "0.3",
    "code": "'12'",
    "price": "0.15",
    "soft": "-1",
    "wait": "INTERVAL '0 days 1 hour 30 minutes 0 seconds'",
}
BAD = [
    {"id": "1"},
    {"id": "NULL"},
    {"small": "256"},
    {"price": "0"},
    {"price": "0.16"},
    {"price": "100"},
    {"ratio": "NULL"},
    {"ratio": "'NaN'"},
    {"ratio": "0.35"},
    {"it's": "'ab'"},
    {"code": "'12'"},
    {"code": "'١٢'"},
    {"at": "'2026-01-01 00:30:00+01'"},
    {"wait": "INTERVAL '91' MINUTE"},
    {"parent": "7"},
    {"tags": "ARRAY['a', 'b', 'c']"},
]
ONLY_THE_WARNING = [("soft", "greater_than_or_equal_to(0)", 1)]


def insert(row, quote='"'):
    return f"INSERT INTO t ({', '.join(quote + name + quote for name in row)}) VALUES ({', '.join(row.values())})"


def failing(rows):
    return [tuple(row) for row in rows if row[2] != 0]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_constraints(dialect, duck, postgres, tmp_path):
    contract = write_contract(tmp_path, COLUMNS, **TOP)
    database = duck if dialect == "duckdb" else postgres
    database.execute(export(contract, "ddl", dialect))
    database.execute(insert(GOOD))
    second = GOOD | {"id": "2", "code": "'34'", "soft": "0", "parent": "1"}
    for change in BAD:
        refusals = (duckdb.ConstraintException, duckdb.ConversionException, psycopg.IntegrityError)
        with pytest.raises(refusals), postgres.transaction():
            database.execute(insert(second | change))
    database.execute(insert(second))
    assert database.execute("""SELECT DISTINCT "it's" FROM t""").fetchall() == [("a'b",)]
    assert failing(database.execute(export(contract, "sql", dialect)).fetchall()) == ONLY_THE_WARNING


def test_spark_table(spark, tmp_path):
    contract = write_contract(tmp_path, COLUMNS, **TOP)
    spark.catalog.dropTempView("t")
    spark.sql(export(contract, "ddl", "spark"))
    try:
        spark.sql(insert(GOOD, "`"))
        assert spark.sql("SELECT `it's` FROM t").first()[0] == "a'b"
        assert failing(spark.sql(export(contract, "sql", "spark")).collect()) == ONLY_THE_WARNING
    finally:
        spark.sql("DROP TABLE t")


def test_a_collation_does_not_hide_a_difference(duck, tmp_path):
    contract = write_contract(tmp_path, [rules("s", "string", unique=True, allowed_values=["a"])])
    duck.execute("CREATE TABLE t (s VARCHAR COLLATE NOCASE); INSERT INTO t VALUES ('a'), ('A')")
    assert failing(duck.execute(export(contract, "sql", "duckdb")).fetchall()) == [("s", "isin(['a'])", 1)]


def test_postgres_enums_uuids_and_domains_are_their_plain_types(postgres, tmp_path):
    columns = [rules("e", "string", pattern="^a"), rules("u", "string", format="uuid"), rules("d", "int32")]
    postgres.execute("CREATE TYPE mood AS ENUM ('a', 'b'); CREATE DOMAIN tally AS integer")
    postgres.execute("CREATE TABLE t (e mood, u uuid, d tally); INSERT INTO t VALUES ('b', gen_random_uuid(), 1)")
    rows = postgres.execute(export(write_contract(tmp_path, columns), "sql", "postgres")).fetchall()
    assert failing(rows) == [("e", "str_matches('^a')", 1)]


def test_a_wide_table_is_within_the_limits_of_postgres(postgres, tmp_path):
    contract = write_contract(tmp_path, [rules(f"c{n}", "int32", nullable=False, minimum=0) for n in range(900)])
    postgres.execute(f"SET jit = off; CREATE TABLE t AS SELECT {', '.join(f'{n - 1} AS c{n}' for n in range(900))}")
    rows = postgres.execute(export(contract, "sql", "postgres")).fetchall()
    assert failing(rows) == [("c0", "greater_than_or_equal_to(0)", 1)]


def test_rows_and_keys_take_one_scan_each(postgres, tmp_path):
    contract = write_contract(tmp_path, [rules(name, "int64", unique=True, minimum=0) for name in "abc"])
    postgres.execute("CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS c")
    plan = postgres.execute("EXPLAIN ANALYZE " + export(contract, "sql", "postgres")).fetchall()
    assert sum("Seq Scan on t" in line and "never executed" not in line for (line,) in plan) == 2
