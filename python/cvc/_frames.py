"""Hands a dataframe to the binary, as an Arrow stream in a file."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol, runtime_checkable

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
        batches = pyarrow.RecordBatchReader.from_stream(frame)
        # pandas exports an unnamed index as a column, which a strict contract would refuse.
        pandas_index = (batches.schema.pandas_metadata or {}).get("index_columns", [])
        unnamed_index = [name for name in pandas_index if str(name).startswith("__index_level_")]
        kept = [position for position, name in enumerate(batches.schema.names) if name not in unnamed_index]
        schema = pyarrow.schema([batches.schema.field(position) for position in kept])
        with pyarrow.ipc.new_stream(str(path), schema) as file:
            for batch in batches:
                file.write_batch(batch.select(kept))
    except (pyarrow.ArrowException, OSError) as cause:
        raise CvcError(f"cannot read the {type(frame).__name__} as an Arrow table: {cause}") from cause
