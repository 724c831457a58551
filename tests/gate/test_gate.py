"""The gate as its users meet it: through pre-commit, through the action, and through other tools' parsers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml
from junitparser import JUnitXml
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
CVC = str(Path(os.environ["CVC"]).resolve())
ORDERS = """\
contract_version: "1.0.0"  # the gate keeps this honest
dataset: orders
schema:
  - {name: id, type: integer, unique: true, nullable: false}
"""
PRICE = "  - {name: price, type: float}\n"


class Repository:
    def __init__(self, path, env):
        self.path, self.env = path, env

    def run(self, *command, exits=0, **env):
        done = subprocess.run(
            command,
            cwd=self.path,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == exits, done.stdout
        return done.stdout

    def write(self, name, text):
        (self.path / name).write_text(text, encoding="utf-8")

    def commit(self, exits=0):
        self.run("git", "add", "-A")
        return self.run("git", "commit", "-m", "change", exits=exits)

    def use(self, hooks, hook, stage="pre-commit"):
        rev = hooks.run("git", "rev-parse", "HEAD").strip()
        config = {"repos": [{"repo": str(hooks.path), "rev": rev, "hooks": [hook]}]}
        self.write(".pre-commit-config.yaml", yaml.safe_dump(config))
        self.run("pre-commit", "install", "--hook-type", stage)


def new_repository(path):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT", "PRE_COMMIT"))}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "PRE_COMMIT_HOME": str(path / "cache"), "CVC_BIN": CVC}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    repository = Repository(path / "repository", env)
    repository.path.mkdir()
    repository.run("git", "init", "-b", "main")
    return repository


@pytest.fixture
def repo(tmp_path):
    repository = new_repository(tmp_path)
    repository.write("orders.yaml", ORDERS + PRICE)
    return repository


@pytest.fixture(scope="session")
def hooks(tmp_path_factory):
    """This checkout as a repository that pre-commit can clone, uncommitted changes included."""
    repository = new_repository(tmp_path_factory.mktemp("hooks"))
    for name in ("hooks", "src"):
        shutil.copytree(ROOT / name, repository.path / name)
    for name in (".pre-commit-hooks.yaml", "Cargo.toml", "Cargo.lock", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, repository.path)
    repository.commit()
    return repository


def test_with_only_cargo_a_breaking_commit_is_blocked_and_then_fixed(repo, hooks):
    del repo.env["CVC_BIN"]
    folders = repo.env["PATH"].split(os.pathsep)
    repo.env["PATH"] = os.pathsep.join(folder for folder in folders if not shutil.which("cvc", path=folder))
    if not shutil.which("cargo", path=repo.env["PATH"]):
        pytest.skip("cvc is installed beside cargo, so the hook would not build its own")
    repo.env["RUSTFLAGS"] = "-D warnings"  # No other step builds without any feature.
    repo.use(hooks, {"id": "cvc-check"})
    repo.commit()
    [built] = Path(repo.env["PRE_COMMIT_HOME"]).glob("*/target/hooks/contracts/bin/cvc")
    assert "`data` feature" in repo.run(built, "validate", "orders.yaml", "orders.csv", exits=2)

    repo.write("orders.yaml", ORDERS)
    assert "2.0.0" in repo.commit(exits=1)
    repo.run(built, "check", "--fix")
    repo.commit()
    assert repo.run("git", "show", "HEAD:orders.yaml") == ORDERS.replace("1.0.0", "2.0.0")


def test_the_hook_fixes_and_judges_only_what_is_committed(repo, hooks):
    repo.use(hooks, {"id": "cvc-check", "args": ["--fix"]})
    repo.commit()
    repo.write("orders.yaml", ORDERS)
    repo.write("untracked.yaml", "contract_version: [")
    repo.run("git", "commit", "--allow-empty", "-m", "nothing is staged")
    assert "set the version from 1.0.0 to 2.0.0" in repo.run("git", "commit", "-am", "break", exits=1)
    repo.run("git", "commit", "-am", "break")


def test_the_hook_sees_unstaged_edits_and_a_range_when_run_by_hand(repo, hooks):
    repo.use(hooks, {"id": "cvc-check"})
    repo.commit()
    repo.write("orders.yaml", ORDERS)
    assert "MAJOR" in repo.run("pre-commit", "run", "--all-files", exits=1)
    repo.run("git", "commit", "--no-verify", "-am", "break")
    assert "MAJOR" in repo.run("pre-commit", "run", "--from-ref", "HEAD~1", "--to-ref", "HEAD", exits=1)


def test_a_commit_that_only_deletes_a_contract_is_blocked(repo, hooks):
    repo.use(hooks, {"id": "cvc-check"})
    repo.commit()
    repo.run("git", "rm", "orders.yaml")
    assert "removed-without-deprecation" in repo.commit(exits=1)


def test_the_hook_works_in_a_linked_worktree(repo, hooks):
    repo.use(hooks, {"id": "cvc-check"})
    repo.commit()
    repo.run("git", "worktree", "add", "../linked")
    linked = Repository(repo.path.parent / "linked", repo.env)
    linked.write("orders.yaml", ORDERS)
    assert "MAJOR" in linked.commit(exits=1)
    linked.write("orders.yaml", ORDERS.replace("1.0.0", "2.0.0"))
    linked.commit()


def with_remote(repo, hooks, args=()):
    """Installs only the pre-push hook, and pushes the first commit through it."""
    repo.run("git", "init", "--bare", "../remote.git")
    repo.run("git", "remote", "add", "origin", "../remote.git")
    repo.use(hooks, {"id": "cvc-check", "args": list(args)}, "pre-push")
    repo.commit()
    repo.run("git", "push", "origin", "main")


@pytest.mark.parametrize("args", [[], ["--fix"], ["--staged"]])
def test_a_push_is_judged_by_its_commit_and_not_by_what_is_checked_out(repo, hooks, args):
    with_remote(repo, hooks, args)
    repo.run("git", "switch", "-c", "breaking")
    repo.write("orders.yaml", ORDERS)
    repo.commit()
    repo.run("git", "switch", "main")
    assert "MAJOR" in repo.run("git", "push", "origin", "breaking", exits=1)

    repo.run("git", "commit", "--allow-empty", "-m", "harmless")
    repo.write("orders.yaml", ORDERS)
    repo.run("git", "add", "orders.yaml")
    repo.run("git", "push", "origin", "main")
    repo.commit()
    assert "MAJOR" in repo.run("git", "push", "origin", "main", exits=1)


def test_with_a_base_the_pushes_of_a_branch_share_one_bump(repo, hooks):
    repo.write("cvc.toml", 'base = "origin/main"\n')
    with_remote(repo, hooks)
    repo.run("git", "switch", "-c", "work")
    for column in ("a", "b"):
        repo.write("orders.yaml", ORDERS.replace("1.0.0", "2.0.0") + PRICE.replace("price", column))
        repo.commit()
        repo.run("git", "push", "origin", "work")
    repo.run("git", "switch", "main")
    repo.write("orders.yaml", ORDERS)
    repo.commit()
    assert "MAJOR" in repo.run("git", "push", "origin", "main", exits=1)


def test_a_clean_merge_is_not_judged_again(repo, hooks):
    repo.use(hooks, {"id": "cvc-check", "args": ["--fail-on", "major"]}, "pre-merge-commit")
    repo.commit()
    repo.run("git", "branch", "work")
    repo.write("orders.yaml", ORDERS.replace("1.0.0", "2.0.0"))
    repo.commit()
    repo.run("git", "switch", "work")
    repo.write("notes.txt", "work")
    repo.commit()
    assert "Passed" in repo.run("git", "merge", "--no-edit", "main")


def test_a_merge_that_joins_two_changes_under_one_version_is_blocked(repo, hooks):
    repo.use(hooks, {"id": "cvc-check"}, "pre-merge-commit")
    repo.commit()
    repo.run("git", "branch", "work")
    raised = ORDERS.replace("1.0.0", "1.1.0")
    repo.write("orders.yaml", raised + PRICE + PRICE.replace("price", "tax"))
    repo.commit()
    repo.run("git", "switch", "work")
    repo.write("orders.yaml", raised.replace("schema:\n", "schema:\n" + PRICE.replace("price", "tip")) + PRICE)
    repo.commit()
    assert "version-too-low" in repo.run("git", "merge", "--no-edit", "main", exits=1)


def test_each_data_file_is_validated_on_its_own(repo, hooks):
    repo.use(hooks, {"id": "cvc-validate", "args": ["orders.yaml"]})
    repo.write("monday.csv", "id,price\n1,2.5\n")
    repo.write("tuesday.csv", "id,price\n1,3.5\n")
    repo.commit()
    repo.write("wednesday.csv", "id,price\n1,3.5\n1,4.5\n")
    assert "wednesday.csv:3" in repo.commit(exits=1)


def run_action(repo, given, exits, **github):
    """Runs the action's scripts as the runner would, and returns the log and the job summary."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    temp = repo.path.parent
    context = {f"inputs.{name}": given.get(name, spec["default"]) for name, spec in action["inputs"].items()}
    context |= {"github.event.repository.default_branch": "main", "github.event.before": github.pop("before", "")}
    context |= {"github.event.merge_group.base_sha": "", "runner.temp": str(temp)}
    context["inputs.data == '' && 'contracts' || 'data'"] = "data" if given.get("data") else "contracts"
    runner = {"GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(temp), "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
    runner |= {"GITHUB_OUTPUT": str(temp / "output"), "GITHUB_STEP_SUMMARY": str(temp / "summary")}
    (temp / "summary").write_text("")
    for step in (step for step in action["runs"]["steps"] if "run" in step):
        (temp / "output").write_text("")
        env = step["env"]
        for expression, value in context.items():
            env = {name: text.replace("${{ " + expression + " }}", value) for name, text in env.items()}
        assert "${{" not in step["run"] + "".join(env.values())
        wanted = exits if step["id"] == "cvc" else 0
        log = repo.run("bash", "-eo", "pipefail", "-c", step["run"], exits=wanted, **runner, **github, **env)
        for line in (temp / "output").read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value
    summary = (temp / "summary").read_text()
    assert Path(context["steps.cvc.outputs.report"]).read_text() == summary
    return log, summary


def test_the_action_finds_the_base_of_each_event(repo):
    repo.commit()
    first = repo.run("git", "rev-parse", "HEAD").strip()
    repo.run("git", "update-ref", "refs/remotes/origin/main", first)
    repo.write("orders.yaml", ORDERS)
    repo.commit()
    for event in (
        {"GITHUB_BASE_REF": "main"},
        {"GITHUB_REF": "refs/heads/main", "before": first},
        {"GITHUB_REF": "refs/heads/work", "before": "0" * 40},
    ):
        log, summary = run_action(repo, {}, 1, **event)
        assert "::error file=orders.yaml,line=1," in log
        assert "needs `2.0.0`" in summary
    run_action(repo, {"base": "HEAD", "paths": "orders.yaml", "args": "--fail-on major"}, 0)
    log, summary = run_action(repo, {"base": "$(exit 0)"}, 2)
    assert "unknown git ref `$(exit 0)`" in log
    assert "could not check" in summary


def test_the_action_writes_sarif_beside_its_annotations(repo):
    repo.commit()
    repo.write("orders.yaml", ORDERS)
    log, summary = run_action(repo, {"base": "HEAD", "args": "-o cvc.sarif"}, 1)
    assert "::error file=orders.yaml,line=1," in log
    assert "needs `2.0.0`" in summary
    [run] = json.loads((repo.path / "cvc.sarif").read_text())["runs"]
    assert "version-too-low" in [result["ruleId"] for result in run["results"]]


def test_the_action_takes_the_configured_base_where_the_event_has_none(repo):
    repo.write("cvc.toml", 'base = "origin/develop"\n')
    repo.commit()
    repo.run("git", "update-ref", "refs/remotes/origin/develop", "HEAD")
    repo.write("orders.yaml", ORDERS)
    repo.commit()
    repo.run("git", "update-ref", "refs/remotes/origin/main", "HEAD")
    assert "against origin/develop" in run_action(repo, {}, 1, GITHUB_REF="refs/heads/work")[0]
    run_action(repo, {}, 0, GITHUB_BASE_REF="main")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_actions_steps_pass_actionlint(repo):
    """actionlint reads only an action's metadata, so the steps are put into a workflow."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    outputs = {name: output["value"] for name, output in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    repo.write("steps.yml", yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}))
    repo.run("actionlint", "steps.yml")


def test_the_action_validates_data(repo):
    repo.write("one day.csv", "id,price\nx,2.5\n")
    log, summary = run_action(repo, {"contract": "orders.yaml", "data": "one day.csv\n"}, 1)
    assert "::error file=orders.yaml,line=4," in log
    assert "one day.csv:2" in summary


MARKUP = [
    "<img src=x> &amp;",
    "[a](https://example.com) ![b](c)",
    "**a** _b_ ~~c~~ `d` ``e",
    "a|b \\| c\\",
    "www.example.com @all a@example.com",
]


def test_values_survive_a_markdown_and_a_junit_parser(repo):
    names = [f"c{number}" for number in range(len(MARKUP))]
    repo.write("c.yaml", json.dumps({"dataset": "t", "schema": [{"name": name, "type": "int8"} for name in names]}))
    repo.write("d.csv", ",".join(names) + "\n" + ",".join(MARKUP) + "\n")
    for report in ("r.md", "r.xml"):
        repo.run(CVC, "validate", "c.yaml", "d.csv", "--output", report, exits=1)

    blocks = MarkdownIt("gfm-like").parse((repo.path / "r.md").read_text())
    inline = [token for block in blocks for token in block.children or []]
    assert not [token for token in inline if token.type in ("link_open", "image", "em_open", "s_open")]
    assert {token.content for token in inline if token.type == "html_inline"} <= {"<code>", "</code>", "<!---->"}
    text = "".join(token.content for token in inline if token.type != "html_inline")
    cases = [case for suite in JUnitXml.fromfile(str(repo.path / "r.xml")) for case in suite]
    messages = " ".join(result.message for case in cases for result in case.result)
    for value in MARKUP:
        assert value in text
        assert value in messages


def test_the_schema_agrees_with_the_loader(repo):
    schema = json.loads(repo.run(CVC, "schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    examples = [json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)) for path in contracts()]
    native = [example for example in examples if "apiVersion" not in example]
    assert native
    for example in native:
        validator.validate(example)
    column = {"name": "a", "type": "string"}
    for top, keys, valid in (
        ({"x-team": 1}, {"x-note": []}, True),
        ({"owner": "billing", "sla": {"freshness": "1d"}}, {"enum": ["a"], "required": True}, True),
        ({"strcit": True}, {}, False),
        ({}, {"minimun": 1}, False),
        ({"sla": {"row_count": {"least": 1}}}, {}, False),
        ({}, {"nullable": "maybe"}, False),
    ):
        contract = {"dataset": "t", "schema": [column | keys]} | top
        repo.write("c.yaml", json.dumps(contract))
        repo.run(CVC, "lint", "c.yaml", exits=0 if valid else 1)
        assert validator.is_valid(contract) == valid, contract


def contracts():
    return sorted((ROOT / "contracts").rglob("*.yaml"))
