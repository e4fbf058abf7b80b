"""Extraction under a map that gives its results in any order."""

import pickle
from collections import Counter

import polars as pl
import pytest

from dataset_prep import extraction
from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.opinions.options import OpinionOptions
from dataset_prep.texts import Texts

REVIEWS = pl.DataFrame({"id": range(7), "text": [f"My son is {n + 2} years old" for n in range(7)]})


class Echo:
    batch_size = 2

    def __init__(self, options, sample):
        self.options, self.attributes, self.counts = options, [Attribute("Size", "fit")], Counter()

    def extract(self, texts):
        self.counts["not_english"] += len(texts)
        rows = [(row, "Size", text, None, "neutral", 0, 1) for row, text in enumerate(texts)]
        return pl.DataFrame(rows, schema=SCHEMA, orient="row")

    def finish(self):
        self.reported = self.counts["not_english"]


def backwards(function, shards):
    return map(pickle.loads(pickle.dumps(function)), reversed(list(shards)))


@pytest.fixture
def extract(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "make_extractor", Echo)
    texts = Texts(tmp_path)
    texts.add(REVIEWS)
    return lambda spread, **options: extraction.Extraction(
        texts, OpinionOptions(**options), tmp_path / "saved", spread
    )


def test_shards_that_came_early_outlive_a_fault(extract):
    def first_one_fails(function, shards):
        yield from backwards(function, list(shards)[1:])
        raise KeyboardInterrupt

    def recording(function, shards):
        return map(function, redone.extend(shards) or redone)

    with pytest.raises(KeyboardInterrupt):
        list(extract(first_one_fails))
    redone, resumed = [], extract(recording)
    assert pl.concat(resumed).select("id", text="opinion").equals(REVIEWS)
    assert len(redone) == 1
    resumed.finish()
    assert resumed._reader.extractor.reported == 7


def test_ages_keep_the_order_of_the_reviews(monkeypatch):
    monkeypatch.setattr(extraction, "_AGE_SHARD", 2)
    mentions = pl.concat(extraction.age_mentions([REVIEWS], spread=backwards))
    assert mentions.select("id", "years").rows() == [(n, n + 2) for n in range(7)]


def test_an_llm_is_never_asked_from_a_worker(extract):
    def forbidden(*_):
        pytest.fail("Each worker would spend a budget of its own.")

    assert pl.concat(extract(forbidden, extractor="llm")).height == 7


def test_a_worker_is_told_the_attributes_that_were_found(extract):
    assert pickle.loads(pickle.dumps(extract(map)._reader)).options.attributes == ("Size: fit",)


def test_a_worker_with_other_learned_weights_is_refused(extract, tmp_path):
    (learned := tmp_path / "shop.safetensors").write_text("ours")
    spread = extract(backwards, learned=learned)
    learned.write_text("theirs")
    with pytest.raises(InputError, match="Copy the --learned file"):
        list(spread)
