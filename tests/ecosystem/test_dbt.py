"""dbt-duckdb builds the exported model on good data, and fails on each kind of bad data."""

import json

import yaml
from support import OWN, export, run

CONTRACT = """\
contract_version: 1.1.0
dataset: NAME
description: "Text stays text: {{ 1 / 0 }} {% if"
schema:
  - {name: id, type: int64}
  - {name: status, type: string, allowed_values: [open, NO, '007'], nullable: false}
  - {name: order, type: 'decimal(9,2)', exclusive_minimum: 0, added_in: 1.1.0, default: 1.5}
  - {name: Post Code, type: string, pattern: '^\\d{4}$', forbidden_values: ["it's", '{{ x }}']}
  - {name: parent, type: int64, references: parents.id}
  - {name: weight, type: float64, nullable: false, maximum: 10, tolerance: 1}
  - {name: hint, type: int32, maximum: 0, severity: warning}
semantics: {primary_key: [id]}
unique: [[status, parent]]
quality_checks:
  - {name: light_when_open, expr: "status <> 'open' OR weight < 5"}
"""
GOOD = {
    "id": ["1", "2"],
    "status": ["'open'", "'007'"],
    "order": ["1.5", "NULL"],
    "Post Code": ["'0150'", "NULL"],
    "parent": ["1", "1"],
    "weight": ["1", "11"],
    "hint": ["5", "0"],
}
BAD = {
    "repeated_key": {"id": ["1", "1"]},
    "null_status": {"status": ["'open'", "NULL"]},
    "unknown_status": {"status": ["'open'", "'7'"]},
    "zero_amount": {"order": ["0", "1"]},
    "long_code": {"Post Code": ["'01500'", "NULL"]},
    "orphan": {"parent": ["1", "9"]},
    "past_tolerance": {"status": ["'NO'", "'007'"], "weight": ["11", "11"]},
    "repeated_pair": {"status": ["'007'", "'007'"]},
    "broken_expression": {"weight": ["6", "1"]},
}


def select(columns, values):
    rows = [
        ", ".join(f'CAST({values[c["name"]][row]} AS {c["data_type"]}) AS "{c["name"]}"' for c in columns)
        for row in range(2)
    ]
    return "SELECT " + " UNION ALL SELECT ".join(rows)


def test_good_data_builds_and_bad_data_fails(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: p\nprofile: p\nflags: {send_anonymous_usage_stats: false}\n")
    settings = "{autoinstall_known_extensions: false}"
    profile = f"p: {{target: t, outputs: {{t: {{type: duckdb, path: p.duckdb, settings: {settings}}}}}}}\n"
    (tmp_path / "profiles.yml").write_text(profile)
    models = tmp_path / "models"
    models.mkdir()
    (models / "parents.sql").write_text("SELECT 1::BIGINT AS id")
    (models / "carriers.sql").write_text("SELECT 1::SMALLINT AS id")

    def add(name, properties, values, edit=lambda sql: sql):
        (models / f"{name}.yml").write_text(properties)
        (models / f"{name}.sql").write_text(edit(select(yaml.safe_load(properties)["models"][0]["columns"], values)))

    def properties_of(name):
        (tmp_path / "c.yaml").write_text(CONTRACT.replace("NAME", name))
        return export(tmp_path / "c.yaml", "dbt")

    for name, change in {"good": {}, **BAD}.items():
        add(name, properties_of(name), GOOD | change)
    add("wrong_type", properties_of("wrong_type"), GOOD, lambda sql: sql.replace("AS INTEGER", "AS VARCHAR"))
    add("extra_column", properties_of("extra_column"), GOOD, lambda sql: f"SELECT *, 1 AS more FROM ({sql})")
    every_key = export(OWN / "every-key.yaml", "dbt")
    nulls = {column["name"]: ["NULL"] * 2 for column in yaml.safe_load(every_key)["models"][0]["columns"]}
    add("shipments", every_key, nulls, lambda sql: f"SELECT * FROM ({sql}) LIMIT 0")

    run("dbt", "build", "--profiles-dir", ".", cwd=tmp_path, exits=(1,))
    nodes = json.loads((tmp_path / "target/manifest.json").read_text())["nodes"]
    statuses = {}
    for result in json.loads((tmp_path / "target/run_results.json").read_text())["results"]:
        model = nodes[result["unique_id"]].get("attached_node") or result["unique_id"]
        statuses.setdefault(model.split(".")[-1], set()).add(result["status"])
    assert statuses["good"] == {"success", "pass", "warn"}
    assert statuses["shipments"] == {"success", "pass"}
    failed = {model for model, seen in statuses.items() if seen & {"fail", "error"}}
    assert failed == {*BAD, "wrong_type", "extra_column"}
    good = nodes["model.p.good"]
    assert good["contract"]["enforced"]
    assert good["description"] == "Text stays text: {{ 1 / 0 }} {% if"
    assert good["columns"]["order"]["config"]["meta"]["contract"] == {"added_in": "1.1.0", "default": 1.5}
