"""The two ways in which a check does not pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cvc._reports import Report


class CvcError(Exception):
    """cvc could not check (exit code 2). The message is cvc's own, with the place and the fix."""


class CheckFailed(Exception):
    """cvc checked, and the data or the change is not acceptable (exit code 1). The message is the text report."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
