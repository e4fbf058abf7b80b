"""CSV and TSV, with whatever separator the header uses."""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.sources.columns import Layout
from dataset_prep.sources.lines import MAX_LINE, Block

HEADER_ROWS = 50  # how far down a header is looked for
_SEPARATORS = "\t,;|"
_SAVE_AGAIN = "Put text that holds a separator, quote or line break in quotes, and double the quotes inside."


def read_delimited(
    path: Path, head: Block, rest: Iterator[Block], layout: Layout
) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
    """Each role's column, and batches of `line` and the roles."""
    csv.field_size_limit(MAX_LINE)
    top = head.text.split("\n", HEADER_ROWS)[:-1]
    splits = [(index, separator) for index in range(len(top)) for separator in _SEPARATORS]
    rows = [_cells(top[index], separator) for index, separator in splits]
    best = layout.header(rows)
    (index, separator), names = splits[best], rows[best]
    found = layout.choose(path, names)
    if len(names) == 1:  # a single column of text is not split at its commas
        separator = "\t"
    body = Block(head.first + index + 1, head.text.split("\n", index + 1)[-1], head.size - index - 1)
    places = {role: names.index(name) for role, name in found.items()}
    return found, _Rows(path, separator, names, places).batches(chain([body], rest))


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


class _Rows:
    """The rows below a header, of whose cells those at `places` are wanted."""

    def __init__(self, path: Path, separator: str, header: list[str], places: dict[str, int]) -> None:
        self.path, self.separator, self.width, self.places = path, separator, len(header), places
        self.named = max(place for place, name in enumerate(header) if name) + 1

    def batches(self, blocks: Iterator[Block]) -> Iterator[pl.DataFrame]:
        for block in blocks:
            batch = self._row_a_line(block)
            if batch is None:
                batch = self._quoted(block, blocks)
            yield batch.with_columns(pl.col(pl.String).str.strip_chars())

    def _row_a_line(self, block: Block) -> pl.DataFrame | None:
        """Split each line, if that fits the header. A TSV may quote nothing, and so hold stray quotes."""
        has_quotes = '"' in block.text
        if has_quotes and (self.separator != "\t" or self.width == 1):
            return None
        lines = block.lines().filter(pl.col("raw").str.strip_chars_start(f" {self.separator}") != "")
        split = lines.select("line", cells=pl.col("raw").str.split(self.separator))
        if (split["cells"].list.len() != self.width).any():
            return None
        batch = split.select(
            "line", **{role: pl.col("cells").list.get(place) for role, place in self.places.items()}
        )
        if not has_quotes:
            return batch
        cell = pl.col(pl.String)
        inside = cell.str.strip_chars().str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
        return batch.with_columns(
            pl.when(cell.str.contains(r'^ *"([^"]|"")*"$')).then(inside).otherwise(cell)
        )

    def _quoted(self, block: Block, later: Iterator[Block]) -> pl.DataFrame:
        """Parse by the rules of CSV, up to the first end of a block that is also the end of a row."""
        available = 0

        def lines() -> Iterator[str]:
            nonlocal available
            for part in chain([block], later):
                available += part.size
                yield from io.StringIO(part.text)

        reader = csv.reader(lines(), delimiter=self.separator, skipinitialspace=True, strict=True)
        rows, numbers, number = [], [], block.first
        try:
            for row in reader:
                if (len(row) == self.width and row[0]) or self._holds_data(row, number):
                    rows.append(row)
                    numbers.append(number)
                number = block.first + reader.line_num
                if reader.line_num == available:
                    break
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {number}: a quote is not closed where its cell ends ({error}). "
                + _SAVE_AGAIN
            ) from None
        columns = {role: list(map(itemgetter(place), rows)) for role, place in self.places.items()}
        schema = {"line": pl.UInt32} | dict.fromkeys(columns, pl.String)
        return pl.DataFrame({"line": numbers, **columns}, schema=schema)

    def _holds_data(self, row: list[str], number: int) -> bool:
        """False for an empty row. Only empty cells may make a row wider than the header."""
        if not "".join(row).strip():
            return self.width == 1 and row == [""]  # an empty text, written ""
        if len(row) < self.named or "".join(row[self.width :]).strip():
            raise InputError(
                f"{self.path}, line {number}: {len(row)} cells, but the header has {self.width}. "
                f"Mend or remove the line. {_SAVE_AGAIN}"
            )
        return True
