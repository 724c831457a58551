"""ODCS documents in, and ODCS exports under the standard's JSON Schema and datacontract-cli."""

import json
import os

import jsonschema
import pytest
import yaml
from support import CONTRACTS, CVC, ROOT, SHARED, export, needs_shared, report, run

EXAMPLES = sorted((SHARED / "odcs/examples").glob("*.yaml"))
SHIPPED = sorted((ROOT / "contracts").rglob("*.yaml"))


def name(path):
    return path.name


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_an_example_of_the_standard_equals_itself(example):
    assert report("diff", example, example, exits=(0,))["bump"] == "NONE"


@pytest.mark.parametrize("source", CONTRACTS + SHIPPED + EXAMPLES, ids=name)
def test_the_export_says_the_same_as_its_source(source, tmp_path):
    (tmp_path / "out.yaml").write_text(export(source, "odcs"))
    changes = report("diff", source, tmp_path / "out.yaml", exits=(0,))["changes"]
    assert [change["rule"] for change in changes] == ["equivalent-rewrite"]


@needs_shared
@pytest.mark.parametrize("source", CONTRACTS + SHIPPED + EXAMPLES, ids=name)
def test_the_export_meets_the_json_schema(source):
    schema = json.loads((SHARED / "odcs/schema/odcs-json-schema-v3.2.0.json").read_text())
    jsonschema.Draft201909Validator(schema).validate(yaml.safe_load(export(source, "odcs")))


@pytest.mark.parametrize("source", CONTRACTS + [path for path in EXAMPLES if path.name.startswith("full")], ids=name)
def test_the_export_passes_datacontract_lint(source, tmp_path):
    # Without inlining, it follows none of the document's links.
    lint = [os.environ["DATACONTRACT"], "lint", "--no-inline-references", tmp_path / "out.yaml"]
    text = export(source, "odcs")
    (tmp_path / "out.yaml").write_text(text)
    run(*lint)
    if source == CONTRACTS[0]:
        (tmp_path / "out.yaml").write_text(text.replace("logicalType: string", "logicalType: strung"))
        run(*lint, exits=(1,))
        run(CVC, "lint", tmp_path / "out.yaml", exits=(1,))
