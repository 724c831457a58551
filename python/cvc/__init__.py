"""Data contracts from Python. Each function runs the `cvc` binary of the same wheel, and returns its report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cvc._command import run
from cvc._errors import CheckFailed, CvcError
from cvc._reports import Check, DiffReport, FailureCase, Report, ValidationReport

if TYPE_CHECKING:
    from os import PathLike

    from cvc._command import Data

__all__ = [
    "Check",
    "CheckFailed",
    "CvcError",
    "DiffReport",
    "FailureCase",
    "Report",
    "ValidationReport",
    "diff",
    "validate",
]


def validate(contract: str | PathLike[str], data: Data | None = None, **options: object) -> ValidationReport:
    """Checks data against a contract, as `cvc validate` does.

    `data` is a path, a URL, anything with `__arrow_c_stream__` (pandas, Polars, pyarrow, DuckDB), a list of those, or
    a dict of them by table. `options` are the command's flags: `fail_on="warning"`, `coerce=True`,
    `ref={"customers": frame}`, `where="day = '2026-03-01'"`.

    Bad data does not raise: see `raise_for_failure`. `CvcError` means that cvc could not check.
    """
    # With no argument, cvc would check the contract's server in place of the caller's data.
    if isinstance(data, (list, tuple, dict)) and not data:
        raise CvcError("no data was given: the list or dict is empty")
    return run("validate", ValidationReport, [contract, data], options)


def diff(old: str | PathLike[str], new: str | PathLike[str], **options: object) -> DiffReport:
    """Classifies the changes between two versions of a contract, as `cvc diff` does.

    `options` are the command's flags: `compat="backward"`, `data=frame`.
    """
    return run("diff", DiffReport, [old, new], options)
