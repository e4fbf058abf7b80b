"""The demo's synthetic shop with the shape of a large real one, and reviews short enough to make millions."""

from pathlib import Path

import numpy as np
import polars as pl

from dataset_prep.opinions.glossary import word_list
from dataset_prep.sources import demo_words
from dataset_prep.sources.demo import Shop

ADVERBS = ["very", "really", "so", "pretty", "quite", "super", "extremely", "rather", "fairly", "truly"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
ASPECTS = [aspect for topic in demo_words.TOPICS.values() for aspect in topic.aspects]


class LargeShop(Shop):
    """Most families review once or twice and a few do hundreds of times. New phrases never stop coming."""

    activity_spread = 1.5

    def reviews(self, purchases: pl.DataFrame) -> pl.DataFrame:
        reviews = super().reviews(purchases)
        liked = reviews["rating"].to_numpy() > 3
        # A third keep the demo's first sentence, which often tells a child's age.
        opening = pl.when(pl.Series(self._random.random(len(liked)) < 1 / 3)).then(
            pl.col("text").str.extract(r"^[^.]*\.", 0)
        )
        text = pl.concat_str(opening, self._opinion(liked), separator=" ", ignore_nulls=True)
        return reviews.drop("headline").with_columns(text=text)

    def _opinion(self, liked) -> pl.Expr:
        count = len(liked)
        praise, blame = (self._draw(word_list(name), count) for name in ("praise", "blame"))
        # Zipf's law over real adverbs and then coined ones, so that the vocabulary has no end.
        ranks, which = np.unique(self._random.zipf(1.25, count) - 1, return_inverse=True)
        adverbs = pl.Series([_adverb(rank) for rank in ranks.tolist()]).gather(which)
        adjectives = praise.zip_with(pl.Series(liked), blame)
        return pl.format("The {} is {} {}.", self._draw(ASPECTS, count), adverbs, adjectives)

    def _draw(self, words, count: int) -> pl.Series:
        return pl.Series(words).gather(self._random.integers(len(words), size=count))


def _adverb(rank: int) -> str:
    if rank < len(ADVERBS):
        return ADVERBS[rank]
    word = "ly"
    while rank:
        rank, digit = divmod(rank, len(SYLLABLES))
        word = SYLLABLES[digit] + word
    return word


def write_shop(folder: Path, reviews: int, seed: int = 1) -> Path:
    """A review file and its item file, with a user for every 3 reviews and an item for every 15."""
    return LargeShop(reviews, reviews // 3, reviews // 15, seed).write(folder)
