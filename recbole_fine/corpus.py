"""All that a dataset's folder holds, held-out rows included. Models see it only through `Reviews`."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors import safe_open

from recbole_fine.atomic import read_atomic, read_manifest, unescape

if TYPE_CHECKING:
    from scipy.sparse import csr_array

log = logging.getLogger(__name__)

Indexes = NDArray[np.int64]

_REVIEW = {"user_id": pl.String, "item_id": pl.String, "timestamp": pl.Float64}
_TEXT, _NUMBER = pl.String, pl.Float64
_FIELDS: dict[str, dict[str, type[pl.DataType]]] = {
    "inter": {**_REVIEW, "rating": _NUMBER},
    "item": {"item_id": _TEXT, "title": _TEXT, "categories": _TEXT},
    "opinion": {**_REVIEW, "attribute": _TEXT, "opinion": _TEXT, "aspect": _TEXT, "polarity": _TEXT},
    "keyword": {**_REVIEW, "keywords": _TEXT},
    "age": {**_REVIEW, "rating": _NUMBER, "years": _NUMBER, "kind": _TEXT, "own": _TEXT, "words": _TEXT},
}


@dataclass(frozen=True, eq=False)
class Corpus:
    """The interactions in file order under RecBole's indexes. The other files are read on first use."""

    folder: Path
    user_ids: pl.Series  # by index, in the user's own spelling; index 0 is padding, and null
    item_ids: pl.Series
    interactions: pl.DataFrame  # user, item, rating (NaN if unknown), timestamp

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder without RecBole, and number the ids as it does: by first appearance."""
        rows = _read(folder, "inter")
        padding = pl.Series([None], dtype=pl.String)
        user_ids = pl.concat([padding, rows["user_id"]]).unique(maintain_order=True)
        item_ids = pl.concat([padding, rows["item_id"], _read(folder, "item")["item_id"]])
        item_ids = item_ids.unique(maintain_order=True)
        interactions = rows.select(
            user=index_in(user_ids, "user_id"),
            item=index_in(item_ids, "item_id"),
            rating=pl.col("rating").cast(pl.Float32).fill_null(np.nan),
            timestamp="timestamp",
        )
        return cls(folder, user_ids, item_ids, interactions)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_manifest(self.folder)

    @cached_property
    def catalogue(self) -> pl.DataFrame:
        known = _read(self.folder, "item", keep_escaped="categories").unique("item_id", keep="first")
        items = self.item_ids.to_frame("item_id").join(known, on="item_id", how="left", maintain_order="left")
        categories = items["categories"].str.split(" ").fill_null([])
        if self.manifest:
            categories = categories.list.eval(
                pl.element().map_batches(unescape, pl.String, is_elementwise=True)
            )
        return items.with_columns(categories)

    @cached_property
    def opinions(self) -> pl.DataFrame:
        attributes = pl.Series(self.manifest.get("attributes", []), dtype=pl.String)
        return self._of_reviews("opinion", "opinion").select(
            "row",
            index_in(attributes, "attribute"),
            "opinion",
            "aspect",
            pl.col("polarity").replace_strict(
                {"positive": 1, "negative": -1}, default=0, return_dtype=pl.Int8
            ),
        )

    @cached_property
    def keywords(self) -> "csr_array":
        """Interactions by all keywords in alphabetical order: True where a review has one."""
        from scipy.sparse import csr_array

        found = (
            self._of_reviews("keyword", "keywords").select("row", "keywords").drop_nulls().sort("row").lazy()
        )
        lists = pl.col("keywords").str.split(" ")
        # Streaming keeps only the numbers of the words, of which there can be a hundred million.
        words = found.select(lists).explode("keywords")
        known = pl.Enum(words.unique().sort("keywords").collect(engine="streaming").to_series())
        numbers = words.select(pl.all().cast(known).to_physical().cast(pl.Int32)).collect(engine="streaming")
        rows, lengths = found.select("row", lists.list.len()).collect(engine="streaming")
        starts = np.bincount(rows.to_numpy() + 1, lengths, len(self.interactions) + 1).cumsum()
        entries = np.ones(len(numbers), bool), numbers.to_series().to_numpy(), starts.astype(np.int32)
        return csr_array(entries, shape=(len(self.interactions), len(known.categories)))

    @cached_property
    def ages(self) -> pl.DataFrame:
        return self._with_rows("age").with_columns(pl.col("own").str.to_lowercase() == "true")

    def vectors(self, name: str) -> NDArray[Any] | None:
        """One array of the vectors' file; None for a dataset without opinions."""
        path = self.folder / f"{self.folder.name}.vectors.safetensors"
        if not path.exists():
            return None
        with safe_open(path, framework="numpy") as file:
            return np.asarray(file.get_tensor(name))

    def vector_words(self) -> pl.Series:
        words = self.vectors("words")
        return pl.Series([] if words is None else json.loads(words.tobytes()), dtype=pl.String)

    def _of_reviews(self, suffix: str, words: str) -> pl.DataFrame:
        """A side file whose rows all belong to reviews, and have their `words`."""
        table = self._with_rows(suffix)
        if len(table) and table.select("row", words).drop_nulls().is_empty():
            log.warning(
                "%s.%s goes unused: no row has `%s` and the user_id, item_id and timestamp of a review.",
                *(self.folder.name, suffix, words),
            )
        return table

    def _with_rows(self, suffix: str) -> pl.DataFrame:
        """A side file with the indexes of its users and items, and its reviews' rows in `interactions`."""
        table = _read(self.folder, suffix).with_columns(
            user=index_in(self.user_ids, "user_id"), item=index_in(self.item_ids, "item_id")
        )
        key = ["user", "item", "timestamp"]
        # Repeats at one instant cannot be told apart. The last takes them all, so none is seen too early.
        rows = self.interactions.select(*key, row=pl.int_range(pl.len())).unique(key, keep="last")
        return table.join(rows, on=key, how="left", maintain_order="left")


def index_in(names: pl.Series, column: str) -> pl.Expr:
    """Where each value of the column stands in `names`; null for a value that is not there."""
    known = names.drop_nulls()
    positions = names.is_not_null().arg_true()
    return pl.col(column).replace_strict(known, positions, default=None, return_dtype=pl.Int64)


def _read(folder: Path, suffix: str, keep_escaped: str | None = None) -> pl.DataFrame:
    """The fields that we know of one file, null where the file or a field is absent."""
    path, fields = folder / f"{folder.name}.{suffix}", _FIELDS[suffix]
    if not path.exists():
        return pl.DataFrame(schema=fields)
    # In one piece, since `index_in` builds its table of ids again for each.
    table = read_atomic(path).rechunk().rename(lambda header: header.partition(":")[0])
    table = table.select(
        (pl.col(name) if name in table.columns else pl.repeat(None, pl.len())).cast(kind).alias(name)
        for name, kind in fields.items()
    )
    if not read_manifest(folder):
        return table
    return table.with_columns(
        unescape(table[name]) for name, kind in fields.items() if kind is _TEXT and name != keep_escaped
    )
