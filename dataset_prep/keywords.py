"""A review's keywords: its uncommon words, among them the places, brands and dishes that no opinion holds."""

from collections.abc import Iterator

import polars as pl

from dataset_prep.texts import Texts, rebatch

COMMON_SHARE, COMMON_COUNT = 0.02, 20  # a word that passes both, in reviews of the sample, is no keyword
_BATCH = 20_000
_WORDS = pl.col("text").str.to_lowercase().str.extract_all(r"\w{2,}")


def keywords(texts: Texts) -> Iterator[pl.DataFrame]:
    """`row` and `keywords`, for the reviews that have any. The words are distinct and sorted."""
    sample = pl.DataFrame({"text": texts.sample()}, {"text": pl.String})
    counts = sample.select(_WORDS.list.unique().explode().drop_nulls())["text"].value_counts()
    common = counts.filter(pl.col("count") > max(COMMON_SHARE * sample.height, COMMON_COUNT))["text"]
    uncommon = _WORDS.list.filter(~pl.element().is_in(common.implode())).list.unique().list.sort()
    for batch in rebatch(texts, _BATCH):
        found = batch.lazy().select("row", keywords=uncommon.list.join(" "))
        yield found.filter(pl.col("keywords") != "").collect(engine="streaming")
