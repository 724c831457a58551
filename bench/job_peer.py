"""Does one job with a hand-written query, and prints its number of failures: job_peer.py TOOL JOB FILE.

The queries only count, and locate nothing. Each tool is imported only when it is asked for, since that is part of its time.
"""

import sys
from pathlib import Path
from typing import Any

from rules import COLUMNS, KEY, MODES, ORDERED, QUERIES, SQL_TYPES

SPLIT_BY = f"l_discount <= 0.1 AND l_extendedprice IS NOT NULL AND l_shipmode IN {tuple(MODES)}"
BREAKS = {
    "minimum": "{} < '{}'",
    "maximum": "{} > '{}'",
    "allowed_values": "{} NOT IN {}",
    "pattern": "NOT regexp_matches({}, '{}')",
    "max_length": "length({}) > {}",
}


def with_duckdb(job: str, file: Path) -> int:
    import duckdb

    def number(sql: str) -> Any:
        return duckdb.execute(sql).fetchall()[0][0]

    types = {name: SQL_TYPES[kind] for name, (kind, _) in COLUMNS.items()}
    is_flat_json = job == "rules" and file.suffix == ".jsonl"
    duckdb.execute(
        f"CREATE VIEW lineitem AS FROM {f'read_json({str(file)!r}, columns={types})' if is_flat_json else repr(str(file))}"
    )
    if job == "queries":
        return sum(number(query) > 0 for query in QUERIES)
    if job == "split":
        number(f"COPY (FROM lineitem WHERE {SPLIT_BY}) TO '{file.parent}/valid.parquet'")
        return int(number(f"COPY (FROM lineitem WHERE NOT ({SPLIT_BY})) TO '{file.parent}/quarantine.parquet'"))
    if job == "nested":
        bad_line = f"line.discount > 0.1 OR line.price IS NULL OR line.mode NOT IN {tuple(MODES)}"
        inside = f"sum(len(list_filter(lines, lambda line: {bad_line})))"
        return int(number(f"SELECT {inside} + count_if(delivery.note IS NULL OR len(lines) = 0) FROM lineitem"))
    broken = [f"{ORDERED[0]} >= {ORDERED[1]}"]
    for name, (_, rules) in COLUMNS.items():
        spelt = {key: tuple(value) if isinstance(value, list) else value for key, value in rules.items()}
        broken += [f"{name} IS NULL", *(BREAKS[key].format(name, value) for key, value in spelt.items())]
    by_row = number(f"SELECT {' + '.join(f'count(*) FILTER ({rule})' for rule in broken)} FROM lineitem")
    copies = f"SELECT count(*) AS copies FROM lineitem GROUP BY {', '.join(KEY)} HAVING copies > 1"
    return int(by_row + number(f"SELECT coalesce(sum(copies), 0) FROM ({copies})"))


def with_polars(job: str, file: Path) -> int:
    import peer
    import polars as pl

    schema: dict[str, Any] = {name: getattr(pl, kind) for name, (kind, _) in COLUMNS.items()}
    if job == "nested":
        line = pl.Struct({"part": pl.Int64, "price": pl.Float64, "discount": pl.Float64, "mode": pl.String})
        schema = {"id": pl.Int64, "delivery": pl.Struct({"day": pl.Date, "note": pl.String}), "lines": pl.List(line)}
    rows = pl.scan_ndjson(file, schema=schema) if file.suffix == ".jsonl" else pl.scan_parquet(file)
    if job == "queries":
        plans = [pl.SQLContext(lineitem=rows).execute(query) for query in QUERIES]
        return sum(answer.item() > 0 for answer in pl.collect_all(plans, engine="streaming"))
    if job == "split":
        holds = pl.sql_expr(SPLIT_BY)
        rows.filter(holds).sink_parquet(file.parent / "valid.parquet", compression="snappy")
        set_aside = rows.filter(~holds).collect(engine="streaming")
        set_aside.write_parquet(file.parent / "quarantine.parquet", compression="snappy")
        return int(set_aside.height)
    if job == "nested":
        field = pl.col("lines").explode().struct.field
        inside = (field("discount") > 0.1) | field("price").is_null() | ~field("mode").is_in(MODES)
        outside = pl.col("delivery").struct.field("note").is_null() | (pl.col("lines").list.len() == 0)
        return int(rows.select(inside.sum() + outside.sum()).collect(engine="streaming").item())
    return peer.with_polars(rows)


if __name__ == "__main__":
    tool, job, file = sys.argv[1:]
    print({"duckdb": with_duckdb, "polars": with_polars}[tool](job, Path(file)))
