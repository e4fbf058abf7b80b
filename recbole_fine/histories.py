"""Batches of histories: what training, evaluation and serving all hand to a model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from recbole_fine.corpus import Indexes
from recbole_fine.reviews import Reviews

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Histories:
    """History `h` is `starts[h]:ends[h]` of every column, oldest first. Histories share their columns."""

    users: Indexes  # 0 for a history that belongs to no known user
    starts: Indexes
    ends: Indexes
    columns: dict[str, NDArray[Any]]  # item, rating, timestamp, and any other loaded field
    n_items: int

    @classmethod
    def of(cls, reviews: Reviews, users: Indexes, ends: Indexes | None = None) -> Self:
        """The users' reviews: all of them, or those before the positions `ends`."""
        names = [name for name in reviews.corpus.interactions.columns if name != "user"]
        columns = {name: reviews.column(name) for name in names}
        ends = reviews.starts[users + 1] if ends is None else ends
        return cls(users, reviews.starts[users], ends, columns, reviews.n_items)

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, which: Indexes | slice) -> Self:
        return replace(self, users=self.users[which], starts=self.starts[which], ends=self.ends[which])

    @property
    def lengths(self) -> Indexes:
        return self.ends - self.starts

    def padded(self, width: int) -> dict[str, NDArray[Any]]:
        """Each column as [histories, width]: the latest entries, oldest first, then zeros."""
        positions = np.maximum(self.starts, self.ends - width)[:, None] + np.arange(width)
        filled = positions < self.ends[:, None]
        positions = positions[filled]
        tables = {name: np.zeros(filled.shape, column.dtype) for name, column in self.columns.items()}
        for name, table in tables.items():
            table[filled] = self.columns[name][positions]
        return tables

    def entries(self, column: str = "item") -> tuple[Indexes, NDArray[Any]]:
        """Every entry of every history, as the history's number and the column's value."""
        lengths = self.lengths
        history = np.repeat(np.arange(len(self)), lengths)
        positions = np.arange(len(history)) + (self.ends - lengths.cumsum())[history]
        return history, self.columns[column][positions]

    def matrix(self, values: NDArray[Any] | None = None) -> "csr_array":
        """Histories by items: the sum of `values` over each pair's entries, by default their number."""
        from scipy.sparse import csr_array

        entries = self.entries()
        values = np.ones(len(entries[0]), np.float32) if values is None else values
        return csr_array((values, entries), shape=(len(self), self.n_items))
