"""The benchmark's inputs. Each is made once, when it is first needed."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import duckdb
from rules import COLUMNS, SQL_TYPES, lineitem_contract, orders_contract, queries_contract, split_contract


def lineitem(folder: Path) -> str:
    """A query for the table, in the declared types."""
    generated = folder / "tpch-1" / "lineitem.parquet"
    if not generated.exists():
        command = [str(Path(sys.executable).parent / "tpchgen-cli"), "parquet", "--tables", "lineitem"]
        subprocess.run([*command, "--scale-factor", "1", "--output-dir", str(generated.parent)], check=True)
    columns = ", ".join(f"{name}::{SQL_TYPES[kind]} AS {name}" for name, (kind, _) in COLUMNS.items())
    return f"SELECT {columns} FROM '{generated}'"


def faulty(folder: Path) -> str:
    """Shuffled, with about one row in a thousand given a bad value, a null or another row's key."""
    return f"""
        SELECT * EXCLUDE (draw) REPLACE (
            if(draw = 0, 0.5, l_discount) AS l_discount, if(draw = 1, 'PIGEON', l_shipmode) AS l_shipmode,
            if(draw = 2, NULL, l_extendedprice) AS l_extendedprice, if(draw = 3, 2, l_linenumber) AS l_linenumber)
        FROM (SELECT *, hash(l_orderkey, l_linenumber) % 4000 AS draw FROM ({lineitem(folder)}))
        ORDER BY hash(l_comment, l_orderkey, l_linenumber)"""


def all_failing(folder: Path) -> str:
    changes = "-l_quantity AS l_quantity, l_tax + 1 AS l_tax, lower(l_shipmode) AS l_shipmode"
    return f"SELECT * REPLACE ({changes}) FROM ({lineitem(folder)})"


def orders(folder: Path) -> str:
    """A row for each of 500,000 orders, with its lines in a list."""
    line = "{part: l_partkey, price: l_extendedprice, discount: l_discount, mode: l_shipmode}"
    return f"""
        SELECT l_orderkey AS id, {{day: max(l_receiptdate), note: max(l_comment)}} AS delivery, list({line}) AS lines
        FROM ({faulty(folder)}) WHERE l_orderkey <= 2000000 GROUP BY id"""


@dataclass
class Input:
    name: str
    label: str
    query: Callable[[Path], str]
    options: str = "FORMAT parquet"
    contract: dict[str, Any] = field(default_factory=lineitem_contract)
    job: str = "rules"
    """What job_peer.py does with it."""

    def prepare(self, folder: Path) -> tuple[Path, Path]:
        """The paths of its contract and its data."""
        contract, data, unfinished = folder / f"{self.name}.{self.job}.yaml", folder / self.name, folder / "unfinished"
        contract.write_text(json.dumps(self.contract, default=str))
        if not data.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            with duckdb.connect(config={"temp_directory": str(folder / "spill")}) as database:
                database.execute("SET enable_progress_bar = false; SET partitioned_write_max_open_files = 10")
                database.execute(f"COPY ({self.query(folder)}) TO '{unfinished}' ({self.options})")
            unfinished.rename(data)
        return contract, data


def wide(columns: int) -> Input:
    values = ", ".join(f"(range * {2 * n + 1} % 100003)::BIGINT AS c{n}" for n in range(columns))
    schema = [{"name": f"c{n}", "type": "int64", "nullable": False, "minimum": 0} for n in range(columns)]
    return Input(
        f"wide-{columns}.parquet",
        f"{columns:,} columns of 50,000 rows",
        lambda _: f"SELECT {values} FROM range(50000)",
        "FORMAT parquet, ROW_GROUP_SIZE 10240",
        {"dataset": "wide", "schema": schema},
    )


def small_files(files: int) -> Input:
    def query(folder: Path) -> str:
        return f"SELECT *, (row_number() OVER () - 1) // 1000 AS part FROM ({lineitem(folder)} LIMIT {files * 1000})"

    return Input(f"files-{files}", f"{files:,} files of 1,000 rows", query, "FORMAT parquet, PARTITION_BY part")


def uuids(millions: int) -> Input:
    return Input(
        f"uuids-{millions}.parquet",
        f"{millions} million unique UUID strings",
        lambda _: f"SELECT md5(range::VARCHAR)::UUID::VARCHAR AS id FROM range({millions}000000)",
        contract={"dataset": "ids", "schema": [{"name": "id", "type": "string", "nullable": False, "unique": True}]},
    )


def tenfold(original: Input) -> Input:
    """Ten copies of an input's rows. Each copy has orders of its own, so keys and groups grow too."""

    def query(folder: Path) -> str:
        key, (_, data) = "id" if original.job == "nested" else "l_orderkey", original.prepare(folder)
        copies = (f"SELECT * REPLACE ({key} + {copy} * 10000000 AS {key}) FROM '{data}'" for copy in range(10))
        return " UNION ALL ".join(copies)

    return replace(original, name=f"tenfold-{original.name}", query=query)


COMPARED = [
    Input("clean.parquet", "Parquet, no failures", lineitem),
    Input("faulty.parquet", "Parquet, shuffled, with failures", faulty),
    Input("clean.csv", "CSV, no failures", lineitem, "FORMAT csv"),
    Input("tiny.parquet", "Parquet, 1,000 rows", lambda folder: f"{lineitem(folder)} LIMIT 1000"),
]

FAULTY = COMPARED[1]

JOBS = [
    Input(
        "faulty.jsonl", "JSON Lines, 2 million rows", lambda folder: f"{faulty(folder)} LIMIT 2000000", "FORMAT json"
    ),
    Input("zstd.parquet", "Parquet under zstd", FAULTY.query, "FORMAT parquet, COMPRESSION zstd"),
    Input("orders.jsonl", "Nested JSON Lines", orders, "FORMAT json", orders_contract(), "nested"),
    Input("orders.parquet", "Nested Parquet", orders, contract=orders_contract(), job="nested"),
    Input(FAULTY.name, "Quarantine, into two Parquet files", FAULTY.query, contract=split_contract(), job="split"),
    Input(FAULTY.name, "Five queries", FAULTY.query, contract=queries_contract(), job="queries"),
]

PROFILED = Input(FAULTY.name, "Shuffled, with `--profile-out`", FAULTY.query, job="profile")

LARGE = [FAULTY, PROFILED, COMPARED[2], *JOBS]

TENFOLD = [tenfold(each) for each in LARGE]

SHAPES = [
    Input("failing.parquet", "Every row fails three rules", all_failing),
    Input("one-group.parquet", "One row group", COMPARED[0].query, "FORMAT parquet, ROW_GROUP_SIZE 10000000"),
    wide(200),
    wide(2000),
    small_files(200),
    small_files(2000),
    uuids(2),
    uuids(20),
]
