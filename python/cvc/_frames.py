"""Hands a dataframe to the binary, as an Arrow stream in a file."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Protocol, cast, runtime_checkable

from cvc._errors import CvcError


@runtime_checkable
class Frame(Protocol):
    """Anything that offers Arrow's PyCapsule interface for streams."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


def write(frame: Frame, path: Path) -> None:
    """Writes one batch at a time, so a DuckDB result need not fit in memory."""
    try:
        import pyarrow
    except ImportError as cause:
        raise CvcError("cvc needs pyarrow to read a dataframe\n help: pip install pyarrow") from cause

    try:
        batches = pyarrow.RecordBatchReader.from_stream(with_named_index_as_columns(frame))
        with pyarrow.ipc.new_stream(str(path), batches.schema) as file:
            for batch in batches:
                file.write_batch(batch)
    except (pyarrow.ArrowException, OSError, ValueError) as cause:
        raise CvcError(f"cannot read the {type(frame).__name__} as an Arrow table: {cause}") from cause


def with_named_index_as_columns(frame: Frame) -> Frame:
    """Left to itself, pandas exports an index or not by whether its values happen to form a range."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        return frame
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return cast(Frame, frame.reset_index(named).reset_index(drop=True))
