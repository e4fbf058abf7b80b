"""Callers from Python give and get tables, where the commands read and write files."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, overload

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Source: TypeAlias = "str | Path | pl.DataFrame | pd.DataFrame"


@overload
def as_file(source: Source) -> AbstractContextManager[Path]: ...
@overload
def as_file(source: None) -> AbstractContextManager[None]: ...
def as_file(source: "Source | None") -> AbstractContextManager[Path | None]:
    if source is None:
        return nullcontext()
    return nullcontext(Path(source).expanduser()) if isinstance(source, str | Path) else _saved(source)


@contextmanager
def _saved(table: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        if hasattr(table, "write_parquet"):
            table.write_parquet(path)
        else:  # pandas writes Parquet only with pyarrow
            table.to_json(path, orient="records", lines=True, date_format="iso")
        yield path


def as_table(write: Callable[[Path], object], schema: Mapping[str, Any]) -> "pl.DataFrame":
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        write(out := Path(folder) / "found.jsonl")
        return pl.read_ndjson(out, schema=schema) if out.stat().st_size else pl.DataFrame(schema=schema)
