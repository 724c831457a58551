"""Typed views of cvc's JSON reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

from cvc._errors import CheckFailed


class _CheckDetails(TypedDict, total=False):
    reason: str
    measure: str
    expected: str
    description: str
    common_values: list[dict[str, Any]]
    distinct_values: int


class Check(_CheckDetails):
    """The result of one rule."""

    table: str
    column: str | None
    check: str
    status: Literal["passed", "failed", "warned", "not_checked", "documented"]
    failures: int


class _FailureCaseDetails(TypedDict, total=False):
    key: dict[str, Any]


class FailureCase(_FailureCaseDetails):
    """One failing value: Pandera's six columns, and then its place."""

    failure_case: str | None
    schema_context: str
    column: str | None
    check: str
    check_number: int | None
    index: int | None
    file: str | None
    line: int | None


@dataclass(frozen=True, repr=False)
class Report:
    """What every command reports. `str(report)` is what a terminal would show."""

    ok: bool
    """Whether the exit code was 0."""
    json: dict[str, Any]
    """The whole of the JSON report."""
    text: str

    @property
    def status(self) -> str:
        """`passed`, `warned` or `failed`; for data, also `quarantined`."""
        return cast(str, self.json["status"])

    def raise_for_failure(self) -> None:
        """Raises `CheckFailed` where the command would exit 1."""
        if not self.ok:
            raise CheckFailed(self)

    def __bool__(self) -> bool:
        # Otherwise `assert cvc.validate(...)` would pass on any data.
        return self.ok

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.status}>"


class ValidationReport(Report):
    """The verdict on data."""

    @property
    def rows(self) -> int:
        return cast(int, self.json["rows"])

    @property
    def failure_count(self) -> int:
        """Every failure, including those that `failure_cases` does not list."""
        return cast(int, self.json["failure_count"])

    @property
    def checks(self) -> list[Check]:
        return cast("list[Check]", self.json["checks"])

    @property
    def failure_cases(self) -> list[FailureCase]:
        """The first `max_cases` of each check, ready for `pandas.DataFrame(report.failure_cases)`."""
        return cast("list[FailureCase]", self.json["failure_cases"])

    @property
    def warnings(self) -> list[str]:
        return cast("list[str]", self.json["warnings"])


class DiffReport(Report):
    """The verdict on a change to a contract."""

    @property
    def bump(self) -> str:
        """The part of the version number that the changes require to be raised, such as `MAJOR`."""
        return cast(str, self.json["bump"])

    @property
    def changes(self) -> list[dict[str, Any]]:
        return cast("list[dict[str, Any]]", self.json["changes"])

    @property
    def violations(self) -> list[dict[str, Any]]:
        """Why the change is not acceptable."""
        return cast("list[dict[str, Any]]", self.json["violations"])
