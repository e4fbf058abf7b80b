"""Where things lie in a run folder. The experiment writes it, and serving reads it."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from recbole_fine.corpus import Corpus
from recbole_fine.files import whole
from recbole_fine.reviews import Reviews

FORMAT_VERSION = 1


class ModelCard(BaseModel):
    """A saved model's `model.json`. `model.safetensors` beside it has its weights and training rows."""

    format_version: int = FORMAT_VERSION
    label: str
    name: str  # as given to --model
    protocol: str
    exclude_seen: bool
    settings: dict[str, Any]  # RecBole's and the model's, resolved


@dataclass(frozen=True)
class RunFolder:
    path: Path
    dataset: str

    @property
    def data(self) -> Path:
        """The run's own copy of the dataset, so that it outlives the original and any change to it."""
        return self.path / "data" / self.dataset

    @property
    def ages(self) -> Path:
        """The age filter, in a run with --age_filter."""
        return self.path / "ages"

    def entry(self, label: str) -> Path:
        readable = re.sub(r"[^\w.=-]+", "_", label, flags=re.ASCII).strip("_")[:80]
        suffix = "" if readable == label else "-" + hashlib.sha256(label.encode()).hexdigest()[:6]
        return self.path / "models" / (readable + suffix)

    def model(self, label: str, seed: int) -> Path:
        return self.entry(label) / f"seed-{seed}"

    def copy_data(self, source: Path) -> None:
        if self.data.exists():
            return
        with whole(self.data) as partial:
            partial.mkdir()
            for file in _dataset_files(source):
                shutil.copyfile(file, partial / file.name)

    def save_reviews(self, reviews: Reviews) -> None:
        """Keep the reviews as RecBole filtered and numbered them, so that serving need not import it."""
        corpus = reviews.corpus
        tables = {
            "users": corpus.user_ids.to_frame("id"),
            "items": corpus.item_ids.to_frame("id"),
            "interactions": corpus.interactions,
            "order": pl.DataFrame({"row": reviews.rows}),
        }
        for name, table in tables.items():
            with whole(self.path / "index" / f"{name}.parquet") as partial:
                table.write_parquet(partial)

    def load_reviews(self) -> Reviews:
        """All the reviews, held-out ones included."""
        users, items, interactions, order = (
            pl.read_parquet(self.path / "index" / f"{name}.parquet", glob=False)
            for name in ("users", "items", "interactions", "order")
        )
        return Reviews(Corpus(self.data, users["id"], items["id"], interactions), np.asarray(order["row"]))


def dataset_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in _dataset_files(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _dataset_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.is_file() and (file.name.startswith(f"{folder.name}.") or file.name == "manifest.json")
    )
