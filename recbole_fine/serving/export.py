"""Stream tables of recommendations to CSV, JSON or Parquet, holding one at a time."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

import polars as pl

from recbole_fine.errors import UsageError
from recbole_fine.files import whole
from recbole_fine.serving.reasons import REASONS
from recbole_fine.spreadsheet import as_text


def with_reasons(table: pl.DataFrame) -> pl.DataFrame:
    """JSON always has them, so that a program meets one shape."""
    return table if "reasons" in table else table.with_columns(reasons=pl.lit([], REASONS))


def write_csv(tables: Iterable[pl.DataFrame], stream: TextIO) -> None:
    reason = pl.element().struct
    texts = (
        pl.col("^reasons$")
        .list.eval(reason["text"].filter(~reason["kind"].is_in(["baseline", "rest"])))
        .list.join(" ")
    )
    for number, table in enumerate(tables):
        stream.write(as_text(table.with_columns(texts)).write_csv(include_header=not number))


def write_json(tables: Iterable[pl.DataFrame], stream: TextIO) -> None:
    separator = "["
    for table in tables:
        if len(table):
            stream.write(separator + with_reasons(table).write_json()[1:-1])
            separator = ","
    stream.write("]\n" if separator == "," else "[]\n")


_TEXT_FORMATS: dict[str, Callable[[Iterable[pl.DataFrame], TextIO], None]] = {
    ".csv": write_csv,
    ".json": write_json,
}


def export(tables: Iterable[pl.DataFrame], path: str | Path) -> None:
    """Write `Recommender.batches()` to a file whose name ends in .csv, .json or .parquet."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (*_TEXT_FORMATS, ".parquet"):
        raise UsageError(f"Cannot tell what format {path} should have. End it in .csv, .json or .parquet.")
    with whole(path) as partial:
        if suffix == ".parquet":
            _write_parquet(tables, partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as stream:
                _TEXT_FORMATS[suffix](tables, stream)


def _write_parquet(tables: Iterable[pl.DataFrame], path: Path) -> None:
    # Polars cannot append to a Parquet file, but it streams many into one.
    with tempfile.TemporaryDirectory(prefix=path.name, dir=path.parent) as folder:
        pieces = []
        for number, table in enumerate(tables):
            pieces.append(Path(folder, str(number)))
            table.write_parquet(pieces[-1], compression="lz4")
        pl.scan_parquet(pieces, glob=False).sink_parquet(path)
