"""Random SQL gives the same answer on the local engine, in DuckDB as it is written, and in each engine as it is exported.

CVC_SQL_SEED chooses other rules and rows.
"""

import json
import os
from types import SimpleNamespace

import duckdb
import pyarrow.parquet as pq
import pytest
import sql_generator
from support import cvc, export, write_contract
from test_parity import load_into_postgres

SEED = int(os.environ.get("CVC_SQL_SEED", "1"))
NOW = {"now", "current_date"}
# What DuckDB's function of that name gives differs on purpose, as the reference says, or follows the session's clock.
OWN_MEANING = NOW | {"array_unique", "array_contains", "bit_count", "timezone", "div", "mod", "total"}


def check(number, rule, low=-1e30, high=1e30):
    bounds = {"minimum": low, "maximum": high} if rule.key == "query" else {}
    return {"name": f"r{number}", rule.key: rule.sql, **bounds}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """The rules, each with its failing rows or its measure on the local engine."""
    folder = tmp_path_factory.mktemp("sql")
    functions = json.loads(cvc("explain", "sql", "--format", "json").stdout)["functions"]
    rules, table = sql_generator.Generator(functions, SEED).rules(rounds=6), sql_generator.table(SEED)
    pq.write_table(table, folder / "t.parquet")
    contract = write_contract(folder, sql_generator.COLUMNS, quality_checks=list(map(check, range(len(rules)), rules)))
    run = cvc("validate", contract, folder / "t.parquet", "--format", "json", "--max-cases", "0")
    assert run.returncode == 1, run.stderr
    results = {result["check"]: result for result in json.loads(run.stdout)["checks"]}
    results = [results[f"r{number}"] for number in range(len(rules))]
    assert [rule.sql for rule, result in zip(rules, results) if result["status"] == "not_checked"] == []
    answers = [float(result.get("measure", result["failures"])) for result in results]
    return SimpleNamespace(folder=folder, functions=functions, rules=rules, table=table, answers=answers)


def near(answer):
    room = 1e-9 * max(abs(answer), 1)
    return answer - room, answer + room


def test_every_function_is_called(case):
    called = {name for rule in case.rules for name in rule.functions}
    assert called == {function["names"][0] for function in case.functions}


def test_duckdb_as_written(case, duck):
    duck.execute("SET TimeZone = 'UTC'")
    duck.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(case.folder / "t.parquet")])
    compared, different = 0, []
    for rule, answer in zip(case.rules, case.answers):
        if rule.functions & OWN_MEANING:
            continue
        try:
            sql = rule.sql if rule.key == "query" else f"SELECT count(*) FROM t WHERE NOT ({rule.sql})"
            [(theirs,)] = duck.execute(sql).fetchall()
        except duckdb.Error:
            continue  # It lacks the function, or refuses a value such as the root of a negative number.
        compared += 1
        low, high = near(answer)
        if not low <= float(theirs) <= high:
            different.append(f"{rule.sql}  -- cvc {answer}, DuckDB {theirs}")
    assert not different, "\n".join(different)
    assert compared > 0.7 * len(case.rules)


def compare_export(case, dialect, run, numbers):
    """Exports these rules, with each query bounded by its local answer. `run` gives the rows of a statement."""
    numbers = [number for number in numbers if not case.rules[number].functions & NOW]
    checked, different = 0, []
    for start in range(0, len(numbers), 20):
        some = numbers[start : start + 20]
        checks = [check(number, case.rules[number], *near(case.answers[number])) for number in some]
        contract = write_contract(case.folder, sql_generator.COLUMNS, quality_checks=checks)
        failures = {name: count for _, name, count in run(export(contract, "sql", dialect))}
        for number in some:
            rule, found = case.rules[number], failures[f"r{number}"]
            checked += found is not None
            if found not in (None, case.answers[number] if rule.key == "expr" else 0):
                different.append(f"{rule.sql}  -- cvc {case.answers[number]}, failures in {dialect} {found}")
    assert not different, "\n".join(different)
    assert checked > 0.8 * len(numbers)


def test_duckdb_as_exported(case, duck):
    duck.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(case.folder / "t.parquet")])
    compare_export(case, "duckdb", lambda sql: duck.execute(sql).fetchall(), range(len(case.rules)))


def test_postgres_as_exported(case, postgres):
    load_into_postgres(postgres, "t", case.table)
    postgres.execute("SET jit = off")
    compare_export(case, "postgres", lambda sql: postgres.execute(sql).fetchall(), range(3 * len(case.functions)))


def test_spark_as_exported(case, spark):
    spark.read.parquet(str(case.folder / "t.parquet")).createOrReplaceTempView("t")
    # Spark takes a second or so for each query, and next to nothing for each expression.
    first_rounds = range(2 * len(case.functions))
    numbers = [number for number in first_rounds if case.rules[number].key == "expr" or number % 8 == SEED % 8]
    compare_export(case, "spark", lambda sql: spark.sql(sql).collect(), numbers)
