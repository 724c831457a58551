"""Running cvc, and reading what it says."""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-any-generics

import json
import os
import subprocess
import sys

import duckdb
import pytest
import yaml

SPARK_URL = f"sc://127.0.0.1:{os.environ['SPARK_PORT']}"
# The environments in which cvc is to find the ADBC drivers.
DRIVERS = {"VIRTUAL_ENV": sys.prefix, "CONDA_PREFIX": os.environ["DUCKDB_ENVIRONMENT"]}
needs_benchmark = pytest.mark.skipif("BENCH_DATA" not in os.environ, reason="CVC_BENCH is not set")


def cvc(*arguments, binary="CVC", **variables):
    """Runs cvc with no variables but these, and so with no credentials of the machine's."""
    return subprocess.run(
        [os.environ[binary], *map(str, arguments)],
        env={"HOME": "/nonexistent", **variables},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )


def on_spark(contract, source, *arguments, remote=SPARK_URL):
    engine = ["--engine", "spark", "--remote", remote, "--format", "json"]
    return cvc("validate", contract, source, *engine, *arguments, binary="CVC_FULL")


def in_database(contract, table, remote, *arguments):
    return cvc("validate", contract, table, "--remote", remote, "--format", "json", *arguments, **DRIVERS)


def duckdb_file(path):
    """A connection that writes a file which the driver, an older DuckDB than Python's, can read."""
    return duckdb.connect(
        path, config={"storage_compatibility_version": "v1.4.0", "autoinstall_known_extensions": False}
    )


def refused(run, words):
    assert (run.returncode, run.stdout) == (2, ""), run.stdout + run.stderr
    assert words in " ".join(run.stderr.split())


def report(run, code):
    assert run.returncode == code, run.stdout + run.stderr
    return json.loads(run.stdout)


def write_contract(folder, columns, **top):
    path = folder / "contract.yaml"
    path.write_text(yaml.safe_dump({"contract_version": "1.0.0", "dataset": "t", "schema": columns, **top}))
    return path


def export(contract, target, dialect, *arguments):
    run = cvc("export", contract, "--to", target, "--dialect", dialect, *arguments)
    assert run.returncode == 0, run.stderr
    return run.stdout


def counts(report):
    """The rows that the exported query should give."""
    return [
        (check["column"], check["check"], None if check["status"] == "not_checked" else check["failures"])
        for check in report["checks"]
        if check["status"] != "documented"
    ]
