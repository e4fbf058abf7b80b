"""RecBole datasets that also hold `reviews`: the rows that a model may learn from."""

import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from recbole.data.dataset import Dataset, SequentialDataset
from recbole.data.interaction import Interaction
from recbole.utils import FeatureType

from recbole_fine.atomic import read_manifest, unescape
from recbole_fine.bridge.batches import sequence_batch
from recbole_fine.corpus import Corpus, Indexes
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews


class ReviewDataset(Dataset):
    """Loaded, filtered and numbered by RecBole, so all its dataset options work."""

    corpus: Corpus
    reviews: Reviews  # only once the dataset is split

    def _download(self) -> None:
        raise UsageError(f"There is no dataset at {self.dataset_path}. Make one with `recbole-fine prepare`.")

    def _load_inter_feat(self, token: str, dataset_path: str) -> None:
        super()._load_inter_feat(token, dataset_path)
        for option in ("USER_ID_FIELD", "ITEM_ID_FIELD"):
            if self.inter_feat is None or self.config[option] not in self.inter_feat:
                raise UsageError(
                    f"{token}.inter has no field {self.config[option]}, or load_col leaves it out. "
                    f"Name the right one with --{option}."
                )

    def _fill_nan(self) -> None:
        # Now, while times are still float64 and no rating is filled with a mean that held-out rows share in.
        self.corpus = self._corpus()
        super()._fill_nan()

    def _corpus(self) -> Corpus:
        folder, table = Path(self.dataset_path), self.inter_feat
        plain = [field for field in table if self.field2type[field] in (FeatureType.TOKEN, FeatureType.FLOAT)]
        columns = {field: table[field].to_numpy(copy=True) for field in plain}
        own = {
            "user": columns.pop(self.uid_field),
            "item": columns.pop(self.iid_field),
            "rating": columns.pop(self.config["RATING_FIELD"], np.full(len(table), np.nan)).astype(
                np.float32
            ),
            "timestamp": columns.pop(self.time_field, np.arange(len(table), dtype=np.float64)),
        }
        tokens = (self.field2id_token[field][1:].tolist() for field in (self.uid_field, self.iid_field))
        ids = [pl.Series([None, *names], dtype=pl.String) for names in tokens]
        user_ids, item_ids = map(unescape, ids) if read_manifest(folder) else ids
        return Corpus(folder, user_ids, item_ids, pl.DataFrame(columns | own))

    def build(self) -> list[Any]:
        """RecBole's own split. Every part, and the whole, then offers the training reviews alone."""
        parts: list[Any] = super().build()
        everything = Reviews.of(self.corpus)
        in_training = parts[0].inter_matrix("csr")[everything.user, everything.item].A1
        pairs = pl.DataFrame({"user": everything.user, "item": everything.item})
        repeat = pairs.select(pl.int_range(pl.len()).over("user", "item")).to_series().to_numpy()
        training = everything.select(repeat < in_training)
        for dataset in (self, *parts):
            dataset.reviews = training
        return parts


class SequentialReviewDataset(ReviewDataset, SequentialDataset):
    """The same, with RecBole's own sequence augmentation."""


def load_dataset(config: Any, base: type = Dataset) -> ReviewDataset:
    """Load the files with one of RecBole's dataset classes, or anyone's."""
    kind = base if issubclass(base, ReviewDataset) else type(base.__name__, (ReviewDataset, base), {})
    try:
        dataset: ReviewDataset = kind(config)
    except (ValueError, KeyError) as error:
        raise UsageError(f"RecBole cannot load {config['data_path']}: {error}") from error
    return dataset


def training_dataset(loaded: ReviewDataset, config: Any, reviews: Reviews, sequential: bool) -> ReviewDataset:
    """What RecBole's `build` would give a model to train on, for the rows that we chose."""
    dataset = copy.copy(loaded)
    # Loaders add fields to these tables, and `loaded` serves every model of a run.
    dataset.__dict__.update(
        {name: dict(table) for name, table in vars(loaded).items() if name.startswith("field2")}
    )
    dataset.config, dataset.reviews = config, reviews
    rows = loaded.inter_feat.iloc[reviews.rows].copy()
    if config["RATING_FIELD"] in rows:
        known = reviews.rating[~np.isnan(reviews.rating)]
        rows[config["RATING_FIELD"]] = np.nan_to_num(reviews.rating, nan=known.mean() if len(known) else 1.0)
    dataset.inter_feat = rows
    dataset._change_feat_format()
    return PrefixDataset(dataset) if sequential else dataset


class PrefixDataset(SequentialReviewDataset):
    """Every review but a user's first, with the history before it, put together a batch at a time."""

    def __init__(self, plain: ReviewDataset) -> None:
        self.__dict__.update(vars(plain))
        self.plain = plain
        self.max_item_list_len = self.config["MAX_ITEM_LIST_LENGTH"]
        self.item_list_length_field = self.config["ITEM_LIST_LENGTH_FIELD"]
        self._aug_presets()
        del self.inter_feat
        reviews = self.reviews
        targets = np.flatnonzero(np.arange(len(reviews)) > reviews.starts[reviews.user])
        self.histories = Histories.of(reviews, reviews.user[targets], ends=targets)

    @cached_property
    def inter_feat(self) -> Interaction:
        """All examples at once, for the few models that read them."""
        return self.examples(slice(None))

    def examples(self, which: Indexes | slice) -> Interaction:
        histories = self.histories[which]
        targets = torch.from_numpy(histories.ends)
        batch = sequence_batch(histories, self.config)
        batch.update(
            Interaction({field: self.plain.inter_feat[field][targets] for field in self.plain.inter_feat})
        )
        return batch

    def __len__(self) -> int:
        return len(self.histories)

    def __getitem__(self, index: Indexes | slice) -> Interaction:
        return self.join(self.examples(index))

    def inter_matrix(self, form: str = "coo", value_field: str | None = None) -> Any:
        return self.plain.inter_matrix(form, value_field)
