"""What the ecosystem tests share."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
CVC = str(Path(os.environ["CVC"]).resolve())
SHARED = Path(os.environ.get("SHARED", ROOT.parent / "shared")).resolve() / "data"
OWN = ROOT / "tests/cli/ecosystem/contracts"
CONTRACTS = sorted(OWN.glob("*.yaml"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared schemas and examples are absent")


def run(*command: object, cwd: Path | None = None, exits: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    words = [str(part) for part in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode in exits, done.stdout + done.stderr
    return done


def export(contract: Path, target: str, *more: str) -> str:
    return run(CVC, "export", contract, "--to", target, *more).stdout


def report(*arguments: object, exits: tuple[int, ...] = (0, 1)) -> Any:
    return json.loads(run(CVC, *arguments, "--format", "json", exits=exits).stdout)
