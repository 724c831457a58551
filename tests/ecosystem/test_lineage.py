"""Events meet OpenLineage's JSON Schemas, and are posted as the reference client posts its own."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import jsonschema
import pytest
import referencing
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from support import CONTRACTS, CVC, SHARED, export, needs_shared, run

OLD = "contract_version: 1.0.0\ndataset: t\nowner: shop\nschema:\n  - {name: id, type: int32, nullable: false}\n"
NEW = OLD.replace("1.0.0", "2.0.0") + "  - {name: twice, type: int64, migrate: id * 2}\n"


def check(event, kind):
    """Validates the event and each facet that has a schema, and returns those facets' names."""
    schemas = [json.loads(path.read_text()) for path in (SHARED / "openlineage").glob("*.json")]
    registry = referencing.Registry().with_resources(
        (schema["$id"], referencing.Resource.from_contents(schema)) for schema in schemas
    )

    def validate(value, url):
        formats = jsonschema.Draft202012Validator.FORMAT_CHECKER
        jsonschema.Draft202012Validator({"$ref": url}, registry=registry, format_checker=formats).validate(value)

    assert event["schemaURL"].endswith(kind)
    validate(event, event["schemaURL"])
    validate(event, event["schemaURL"].split("#")[0])
    holders = [event.get("run", {}), event.get("dataset", {}), *event.get("inputs", []), *event.get("outputs", [])]
    facets = [item for holder in holders for key in ("facets", "inputFacets") for item in holder.get(key, {}).items()]
    known = [(name, facet) for name, facet in facets if facet["_schemaURL"].split("#")[0] in registry]
    for _, facet in known:
        validate(facet, facet["_schemaURL"])
    return {name for name, _ in known}


@pytest.fixture
def folder(tmp_path):
    for name, text in {"old.yaml": OLD, "new.yaml": NEW, "good.csv": "id\n1\n", "bad.csv": "id\nx\n"}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def events(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


@needs_shared
def test_a_dataset_event():
    event = json.loads(export(CONTRACTS[0], "openlineage"))
    assert check(event, "DatasetEvent") == {"schema", "version", "ownership"}


@needs_shared
@pytest.mark.parametrize(("data", "code", "last"), [("good.csv", 0, "COMPLETE"), ("bad.csv", 1, "FAIL")])
def test_the_events_of_validate(folder, data, code, last):
    flags = ["--openlineage", "events.jsonl", "--openlineage-parent", f"airflow/daily/{uuid.uuid4()}"]
    run(CVC, "validate", "old.yaml", data, *flags, cwd=folder, exits=(code,))
    start, end = events(folder)
    assert (start["eventType"], end["eventType"]) == ("START", last)
    assert check(start, "RunEvent") == {"parent", "schema", "version", "ownership"}
    assert check(end, "RunEvent") >= {"schema", "version", "dataQualityAssertions", "dataQualityMetrics"}


@needs_shared
def test_the_events_of_migrate(folder):
    flags = ["--out", "out.csv", "--openlineage", "events.jsonl"]
    run(CVC, "migrate", "old.yaml", "new.yaml", "good.csv", *flags, cwd=folder)
    _, end = events(folder)
    assert check(end, "RunEvent") >= {"schema", "version", "columnLineage"}
    twice = end["outputs"][0]["facets"]["columnLineage"]["fields"]["twice"]
    assert [source["field"] for source in twice["inputFields"]] == ["id"]


def test_a_post_is_like_the_reference_client_s(folder, monkeypatch):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Content-Type"], self.headers["Authorization"], body["eventType"]))
            self.send_response(201)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENLINEAGE_URL", url)
        monkeypatch.setenv("OPENLINEAGE_API_KEY", "test-key")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        identity = {"run": Run(str(uuid.uuid4())), "job": Job("n", "j")}
        OpenLineageClient().emit(RunEvent(eventType=RunState.START, eventTime="2026-03-01T00:00:00Z", **identity))
        run(CVC, "validate", "old.yaml", "good.csv", cwd=folder)
        assert len(requests) == 1, "the variable alone sends nothing"
        run(CVC, "validate", "old.yaml", "good.csv", "--openlineage", url, cwd=folder)
        server.shutdown()
    reference, start, end = requests
    assert (start, end) == (reference, (*reference[:3], "COMPLETE"))
