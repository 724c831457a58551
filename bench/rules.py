"""One set of rules for TPC-H lineitem, from which the contract and each peer's schema are made."""

import datetime
from typing import Any

KEY = ["l_orderkey", "l_linenumber"]
# In each row, the first of these is before the second.
ORDERED = ("l_shipdate", "l_receiptdate")

MODES = ["AIR", "REG AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
SQL_TYPES = {"Int64": "BIGINT", "Int32": "INTEGER", "Float64": "DOUBLE", "String": "VARCHAR", "Date": "DATE"}
QUERIES = [
    "SELECT stddev(l_quantity) FROM lineitem",
    "SELECT quantile_cont(l_extendedprice, 0.99) FROM lineitem",
    "SELECT count(DISTINCT l_suppkey) FROM lineitem",
    "SELECT max(mean) FROM (SELECT l_receiptdate, avg(l_quantity) AS mean FROM lineitem GROUP BY l_receiptdate) AS z",
    "SELECT max(lines) FROM (SELECT l_orderkey, count(*) AS lines FROM lineitem GROUP BY l_orderkey) AS z",
]

# Each column's Polars type, and its rules under their contract keys. No column is nullable.
COLUMNS: dict[str, tuple[str, dict[str, Any]]] = {
    "l_orderkey": ("Int64", {"minimum": 1}),
    "l_partkey": ("Int64", {"minimum": 1}),
    "l_suppkey": ("Int64", {"minimum": 1}),
    "l_linenumber": ("Int32", {"minimum": 1, "maximum": 7}),
    "l_quantity": ("Float64", {"minimum": 1, "maximum": 50}),
    "l_extendedprice": ("Float64", {"minimum": 0}),
    "l_discount": ("Float64", {"minimum": 0, "maximum": 0.1}),
    "l_tax": ("Float64", {"minimum": 0, "maximum": 0.08}),
    "l_returnflag": ("String", {"allowed_values": list("ANR")}),
    "l_linestatus": ("String", {"allowed_values": list("FO")}),
    "l_shipdate": ("Date", {"minimum": datetime.date(1992, 1, 1)}),
    "l_commitdate": ("Date", {}),
    "l_receiptdate": ("Date", {}),
    "l_shipinstruct": ("String", {"pattern": "^[A-Z][A-Z ]*[A-Z]$"}),
    "l_shipmode": ("String", {"allowed_values": MODES}),
    "l_comment": ("String", {"max_length": 44}),
}


def lineitem_contract() -> dict[str, Any]:
    return {
        "dataset": "lineitem",
        "schema": [{"name": name, "type": kind, "nullable": False, **rules} for name, (kind, rules) in COLUMNS.items()],
        "semantics": {"primary_key": KEY},
        "quality_checks": [{"name": "in_order", "expr": " < ".join(ORDERED)}],
    }


def split_contract() -> dict[str, Any]:
    """Three rules, whose failing rows are set aside."""
    rules: dict[str, dict[str, Any]] = {
        "l_discount": {"maximum": 0.1},
        "l_extendedprice": {"nullable": False},
        "l_shipmode": {"allowed_values": MODES},
    }
    schema = [{"name": name, "type": kind, **rules.get(name, {})} for name, (kind, _) in COLUMNS.items()]
    return {"dataset": "lineitem", "on_violation": "quarantine", "schema": schema}


def queries_contract() -> dict[str, Any]:
    """Each query fails, so that the count of failures shows that all of them ran."""
    schema = [{"name": name, "type": kind} for name, (kind, _) in COLUMNS.items() if name in " ".join(QUERIES)]
    checks = [{"query": query, "maximum": 0} for query in QUERIES]
    return {"dataset": "lineitem", "schema": schema, "quality_checks": checks}


def orders_contract() -> dict[str, Any]:
    line = [
        {"name": "part", "type": "int64"},
        {"name": "price", "type": "float64", "nullable": False},
        {"name": "discount", "type": "float64", "maximum": 0.1},
        {"name": "mode", "type": "string", "allowed_values": MODES},
    ]
    delivery = [{"name": "day", "type": "date"}, {"name": "note", "type": "string", "nullable": False}]
    schema = [
        {"name": "id", "type": "int64"},
        {"name": "delivery", "type": "struct", "fields": delivery},
        {"name": "lines", "type": "list", "min_items": 1, "items": {"type": "struct", "fields": line}},
    ]
    return {"dataset": "orders", "schema": schema}
