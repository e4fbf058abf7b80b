"""Review texts, kept on disk between the steps that read them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from dataset_prep.opinions.extractor import SAMPLE_SIZE


class Texts:
    """Rows of `row` and `text`, with any other columns. They are read back a batch at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[Path] = []
        self._rows: pl.Series | None = None
        self.count = 0

    def add(self, batch: pl.DataFrame) -> None:
        batch = batch.drop_nulls("text")
        if batch.height:
            self._parts.append(self._folder / f"texts-{len(self._parts)}.arrow")
            self._parts[-1].write_bytes(batch.write_ipc(None, compression="lz4").getbuffer())
            self.count += batch.height

    def of(self, reviews: pl.DataFrame) -> "Texts":
        """Only the texts of `reviews`, which has the columns `row` and `has_text`."""
        some = Texts(self._folder)
        some._parts, some._rows = self._parts, reviews.filter("has_text")["row"].sort()
        some.count = len(some._rows)
        return some

    def sample(self) -> list[str]:
        """Texts from all over the file, the same ones every time."""
        step = max(-(-self.count // SAMPLE_SIZE), 1)
        return [text for batch in rebatch(self, step * 100) for text in batch["text"].gather_every(step)]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for path in self._parts if self.count else []:
            part = pl.read_ipc(path.read_bytes())
            if self._rows is not None:
                first, last = (self._rows.search_sorted(part["row"][end]) for end in (0, -1))
                part = part.filter(pl.col("row").is_in(self._rows[first : last + 1].implode()))
            yield part


def rebatch(parts: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """The same rows in batches of `size`, however the file was cut up for reading."""
    pending = pl.DataFrame()
    for part in parts:
        pending = pending.vstack(part)
        while pending.height >= size:
            yield pending[:size]
            pending = pending[size:]
    if pending.height:
        yield pending
