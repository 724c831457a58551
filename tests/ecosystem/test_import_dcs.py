"""An imported Data Contract Specification judges rows as datacontract-cli's conversion of it to ODCS does."""

import csv
import json
import os
import random

import jsonschema
import pytest
import yaml
from support import CVC, ROOT, SHARED, needs_shared, report, run

SOURCE = ROOT / "tests/cli/import/sources/shop.datacontract.yaml"


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    """cvc's import, and datacontract-cli's conversion."""
    folder = tmp_path_factory.mktemp("dcs")
    (folder / "ours.yaml").write_text(run(CVC, "import", SOURCE, "--to", "odcs").stdout)
    run(os.environ["DATACONTRACT"], "export", "odcs", SOURCE, "--output", folder / "theirs.yaml")
    return folder / "ours.yaml", folder / "theirs.yaml"


def write_tables(folder, seed, rows=300):
    rng = random.Random(seed)
    columns = {
        "orders": {
            "order_id": lambda: rng.randrange(rows * 5),
            "state": lambda: rng.choice(["open", "paid", "sent", "lost"]),
            "total": lambda: rng.choice(["0", "900", "900.01", "1.234", rng.randrange(400 * (1 + seed))]),
            "email": lambda: rng.choice(["a@example.com", "nobody"]),
            "voucher": lambda: "".join(rng.choices("ABCD", k=rng.randint(1, 5))),
            "placed_at": lambda: "2026-03-01 10:00:00",
            "loaded_at": lambda: "2026-03-01 11:00:00",
        },
        "lines": {"order_id": lambda: rng.randrange(rows // 3), "position": lambda: rng.randint(0, 9)},
    }
    for table, cells in columns.items():
        with (folder / f"{table}.csv").open("w", newline="") as file:
            body = [["" if rng.random() < 0.03 else cell() for cell in cells.values()] for _ in range(rows)]
            csv.writer(file).writerows([list(cells), *body])
    return [f"{table}={folder / table}.csv" for table in columns]


@pytest.mark.parametrize("seed", range(4))
def test_the_same_rows_fail_the_same_rules(contracts, seed, tmp_path):
    data = [*write_tables(tmp_path, seed), "--now", "2026-03-01T11:30:00Z", "--max-cases", "100000"]
    ours, theirs = (report("validate", contract, *data)["failure_cases"] for contract in contracts)

    def comparable(case):
        # Only cvc names a query after its description.
        return (case["file"], case["column"], case["check"], case["index"]) if case["index"] is not None else "table"

    assert list(map(comparable, ours)) == list(map(comparable, theirs))
    assert len({(case["file"], case["column"], case["check"]) for case in ours if case["index"] is not None}) >= 18


def test_both_find_stale_data(contracts, tmp_path):
    data = write_tables(tmp_path, 0)
    for contract in contracts:
        for now, status in [("2026-03-02T11:00:00Z", "passed"), ("2026-03-02T11:00:01Z", "failed")]:
            checks = report("validate", contract, *data, "--now", now)["checks"]
            assert next(check["status"] for check in checks if check["check"] == "freshness") == status


def test_the_descriptions_are_the_same(contracts):
    def described(path):
        document = yaml.safe_load(path.read_text())
        fields = [field for table in document["schema"] for field in [table, *table["properties"]]]
        heading = [document[key] for key in ["id", "name", "version", "status", "description", "servers"]]
        keys = ["name", "description", "businessName", "tags"]
        return heading, [[field.get(key) for key in keys] for field in fields]

    assert described(contracts[0]) == described(contracts[1])


@needs_shared
def test_the_import_is_valid_odcs(contracts):
    schema = json.loads((SHARED / "odcs/schema/odcs-json-schema-v3.2.0.json").read_text())
    jsonschema.Draft201909Validator(schema).validate(yaml.safe_load(contracts[0].read_text()))
