"""A contract from dbt's properties, or from its manifest, gives each table the verdict that `dbt build` gives it."""

import json
import random

import yaml
from support import CVC, report, run

COLUMNS = """
- {name: id, data_type: bigint, data_tests: [unique, not_null]}
- name: size
  data_type: varchar
  data_tests:
    - accepted_values: {arguments: {values: [S, M]}}
    - not_null: {config: {severity: warn}}
- name: level
  data_type: integer
  data_tests:
    - accepted_values: {arguments: {values: [1, 2], quote: false}, config: {error_if: ">1"}}
    - relationships: {arguments: {to: "ref('parents')", field: id}, config: {where: "note = 'first'"}}
- name: parent
  data_tests:
    - relationships: {arguments: {to: "ref('parents')", field: id}}
    - not_null: {config: {where: "size = 'M'"}}
- name: code
  data_tests:
    - unique: {config: {where: "level = 1"}}
- name: note
  data_tests:
    - not_null: {config: {error_if: ">=2"}}
"""
TYPES = {"id": "bigint", "size": "varchar", "level": "integer", "parent": "bigint", "code": "varchar", "note": "text"}
# Each is written over the first rows of a good table. Some break a test, and some only come close.
CHANGES = [
    [],
    [{"id": 1}, {"id": 1}],
    [{"id": None}],
    [{"size": "XL"}],
    [{"size": None}],
    [{"level": 7}, {"level": 7}, {"level": 7}],
    [{"level": 7}, {"level": 8}],
    [{"parent": 9}],
    [{"parent": None, "size": "S"}],
    [{"parent": None, "size": "M"}],
    [{"code": "x", "level": 1}, {"code": "x", "level": 1}],
    [{"code": "x", "level": 1}, {"code": "x", "level": 2}, {"code": None, "level": 1}, {"code": None, "level": 1}],
    [{"note": "first", "level": 1}, {"note": "first", "level": None}],
    [{"note": "first", "level": 2}],
    [{"note": None}],
    [{"note": None}, {"note": None}],
]


def table(changes, chance):
    good = [
        {
            "id": n,
            "size": chance.choice("SM"),
            "level": chance.choice([1, 2]),
            "parent": 1,
            "code": f"c{n}",
            "note": "a",
        }
        for n in range(10)
    ]
    return [row | change for row, change in zip(good, changes + [{}] * len(good), strict=False)]


def test_each_table_gets_the_same_verdict(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: p\nprofile: p\nflags: {send_anonymous_usage_stats: false}\n")
    settings = "{autoinstall_known_extensions: false}"
    profile = f"p: {{target: t, outputs: {{t: {{type: duckdb, path: p.duckdb, settings: {settings}}}}}}}\n"
    (tmp_path / "profiles.yml").write_text(profile)
    models, chance = tmp_path / "models", random.Random(1)
    models.mkdir()
    (models / "parents.sql").write_text("SELECT 1::BIGINT AS id")
    (tmp_path / "parents.jsonl").write_text('{"id": 1}\n')
    names = [f"t{number}" for number in range(len(CHANGES))]
    for name, changes in zip(names, CHANGES, strict=True):
        data = tmp_path / f"{name}.jsonl"
        data.write_text("".join(json.dumps(row) + "\n" for row in table(changes, chance)))
        (models / f"{name}.sql").write_text(f"SELECT * FROM read_json('{data}', columns = {TYPES})")
    properties = {"version": 2, "models": [{"name": name, "columns": yaml.safe_load(COLUMNS)} for name in names]}
    (models / "schema.yml").write_text(yaml.safe_dump(properties))

    run("dbt", "build", "--profiles-dir", ".", cwd=tmp_path, exits=(1,))
    nodes = json.loads((tmp_path / "target/manifest.json").read_text())["nodes"]
    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    assert {result["status"] for result in results} == {"success", "pass", "warn", "fail"}
    failed = {nodes[result["unique_id"]]["attached_node"] for result in results if result["status"] == "fail"}
    assert len(failed) == 9

    for source in ["models/schema.yml", "target/manifest.json"]:
        folder = tmp_path / "contracts" / source
        run(CVC, "import", tmp_path / source, "--out-dir", folder)
        for name in names:
            assert "Not imported" not in (folder / f"{name}.yaml").read_text()
            parents, code = f"parents={tmp_path / 'parents.jsonl'}", int(f"model.p.{name}" in failed)
            checked = report(
                "validate", folder / f"{name}.yaml", tmp_path / f"{name}.jsonl", "--ref", parents, exits=(code,)
            )
            assert all(check["status"] != "not_checked" for check in checked["checks"])
