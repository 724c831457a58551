"""Reads a folder of Parquet files from other writers: parquet_corpus.py CVC FOLDER.

Each must give the row count in the folder's rows.tsv, or be refused by name with exit code 2.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet

MOST_REFUSED = 5


def rows_read(cvc: str, file: Path, contract: Path) -> int | None:
    columns = [{"name": name, "type": "any"} for name in pyarrow.parquet.read_schema(file).names]
    contract.write_text(json.dumps({"dataset": "corpus", "schema": columns}))
    command = [cvc, "validate", str(contract), str(file), "--format", "json"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if run.returncode == 2 and file.name in run.stderr:
        print(run.stderr.strip())
        return None
    if run.returncode != 0:
        sys.exit(f"{file.name}: exit {run.returncode}: {run.stdout}{run.stderr}")
    return int(json.loads(run.stdout)["rows"])


def main() -> None:
    cvc, folder = sys.argv[1], Path(sys.argv[2])
    with (folder / "rows.tsv").open() as table, tempfile.TemporaryDirectory() as scratch:
        expected = {row["file"]: int(row["rows"]) for row in csv.DictReader(table, delimiter="\t")}
        found = {name: rows_read(cvc, folder / name, Path(scratch, "contract.yaml")) for name in expected}
    refused = [name for name, rows in found.items() if rows is None]
    miscounted = {name: rows for name, rows in found.items() if rows not in (None, expected[name])}
    print(f"{len(found) - len(refused)} of {len(found)} files read")
    if miscounted or len(refused) > MOST_REFUSED or not found:
        sys.exit(f"miscounted: {miscounted}; refused: {refused}")


if __name__ == "__main__":
    main()
