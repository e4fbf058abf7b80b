"""Find the misspelt units of a set of reviews: words spelt almost like a unit, and used like one."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import fmean

import polars as pl
from nltk import edit_distance

from dataset_prep.ages.candidates import ascii_words
from dataset_prep.ages.words import NUMBER_WORD, UNITS

WINDOW = 3
# These four bound the cost, however many reviews there are.
TRAINING_REVIEWS = 10_000
TRAINING_WINDOWS = 10_000
USES_A_WORD = 20
MOST_LOOKALIKES = 200
# A use looks like a unit's if a unit is among this many words that Word2Vec would put in its place.
GUESSES = 10
# On fewer windows Word2Vec guesses at random.
FEWEST_WINDOWS = 500

_NUMBER = ascii_words(rf"(?:[0-9]+(?:[./][0-9]+)?|\b{NUMBER_WORD}\b)")
_TOKEN = re.compile(r"[a-z]+|#")


def lookalike(word: str) -> str | None:
    """The unit that `word` could be: one slip away from it, or the unit with letters left out."""
    for unit in ("month", "week", "year"):
        if len(word) < 3 or word[0] != unit[0] or word in UNITS:
            continue
        letters = iter(unit + "s")
        slips = min(edit_distance(word, form, transpositions=True) for form in (unit, unit + "s"))
        if slips == 1 or all(letter in letters for letter in word):
            return unit
    return None


def learn_spellings(texts: pl.Series) -> dict[str, str]:
    """Misspelt units and what they stand for, such as {"motnhs": "month"}. Repeatable."""
    uses = _matches(texts, rf"{_NUMBER}[ -]?(?P<word>[mwy][a-z]{{2,6}})\b(?P<old>[ -]old\b)?")
    words = uses.group_by("word").agg(pl.len(), pl.col("old").is_not_null().mean())
    words = words.drop_nulls().sort("len", "word", descending=True)
    units = {word: unit for word in words["word"] if (unit := lookalike(word))}
    words = words.filter(pl.col("word").is_in(list(units))).head(MOST_LOOKALIKES)
    # "6 moths old" needs no model, so one review is enough for it.
    certain = words.filter(pl.col("old") >= 0.5)["word"].to_list()
    doubtful = words.filter(pl.col("old") < 0.5)["word"].to_list()
    return {word: units[word] for word in certain + _used_like_units(doubtful, texts)}


def _used_like_units(words: list[str], texts: pl.Series) -> list[str]:
    """The words in whose place Word2Vec mostly expects a unit: "monhs", but not "mouth".

    A slip may occur just once, too seldom to earn a vector, so its neighbours' vectors speak for it.
    """
    if not words:
        return []
    sample = texts.gather_every(len(texts) // TRAINING_REVIEWS + 1)
    training = list(islice(_windows(sample, lambda tokens, at: tokens[at - 1] == "#"), TRAINING_WINDOWS))
    if len(training) < FEWEST_WINDOWS:
        return []

    from gensim.models import Word2Vec  # slow to import, and most small inputs never get here

    # One worker and a seed make training repeatable.
    model = Word2Vec(training, vector_size=32, window=WINDOW, sample=0, epochs=8, workers=1, seed=0)

    def expects_a_unit(window: list[str], word: str) -> bool:
        neighbours = [token for token in window if token != word and token in model.wv]
        guesses = model.predict_output_word(neighbours, topn=GUESSES) if "#" in neighbours else []
        return any(guess in UNITS for guess, _ in guesses)

    def share_like_a_unit(word: str) -> float:
        rows = uses.filter(word=word)["row"].unique(maintain_order=True).head(USES_A_WORD)
        windows = _windows(texts.gather(rows), lambda tokens, at: tokens[at] == word)
        return fmean([expects_a_unit(window, word) for window in islice(windows, USES_A_WORD)] or [0])

    uses = _matches(texts, rf"(?:\b|[0-9])(?P<word>{'|'.join(words)})\b")
    return [word for word in words if share_like_a_unit(word) >= 0.5]


def _matches(texts: pl.Series, pattern: str) -> pl.DataFrame:
    """One row a match, in any case: its `row`, and its named groups in lower case."""
    pattern = ascii_words(pattern)
    found = pl.DataFrame({"match": texts.str.extract_all(f"(?i){pattern}")}).with_row_index("row")
    groups = pl.col("match").str.to_lowercase().str.extract_groups(pattern)
    return found.explode("match").drop_nulls().with_columns(groups).unnest("match")


def _windows(texts: pl.Series, is_centre: Callable[[list[str], int], bool]) -> Iterator[list[str]]:
    """The tokens within the window of each centre. Every number reads "#"."""
    for text in texts.drop_nulls().str.to_lowercase().str.replace_all(_NUMBER, "#"):
        tokens = ["", *_TOKEN.findall(text)]
        for at in range(1, len(tokens)):
            if is_centre(tokens, at):
                yield tokens[max(at - WINDOW, 1) : at + WINDOW + 1]
