"""`--remote` with PostgreSQL, DuckDB and SQLite, beyond the counts."""

import contextlib
import os
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import adbc_driver_sqlite
import pyarrow.parquet as pq
import pytest
import yaml
from datasets import rules
from relay import relay_that_fails
from support import DRIVERS, counts, cvc, duckdb_file, in_database, refused, report, write_contract

POSITIVE = [rules("n", "int64", minimum=0)]
BELOW_ZERO = ("n", "greater_than_or_equal_to(0)")
SQLITE_DRIVER = Path(adbc_driver_sqlite.__file__).with_name("libadbc_driver_sqlite.so")
both_engines = pytest.mark.parametrize(
    "engine", [["--engine", "database"], ["--engine", "local"]], ids=["pushed", "streamed"]
)


def failing(result):
    """Each check that did not pass, with its failures, or None if it did not run."""
    return {(column, check): count for column, check, count in counts(result) if count != 0}


def sqlite_file(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return f"sqlite:{path}"


@pytest.fixture(params=["postgres", "duckdb"])
def either(request, tmp_path):
    """Runs a script in a new database, and gives its address."""

    def create(script):
        if request.param == "postgres":
            database = request.getfixturevalue("database")
            database.execute(script)
            return database.url
        with duckdb_file(tmp_path / "shop.duckdb") as connection:
            connection.execute(script)
        return f"duckdb:{tmp_path / 'shop.duckdb'}"

    return create


SHOP = """
CREATE SCHEMA sales;
CREATE TABLE sales.orders (n bigint, buyer integer); INSERT INTO sales.orders VALUES (1, 1), (-1, 1), (2, 9);
CREATE TABLE people (id bigint, age integer); INSERT INTO people VALUES (1, 40);
"""


def test_rules_run_in_the_database_unless_an_output_needs_the_rows(either, tmp_path):
    remote, contract = either(SHOP), write_contract(tmp_path, POSITIVE, on_violation="quarantine")
    pushed = report(in_database(contract, "sales.orders", remote), 1)
    assert [(case["failure_case"], case["index"]) for case in pushed["failure_cases"]] == [("-1", None)]
    outputs = ["--valid-out", tmp_path / "good.parquet", "--quarantine-out", tmp_path / "bad.parquet"]
    assert report(in_database(contract, "sales.orders", remote, *outputs), 0)["status"] == "quarantined"
    assert pq.read_table(tmp_path / "good.parquet").to_pydict() == {"n": [1, 2], "buyer": [1, 9]}
    refused(in_database(contract, "sales.orders", remote, "--engine", "database", *outputs), "local engine")


@both_engines
def test_references_and_queries_read_other_tables(either, engine, tmp_path):
    query = {"name": "ages", "query": "SELECT sum(age) FROM t JOIN users ON buyer = users.id", "maximum": 79}
    columns = [rules("buyer", "int32", references="users.id")]
    remote, contract = either(SHOP), write_contract(tmp_path, columns, quality_checks=[query])
    rules_on_users = [("buyer", "references('users.id')"), (None, "ages")]
    found = report(in_database(contract, "sales.orders", remote, "--ref", "users=people", *engine), 1)
    assert failing(found) == dict.fromkeys(rules_on_users, 1)
    assert failing(report(in_database(contract, "sales.orders", remote, *engine), 0)) == dict.fromkeys(rules_on_users)
    refused(in_database(contract, "sales.orders", remote, "--ref", "users=sales.orders", *engine), "no column `id`")


def test_a_file_and_a_table_can_refer_to_each_other(either, tmp_path):
    remote, contract = either(SHOP), write_contract(tmp_path, [rules("buyer", "int64", references="users.id")])
    (tmp_path / "orders.csv").write_text("buyer\n1\n7\n8\n")
    (tmp_path / "users.csv").write_text("id\n9\n")
    for data, users in [(tmp_path / "orders.csv", "people"), ("sales.orders", tmp_path / "users.csv")]:
        assert report(in_database(contract, data, remote, "--ref", f"users={users}"), 1)["failure_count"] == 2


def test_infer_and_diff_read_tables(either, tmp_path):
    remote = either(SHOP)
    inferred = cvc("infer", "sales.orders", "--remote", remote, **DRIVERS)
    draft = yaml.safe_load(inferred.stdout)
    assert (draft["dataset"], [column["type"] for column in draft["schema"]]) == ("orders", ["int64", "int32"])
    (tmp_path / "inferred.yaml").write_text(inferred.stdout)
    report(in_database(tmp_path / "inferred.yaml", "sales.orders", remote), 0)
    old = write_contract(tmp_path, [rules("n", "int64")]).rename(tmp_path / "old.yaml")
    new = write_contract(tmp_path, POSITIVE)
    diff = cvc("diff", old, new, "--data", "sales.orders", "--remote", remote, **DRIVERS)
    assert diff.returncode == 1 and "Of 3 rows, 3 pass today, and 1 of those would fail" in diff.stdout, (
        diff.stdout + diff.stderr
    )


def test_a_run_checks_tables_and_files_that_refer_to_each_other(either, tmp_path):
    remote = either(SHOP)
    for name, columns in [
        ("orders", [rules("buyer", "int64", references="users.id")]),
        ("users", [rules("id", "int64")]),
    ]:
        write_contract(tmp_path, columns, dataset=name).rename(tmp_path / f"{name}.yaml")
    (tmp_path / "users.csv").write_text("id\n9\n")
    for users, orphans in [('data = "people"\nremote = "${SHOP}"', 1), ('data = "users.csv"', 2)]:
        orders = 'contract = "orders.yaml"\ndata = "sales.orders"\nremote = "${SHOP}"'
        (tmp_path / "cvc.toml").write_text(f'[[datasets]]\n{orders}\n[[datasets]]\ncontract = "users.yaml"\n{users}\n')
        run = cvc("run", "--config", tmp_path / "cvc.toml", "--format", "json", SHOP=remote, **DRIVERS)
        assert [dataset["failure_count"] for dataset in report(run, 1)["datasets"]] == [orphans, 0]


def test_without_data_the_contract_names_the_table(either, tmp_path):
    remote = either("CREATE TABLE t AS SELECT CAST(-1 AS bigint) AS n")
    run = cvc("validate", write_contract(tmp_path, POSITIVE), "--remote", remote, "--format", "json", **DRIVERS)
    assert failing(report(run, 1)) == {BELOW_ZERO: 1}


@both_engines
def test_where_chooses_rows_and_leaves_the_targets_of_references_whole(either, engine, tmp_path):
    remote = either(
        "CREATE TABLE t (n bigint, parent bigint); INSERT INTO t VALUES (-1, 7), (2, -1), (3, 8), (NULL, 9)"
    )
    total = {"name": "total", "query": "SELECT sum(n) FROM t", "minimum": 5, "maximum": 5}
    contract = write_contract(tmp_path, [*POSITIVE, rules("parent", "int64", references="t.n")], quality_checks=[total])
    found = report(in_database(contract, "t", remote, "--where", "n > 0", *engine), 1)
    assert (found["rows"], failing(found)) == (2, {("parent", "references('t.n')"): 1})


@pytest.mark.parametrize("condition", ["at >= '2026-02-01' AND n IS NOT NULL", "region IN ('south', 'east')"])
def test_where_skips_the_partitions_that_it_rules_out(database, condition, tmp_path):
    key, old, new = "RANGE (at)", "FROM (MINVALUE) TO ('2026-02-01Z')", "FROM ('2026-02-01Z') TO (MAXVALUE)"
    if "region" in condition:
        key, old, new = "LIST (region)", "IN ('north')", "IN ('south', 'east')"
    database.execute(f"""
        CREATE TABLE t (n bigint, at timestamptz, region varchar) PARTITION BY {key};
        CREATE TABLE skipped PARTITION OF t FOR VALUES {old}; CREATE TABLE chosen PARTITION OF t FOR VALUES {new};
        INSERT INTO t VALUES (-1, '2026-01-31 23:59Z', 'north'), (1, '2026-02-01Z', 'south')""")
    contract = write_contract(tmp_path, [*POSITIVE, rules("at", "timestamp"), rules("region", "string")])
    assert report(in_database(contract, "t", database.url, "--where", condition), 0)["rows"] == 1
    # The server counts a connection's scans once that has ended.
    while not (scanned := database.execute("SELECT relname FROM pg_stat_user_tables WHERE seq_scan > 0").fetchall()):
        time.sleep(0.05)
    assert scanned == [("chosen",)]


@both_engines
def test_failures_come_with_their_keys_and_their_commonest_values(either, engine, tmp_path):
    remote = either("CREATE TABLE t AS SELECT id, -(id % 3) AS n FROM generate_series(1, 10) AS numbers(id)")
    contract = write_contract(tmp_path, [rules("id", "int64", unique=True), *POSITIVE])
    found = report(in_database(contract, "t", remote, "--max-cases", 1, *engine), 1)
    assert [(case["failure_case"], case["key"]) for case in found["failure_cases"]] == [("-1", {"id": "1"})]
    common = [{"value": "-1", "count": 4}, {"value": "-2", "count": 3}]
    assert [(check["distinct_values"], check["common_values"]) for check in found["checks"] if check["failures"]] == [
        (2, common)
    ]


def test_the_groups_of_a_metric_are_counted_in_the_database(either, tmp_path):
    remote = either("CREATE TABLE t AS SELECT n, 'user ' || n AS email FROM generate_series(1, 500) AS numbers(n)")
    columns = [rules("n", "int64"), rules("email", "string", classification="pii")]
    checks = [{"name": key, "metric": "row_count", "group_by": [key], "minimum": 2} for key in ["n", "email"]]
    found = report(
        in_database(write_contract(tmp_path, columns, quality_checks=checks), "t", remote, "--max-cases", 2), 1
    )
    assert failing(found) == {(None, "n"): 500, (None, "email"): 500}
    assert [case["failure_case"] for case in found["failure_cases"]] == ["n=1: 1", "n=2: 1", "[redacted]", "[redacted]"]


@both_engines
def test_rows_that_break_off_are_never_just_fewer_rows(either, engine, tmp_path):
    value = "CAST(CASE WHEN n = 300000 THEN 'many' ELSE '1' END || left(CAST(n AS text), 0) AS bigint)"
    remote = either(f"CREATE VIEW t AS SELECT {value} AS n FROM generate_series(1, 300000) AS numbers(n)")
    run = in_database(write_contract(tmp_path, POSITIVE), "t", remote, *engine)
    # DuckDB stops its other threads when one fails, and its stream may give their error in place of the cause.
    refused(run, "INTERRUPT Error" if remote.startswith("duckdb") and "many" not in run.stderr else "many")


@both_engines
def test_an_absent_table_is_an_error(either, engine, tmp_path):
    refused(in_database(write_contract(tmp_path, POSITIVE), "sales.absent", either(SHOP), *engine), "sales.absent")


def test_a_check_that_stops_on_a_value_is_named_and_hides_a_classified_one(either, tmp_path):
    remote = either("CREATE TABLE t AS SELECT 'hush' AS email")
    columns = [rules("email", "string", format="email", classification="pii")]
    found = report(in_database(write_contract(tmp_path, columns), "t", remote), 1)
    assert [case["failure_case"] for case in found["failure_cases"]] == ["[redacted]"]
    contract = write_contract(
        tmp_path, columns, quality_checks=[{"name": "as number", "expr": "CAST(email AS INT) > 0"}]
    )
    run = in_database(contract, "t", remote)
    refused(run, "`as number`")
    assert "hush" not in run.stderr
    refused(in_database(contract, "t", remote, "--show-sensitive"), "hush")


def test_a_check_that_the_database_cannot_plan_costs_no_other(database, tmp_path):
    database.execute("CREATE TABLE t AS SELECT CAST(-1 AS bigint) AS n; CREATE TABLE codes AS SELECT true AS id")
    contract = write_contract(tmp_path, [rules("n", "int64", minimum=0, references="codes.id")])
    found = report(in_database(contract, "t", database.url, "--ref", "codes=codes"), 1)
    assert failing(found) == {BELOW_ZERO: 1, ("n", "references('codes.id')"): None}


@both_engines
def test_the_types_of_postgres(database, engine, tmp_path):
    database.execute("""
        CREATE TYPE mood AS ENUM ('a', 'b'); CREATE DOMAIN price AS numeric(9,2); CREATE TYPE pair AS (x integer);
        CREATE TABLE t (
            mood mood, id uuid, ip inet, code char(3), price price, total numeric, small smallint, wait interval,
            tags varchar[], pair pair, notes json, until timestamptz, "Amount" money, wide bigint);
        INSERT INTO t VALUES
            ('a', gen_random_uuid(), '10.0.0.1', 'ab', 1.5, 2, 255, '1 hour', '{a}', ROW(1), '{"on": "2026-01-01"}',
             '2026-01-01Z', 1, 1),
            ('b', NULL, '::1', 'abc', 0, 2.5, 256, '1 month', '{a,bb}', ROW(-1), '{"on": "today"}', 'infinity', -1, 1);
    """)
    columns = [
        rules("mood", "string", allowed_values=["a"]),
        rules("id", "string", format="uuid"),
        rules("ip", "string", pattern=r"^10\."),
        rules("code", "string", max_length=2),
        rules("price", "decimal(9,2)", exclusive_minimum=0),
        rules("total", "int64", nullable=False),
        rules("small", "uint8"),
        rules("wait", "duration", maximum="29d"),
        rules("tags", "list", items={"type": "string", "max_length": 1}),
        rules("pair", "struct", fields=[rules("x", "int32", minimum=0)]),
        rules("notes", "struct", fields=[rules("on", "date", minimum="2020-01-01")]),
        rules("until", "timestamp", maximum="2100-01-01T00:00:00Z"),
        rules("amount", "decimal", minimum=0),
        rules("wide", "int32"),
    ]
    found = failing(report(in_database(write_contract(tmp_path, columns), "t", database.url, *engine), 1))
    expected = "mood ip code price total small wait tags[] pair.x notes.on until amount wide"
    assert (sorted(column for column, _ in found), set(found.values())) == (sorted(expected.split()), {1})


@both_engines
def test_nan_is_no_decimal(database, engine, tmp_path):
    database.execute("CREATE TABLE t (a numeric, b numeric(9,2)); INSERT INTO t VALUES (1, 1), ('NaN', 'NaN')")
    contract = write_contract(tmp_path, [rules("a", "decimal"), rules("b", "decimal(9,2)")])
    assert [column for column, _ in failing(report(in_database(contract, "t", database.url, *engine), 1))] == ["a", "b"]


@both_engines
def test_an_interval_in_duckdb_is_a_duration_at_any_depth(engine, tmp_path):
    with duckdb_file(tmp_path / "a.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT INTERVAL 1 MONTH AS wait, [INTERVAL 2 HOUR] AS waits")
    columns = [
        rules("wait", "duration", maximum="29d"),
        rules("waits", "list", items={"type": "duration", "maximum": "1h"}),
    ]
    found = report(in_database(write_contract(tmp_path, columns), "t", f"duckdb:{tmp_path}/a.duckdb", *engine), 1)
    assert [case["failure_case"] for case in found["failure_cases"]] == ["30d", "2h"]


def test_sqlite_is_read_cell_by_cell(tmp_path):
    """The values come after the rows from which the driver would guess their types."""
    remote = sqlite_file(
        tmp_path / "a b?.db",
        """CREATE TABLE t (n integer, day date, paid boolean, price numeric, unused text);
        WITH RECURSIVE numbers(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < 5000)
        INSERT INTO t (n) SELECT i FROM numbers;
        INSERT INTO t VALUES (-1, '2026-01-01', 1, 2, NULL), ('many', 'soon', 2, 0.125, NULL);""",
    )
    columns = [
        *POSITIVE,
        rules("day", "date"),
        rules("paid", "boolean"),
        rules("price", "decimal(9,2)"),
        rules("unused", "date"),
    ]
    found = report(in_database(write_contract(tmp_path, columns), "t", remote), 1)
    assert found["rows"] == 5002
    assert [case["failure_case"] for case in found["failure_cases"]] == ["many", "soon", "2", "0.125", "-1"]


def test_any_driver_streams_by_its_path_or_its_manifest(tmp_path):
    sqlite_file(tmp_path / "a.db", "CREATE TABLE t AS SELECT -1 AS n")
    (tmp_path / "other.toml").write_text(f"[Driver]\nshared = '{SQLITE_DRIVER}'\n")
    arguments = [
        "validate",
        write_contract(tmp_path, POSITIVE),
        "t",
        "--remote",
        f"file:{tmp_path}/a.db",
        "--format",
        "json",
    ]
    for driver in [SQLITE_DRIVER, "other"]:
        assert failing(report(cvc(*arguments, "--driver", driver, ADBC_DRIVER_PATH=str(tmp_path)), 1)) == {
            BELOW_ZERO: 1
        }


def test_no_output_replaces_the_database(tmp_path):
    remote = sqlite_file(tmp_path / "a.db", "CREATE TABLE t AS SELECT 1 AS n")
    before = (tmp_path / "a.db").read_bytes()
    run = in_database(write_contract(tmp_path, POSITIVE), "t", remote, "--output", tmp_path / "a.db")
    assert (run.returncode, (tmp_path / "a.db").read_bytes()) == (2, before)


@both_engines
def test_cvc_cannot_write(database, engine, tmp_path):
    database.execute("CREATE SEQUENCE counter; CREATE VIEW t AS SELECT nextval('counter') AS n")
    refused(in_database(write_contract(tmp_path, POSITIVE), "t", database.url, *engine), "read-only transaction")


@both_engines
def test_every_query_sees_one_snapshot(database, engine, tmp_path):
    """The view holds cvc up in its first scan, while both tables change."""
    database.execute("""
        CREATE TABLE numbers AS SELECT CAST(-1 AS bigint) AS n; CREATE TABLE users AS SELECT CAST(-1 AS bigint) AS id;
        CREATE VIEW held AS SELECT id FROM users WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL;
        SELECT pg_advisory_lock(1)""")
    contract = write_contract(tmp_path, [rules("n", "int64", minimum=0, references="users.id")])
    with ThreadPoolExecutor() as pool:
        run = pool.submit(in_database, contract, "numbers", database.url, "--ref", "users=held", *engine)
        while not run.done() and not database.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall():
            time.sleep(0.05)
        database.execute("UPDATE numbers SET n = -2; UPDATE users SET id = -3")
        database.execute("SELECT pg_advisory_unlock(1)")
    assert [case["failure_case"] for case in report(run.result(), 1)["failure_cases"]] == ["-1"]


def test_a_query_may_outlast_the_timeout_while_the_server_works(database, tmp_path):
    database.execute("CREATE VIEW t AS SELECT CAST(1 AS bigint) AS n FROM pg_sleep(6)")
    report(in_database(write_contract(tmp_path, POSITIVE), "t", database.url, "--read-timeout", 4), 0)


@both_engines
@pytest.mark.parametrize("how", ["dies", "hangs"])
def test_a_server_that_fails_mid_run(database, engine, how, tmp_path):
    database.execute("CREATE TABLE t AS SELECT 'row ' || n AS s FROM generate_series(1, 100000) AS n")
    contract, port = write_contract(tmp_path, [rules("s", "string")]), os.environ["POSTGRES_PORT"]
    with relay_that_fails(port, how, after=b"row 50" if "local" in engine else b"row_total") as relay:
        remote = database.url.replace(f":{port}/", f":{relay}/")
        refused(in_database(contract, "t", remote, "--read-timeout", 3, *engine), f"127.0.0.1:{relay}")


def test_no_password_is_printed(database, tmp_path):
    database.execute("CREATE TABLE t AS SELECT CAST(-1 AS bigint) AS n")
    contract = write_contract(tmp_path, POSITIVE)
    with socket.socket() as unused, socket.create_server(("127.0.0.1", 0)) as silent:
        unused.bind(("127.0.0.1", 0))
        runs = [
            (database.url.replace("cvc@", "cvc:hush@"), 1),
            (database.url + "?password=hush", 1),
            (database.url.replace("cvc@", "nobody:hush@"), 2),
            (database.url.replace("cvc@", "cvc:hush%zz@"), 2),
            (database.url + "?password=hush&bad", 2),
            *((f"postgresql://cvc:hush@127.0.0.1:{each.getsockname()[1]}/shop", 2) for each in (unused, silent)),
        ]
        for remote, code in runs:
            run = in_database(contract, "t", remote, "--read-timeout", 3)
            assert run.returncode == code and "hush" not in run.stdout + run.stderr, run.stdout + run.stderr
