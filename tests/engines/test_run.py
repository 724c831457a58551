"""`cvc run` over datasets that are in different places."""

import yaml
from support import DRIVERS, cvc, duckdb_file, report

CONFIG = """
[[datasets]]
contract = "people.yaml"
remote = "duckdb:shop.duckdb"
data = "crm.people"

[[datasets]]
contract = "orders.yaml"
remote = "duckdb:shop.duckdb"
data = "orders"

[[datasets]]
contract = "refunds.yaml"
data = "refunds.csv"

[[datasets]]
contract = "notes.yaml"
remote = "duckdb:shop.duckdb"
data = "notes"
"""


def test_references_reach_from_table_to_table_and_between_tables_and_files(tmp_path):
    with duckdb_file(tmp_path / "shop.duckdb") as connection:
        connection.execute("CREATE SCHEMA crm; CREATE TABLE crm.people AS FROM (VALUES (1), (2)) t(id)")
        connection.execute("CREATE TABLE orders AS FROM (VALUES (1), (9)) t(id)")
        connection.execute("CREATE TABLE notes AS FROM (VALUES (1), (2), (3), (4), (7)) t(id)")
    (tmp_path / "refunds.csv").write_text("id\n1\n7\n8\n")
    for name, target in [("people", None), ("orders", "people.id"), ("refunds", "orders.id"), ("notes", "refunds.id")]:
        column = {"name": "id", "type": "int64"} | ({"references": target} if target else {})
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump({"dataset": name, "schema": [column]}))
    (tmp_path / "cvc.toml").write_text(CONFIG)

    result = report(cvc("run", "--config", tmp_path / "cvc.toml", "--format", "json", **DRIVERS), 1)
    found = {
        dataset["name"]: [case["failure_case"] for case in dataset["failure_cases"]] for dataset in result["datasets"]
    }
    assert found == {"people": [], "orders": ["9"], "refunds": ["7", "8"], "notes": ["2", "3", "4"]}
