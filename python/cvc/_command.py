"""From Python values to a command line, and from the finished process to a report."""

from __future__ import annotations

import json
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cvc import _frames
from cvc._errors import CvcError
from cvc._reports import Report

if TYPE_CHECKING:
    Source = str | os.PathLike[str] | _frames.Frame
    Data = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]

AnyReport = TypeVar("AnyReport", bound=Report)

REPORT_FILE = "report.json"


def find_binary() -> str:
    """The wheel's own binary comes before PATH, since a scheduler may run Python without activating its environment."""
    if named := os.environ.get("CVC_BIN"):
        return named
    wheel_files = [file for wheel in metadata.distributions(name="cvc-cli") for file in wheel.files or []]
    installed = [str(file.locate()) for file in wheel_files if file.name in ("cvc", "cvc.exe")]
    found = next(filter(None, map(shutil.which, [*installed, "cvc"])), None)
    if found is None:
        raise CvcError("cannot find the cvc binary\n help: install the cvc-cli wheel again, or set CVC_BIN to its path")
    return found


def run(subcommand: str, kind: type[AnyReport], arguments: list[object], options: Mapping[str, object]) -> AnyReport:
    with tempfile.TemporaryDirectory(prefix="cvc-") as folder:
        return Command(subcommand, Path(folder)).run(kind, arguments, options)


class Command:
    """One run of a subcommand, with a temporary folder for its dataframes and its report."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.frame_count = 0

    def run(self, kind: type[AnyReport], arguments: list[object], options: Mapping[str, object]) -> AnyReport:
        positional = self.words(arguments)
        flags = [flag for name, value in options.items() for flag in self.flags(name, value)]
        report_file = self.folder / REPORT_FILE
        # With --output, the JSON goes to the file and the text report to standard output.
        command = [find_binary(), self.name, "--color=never", f"--output={report_file}", *flags, "--", *positional]
        try:
            process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        except OSError as cause:
            raise CvcError(f"cannot run {command[0]}: {cause}") from cause
        messages = self.readable(process.stderr)
        if process.returncode not in (0, 1) or not report_file.exists():
            raise CvcError(messages or f"cvc ended with the exit code {process.returncode}, and no report")
        if messages:
            logging.getLogger("cvc").warning(messages)
        folder_in_json = json.dumps(f"{self.folder}{os.sep}", ensure_ascii=False).strip('"')
        fields = json.loads(report_file.read_text(encoding="utf-8").replace(folder_in_json, ""))
        text = self.readable(process.stdout).replace(f"The report is in {REPORT_FILE}", "").strip()
        return kind(ok=process.returncode == 0, json=fields, text=text)

    def readable(self, output: bytes) -> str:
        """Output without the temporary folder's name, which is gone by the time that anyone reads it."""
        return output.decode(errors="replace").replace(f"{self.folder}{os.sep}", "").strip()

    def flags(self, name: str, value: object) -> list[str]:
        if name in ("format", "output"):
            raise TypeError(f"`{name}` is not an option here: the report is returned, and `report.json` has all of it")
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            return [flag] if value else []
        return [f"{flag}={word}" for word in self.words(value)]

    def words(self, value: object) -> list[str]:
        """A value as arguments: several for a list, and NAME=VALUE for each entry of a dict."""
        if value is None:
            return []
        if isinstance(value, _frames.Frame):
            return [self.write_frame(value)]
        if isinstance(value, os.PathLike):
            return [os.fspath(value)]
        if isinstance(value, date):
            return [value.isoformat()]
        if isinstance(value, (str, int, float)):
            return [str(value)]
        if isinstance(value, Mapping):
            return [f"{name}={word}" for name, inner in value.items() for word in self.words(inner)]
        if isinstance(value, (list, tuple)):
            return [word for item in value for word in self.words(item)]
        raise TypeError(
            f"cvc cannot take a {type(value).__name__}: give a path, or a dataframe that has __arrow_c_stream__"
        )

    def write_frame(self, frame: _frames.Frame) -> str:
        self.frame_count += 1
        path = self.folder / f"dataframe-{self.frame_count}.arrow"
        _frames.write(frame, path)
        return str(path)
