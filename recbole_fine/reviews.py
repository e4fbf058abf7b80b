"""The reviews that a model may learn from, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recbole_fine.corpus import Corpus, Indexes, index_in

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Reviews:
    """Some of a corpus's reviews, sorted by user and then by time. The rest leave no trace here.

    Users and items go by RecBole's indexes, where 0 is padding. Every selection keeps all of them, so a
    user or an item may have no review.
    """

    corpus: Corpus
    rows: Indexes  # of corpus.interactions
    until: float = np.inf  # nothing written from this time on exists, by anyone

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """All the reviews. Those of one user at one time keep the file's order."""
        order = pl.arg_sort_by("user", "timestamp", maintain_order=True).cast(pl.Int64)
        return cls(corpus, corpus.interactions.select(order).to_series().to_numpy())

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        return cls.of(Corpus.load(Path(folder)))

    def select(self, mask: NDArray[np.bool_]) -> Self:
        return replace(self, rows=self.rows[mask])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def user_ids(self) -> pl.Series:
        return self.corpus.user_ids

    @property
    def item_ids(self) -> pl.Series:
        return self.corpus.item_ids

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def user(self) -> Indexes:
        return self.column("user")

    @property
    def item(self) -> Indexes:
        return self.column("item")

    @property
    def rating(self) -> NDArray[np.float32]:
        """NaN where unknown."""
        return self.column("rating")

    @property
    def time(self) -> NDArray[np.float64]:
        """Seconds since 1970 if `dated`; else only an order."""
        return self.column("timestamp")

    @cached_property
    def dated(self) -> bool:
        if "dated" in self.corpus.manifest:
            return bool(self.corpus.manifest["dated"])
        # Plain RecBole files without times get the rows' numbers in their place.
        times = self.corpus.interactions["timestamp"]
        return times.null_count() == 0 and not np.array_equal(times, np.arange(len(times)))

    @cached_property
    def starts(self) -> Indexes:
        """User `u` has the reviews `starts[u]:starts[u + 1]`."""
        return np.searchsorted(self.user, np.arange(self.n_users + 1))

    def matrix(self, values: NDArray[Any] | None = None) -> "csr_array":
        """Users by items: the sum of `values` over each pair's reviews, by default their number."""
        from scipy.sparse import csr_array

        values = np.ones(len(self), np.float32) if values is None else values
        return csr_array((values, (self.user, self.item)), shape=(self.n_users, self.n_items))

    @property
    def catalogue(self) -> pl.DataFrame:
        """A row an item index: item_id, title (or null) and categories (a list)."""
        return self.corpus.catalogue

    @property
    def attributes(self) -> list[str]:
        return list(self.corpus.manifest.get("attributes", []))

    @cached_property
    def opinions(self) -> pl.DataFrame:
        """review (a position here), attribute (an index, or null), opinion, aspect, polarity (-1, 0 or 1)."""
        opinions = self.corpus.opinions.join(self._positions(), on="row", maintain_order="left")
        return opinions.select("review", pl.exclude("review", "row")).sort("review", maintain_order=True)

    def keywords(self) -> "csr_array":
        """Reviews by words: True where a review has one. A word of held-out reviews alone has no entry."""
        return self.corpus.keywords[self.rows]

    @property
    def attribute_vectors(self) -> NDArray[np.float32]:
        """[attributes, width]; the width is 0 for a dataset without vectors."""
        vectors = self.corpus.vectors("attributes")
        return (np.zeros((len(self.attributes), 0)) if vectors is None else vectors).astype(np.float32)

    def opinion_vectors(self, words: Sequence[str] | pl.Series) -> NDArray[np.float16]:
        """[words, width], as stored; zeros for words that have no stored vector."""
        stored = self.corpus.vectors("opinions")
        if stored is None:
            return np.zeros((len(words), 0), np.float16)
        wanted = pl.Series("word", words, dtype=pl.String).str.to_lowercase().to_frame()
        found = (
            wanted.select(index_in(self.corpus.vector_words(), "word").fill_null(-1)).to_series().to_numpy()
        )
        if not len(stored):
            return np.zeros((len(words), stored.shape[1]), np.float16)
        vectors: NDArray[np.float16] = stored[found]
        vectors[found < 0] = 0
        return vectors

    @cached_property
    def ages(self) -> pl.DataFrame:
        """user_id, item_id, timestamp, rating, years, kind, own, words, and the indexes user and item.

        Reviews outside the k-core count too, with null indexes where their user or item has none, unless
        their writer had by then written a review that is held out. Ranges stated in titles have no user.
        """
        held_out = self.corpus.interactions.with_row_index("row").filter(~pl.col("row").is_in(self.rows))
        horizons = held_out.group_by("user").agg(horizon=pl.col("timestamp").min())
        ages = self.corpus.ages.join(horizons, on="user", how="left", maintain_order="left")
        in_time = (pl.col("timestamp") < pl.min_horizontal("horizon", self.until)).fill_null(True)
        visible = pl.when(pl.col("row").is_null()).then(in_time).otherwise(pl.col("row").is_in(self.rows))
        return ages.filter(visible).drop("row", "horizon")

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = self.corpus.interactions[name].to_numpy()[self.rows]
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return {}

    def _positions(self) -> pl.DataFrame:
        return pl.DataFrame({"row": self.rows, "review": np.arange(len(self))})
