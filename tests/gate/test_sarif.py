"""Each command's SARIF against the standard's JSON Schema."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
CVC = Path(os.environ["CVC"]).resolve()
SCHEMA = Path(os.environ.get("SARIF_SCHEMA", ""))

pytestmark = pytest.mark.skipif(not SCHEMA.is_file(), reason="SARIF's schema is fetched with npm, which is absent")


@pytest.mark.parametrize(
    "command",
    [
        "validate contracts/orders-1.0.0.yaml fixtures/orders-faulty.csv",
        "validate contracts/payments.yaml fixtures/payments.csv",
        "diff contracts/orders-2.0.0.yaml contracts/orders-1.0.0.yaml",
        "lint --publish contracts/stock.yaml absent.yaml",
        "history contracts/orders-1.0.0.yaml contracts/orders-1.1.0.yaml contracts/orders-2.0.0.yaml",
        "migrate contracts/orders-1.0.0.yaml contracts/orders-2.0.0.yaml fixtures/orders.csv --out {scratch}/out.csv",
        "explain",
    ],
)
def test_sarif_meets_its_schema(command, tmp_path):
    words = [word.format(scratch=tmp_path) for word in command.split()]
    run = subprocess.run([CVC, *words, "--format", "sarif"], cwd=ROOT, capture_output=True, text=True, check=False)
    assert run.stdout, run.stderr
    log = json.loads(run.stdout)
    assert log["runs"][0]["results"]
    jsonschema.Draft7Validator(json.loads(SCHEMA.read_text(encoding="utf-8-sig"))).validate(log)
