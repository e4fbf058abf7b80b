"""Any supported file as batches of text columns, named by role."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from tqdm import tqdm

from dataset_prep.errors import InputError
from dataset_prep.sources.columns import Layout
from dataset_prep.sources.delimited import read_delimited
from dataset_prep.sources.lines import open_bytes, read_blocks
from dataset_prep.sources.records import read_array, read_records
from dataset_prep.sources.sheets import read_parquet, read_workbook

_FORMATS = "CSV, TSV, JSON Lines, Parquet or Excel"
_COMMENTS = r"\s*((//|```).*\n\s*)*"  # above JSON they are broken lines, not a title above a header


def check_file(path: Path) -> Path:
    """Refuse what cannot be read twice, before any work is done."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of a {_FORMATS} file.")
    return path


class Table:
    """A file that is read once, from top to bottom. Its content tells its format; its name does not.

    `items` are the only items of interest, which lets a slow format skip the others.
    """

    def __init__(
        self, path: Path, layout: Layout, encoding: str | None = None, items: pl.Series | None = None
    ) -> None:
        self.path = check_file(path)
        self._roles = list(layout.usual)
        self._unit = "row"
        with self._reading():
            self.found, self._batches = self._open(layout, encoding, items)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """Batches of `line` and every role, null where a cell is empty or the file has no such column."""
        absent = {role: pl.lit(None, pl.String) for role in self._roles if role not in self.found}
        with self._reading(), tqdm(desc=self.path.name, unit=" rows", delay=2, disable=None) as progress:
            for batch in self._batches:
                progress.update(batch.height)
                cell = pl.col(pl.String)
                if batch.height:
                    yield batch.with_columns(pl.when(cell != "").then(cell), **absent)

    def refuse(self, rows: pl.DataFrame, role: str, problem: str) -> None:
        """Raise an InputError about the value of `role` in the first of `rows`, if there are any."""
        if rows.height:
            place = f"{self.path}, {self._unit} {rows['line'][0]}, column {self.found.get(role, role)!r}"
            raise InputError(f"{place}: {rows[role][0][:40]!r} {problem}")

    def _open(
        self, layout: Layout, encoding: str | None, items: pl.Series | None
    ) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
        with open_bytes(self.path) as file:
            magic = file.read(4)
            if magic == b"PAR1":
                content = magic + file.read() if isinstance(file, gzip.GzipFile) else self.path
                return read_parquet(self.path, content, layout)
            if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                return read_workbook(self.path, magic + file.read(), layout)
        blocks = read_blocks(self.path, encoding)
        head = next((block for block in blocks if not block.text.isspace()), None)
        if head is None:
            raise InputError(f"{self.path} is empty. Export it again.")
        if re.search("[\0-\x08]", head.text[:500].lstrip().partition("\n")[0]):
            raise InputError(f"{self.path} is not {_FORMATS}. Save it as one of those, plain or gzipped.")
        if re.match(_COMMENTS + r"\[\s*[\[\]{]", head.text):
            return read_array(self.path, head, blocks, layout)
        self._unit = "line"
        if re.match(_COMMENTS + r"\{", head.text):
            return read_records(self.path, head, blocks, layout, items)
        return read_delimited(self.path, head, blocks, layout)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{self.path} is damaged or cut short ({cause}). Download or export it again."
            ) from None
