"""Small synthetic shops, and FineRecPlus fitted on them without RecBole."""

import json

import numpy as np
import polars as pl
import pytest
import torch

from recbole_fine import properties
from recbole_fine.models.finerecplus.fitting import fit
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.reviews import Reviews

_TYPES = {"rating": "float", "timestamp": "float", "title": "token_seq", "categories": "token_seq"}


@pytest.fixture(scope="session")
def fit_plus():
    def fitted(reviews, **options):
        small = properties.read("models/FineRecPlus") | {"seed": 0, "embedding_size": 16, "passes": 1}
        return fit(reviews, PlusOptions.of(small | options), 50, torch.device("cpu"))

    return fitted


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Reviews from each user's list of item numbers, with optional titles, aspects and keywords by item."""

    def reviews(
        histories, titles=None, aspects=None, dated=True, day=lambda user, step: user + step, keywords=None
    ):
        folder = tmp_path_factory.mktemp("shop")
        rows = [
            {"user_id": f"u{user}", "item_id": f"i{item}", "timestamp": 86400.0 * day(user, step), "n": item}
            for user, history in enumerate(histories)
            for step, item in enumerate(history)
        ]
        tables = {"inter": pl.DataFrame(rows).drop("n")}
        if titles:
            tables["item"] = pl.DataFrame({"item_id": [f"i{n}" for n in range(len(titles))], "title": titles})
        if aspects:
            said = {"attribute": "Food", "opinion": "tasty", "polarity": "positive"}
            tables["opinion"] = pl.DataFrame(
                [row | said | {"aspect": aspects[row["n"]]} for row in rows]
            ).drop("n")
        if keywords:
            tables["keyword"] = pl.DataFrame([row | {"keywords": keywords[row["n"]]} for row in rows]).drop(
                "n"
            )
        for suffix, table in tables.items():
            typed = table.rename(lambda name: f"{name}:{_TYPES.get(name, 'token')}")
            typed.write_csv(folder / f"{folder.name}.{suffix}", separator="\t")
        manifest = {"format_version": 1, "attributes": ["Food"], "dated": dated, "synthetic": True}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return Reviews.load(folder)

    return reviews


@pytest.fixture(scope="session")
def toy(toy_folder):
    return Reviews.load(toy_folder)


@pytest.fixture(scope="session")
def scorer(fit_plus, toy):
    """With every part, and a shortlist shorter than the catalogue."""
    return fit_plus(toy, shortlist=15)


@pytest.fixture(scope="session")
def requests(toy):
    """Items and times of every user's history."""
    from recbole_fine.histories import Histories

    padded = Histories.of(toy, np.arange(1, toy.n_users)).padded(12)
    return padded["item"], padded["timestamp"]
