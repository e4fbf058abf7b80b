"""Find the misspelt units of a set of reviews: words that are spelt almost like a unit, and used like one."""

import random
import re
from collections import Counter
from itertools import cycle, islice

import polars as pl
from nltk import edit_distance

from dataset_prep.ages.candidates import ascii_words
from dataset_prep.ages.words import NUMBER_WORD, UNITS

WINDOW = 3
BACKGROUND_REVIEWS = 20_000
BACKGROUND_WINDOWS = 10_000
WINDOWS_A_WORD = 30
MOST_LOOKALIKES = 200
# A word needs this many uses after a number before its vector is trusted as a landmark.
LANDMARK_USES = 10

_NUMBER = ascii_words(rf"(?:[0-9]+(?:[./][0-9]+)?|\b{NUMBER_WORD}\b)")
_TOKEN = re.compile(r"[a-z]+|#")


def lookalike(word: str) -> str | None:
    """The unit that `word` could be: one slip away from it, or the unit with letters left out."""
    for unit in ("month", "week", "year"):
        if word[:1] != unit[0] or word in UNITS or len(word) < 3:
            continue
        letters = iter(unit + "s")
        slips = min(edit_distance(word, form, transpositions=True) for form in (unit, unit + "s"))
        if slips == 1 or all(letter in letters for letter in word):
            return unit
    return None


def learn_spellings(texts: pl.Series) -> dict[str, str]:
    """Misspelt units and what they stand for, such as {"motnhs": "month"}. The same texts give the same answer."""
    uses = _matches(texts, rf"(?i){_NUMBER}[ -]?[mwy][a-z]{{2,6}}(?-u:\b)(?:[ -]old)?").with_columns(
        word=pl.col("match").str.extract(r"([mwy][a-z]+)(?:[ -]old)?$"),
        old=pl.col("match").str.contains("[ -]old$"),
    )
    words = uses.group_by("word").agg(pl.len(), pl.col("old").mean(), pl.col("row").head(WINDOWS_A_WORD))
    words = words.drop_nulls().sort("len", "word", descending=True)
    units = {word: unit for word in words["word"] if (unit := lookalike(word))}
    words = words.filter(pl.col("word").is_in(list(units))).head(MOST_LOOKALIKES)
    # "6 moths old" needs no model, so a handful of reviews is enough for it.
    certain = words.filter(pl.col("old") >= 0.5)["word"].to_list()
    doubtful = words.filter(pl.col("old") < 0.5)
    return {word: units[word] for word in certain + _used_like_units(doubtful, texts)}


def _matches(texts: pl.Series, pattern: str) -> pl.DataFrame:
    found = pl.DataFrame({"match": texts.str.extract_all(pattern)}).with_row_index("row")
    return found.explode("match").drop_nulls().with_columns(pl.col("match").str.to_lowercase())


def _windows(texts: pl.Series, limit: int) -> list[tuple[str, list[str]]]:
    """Each word that follows a number, with its neighbours. Every number reads "#"."""
    windows: list[tuple[str, list[str]]] = []
    for text in texts.drop_nulls().str.to_lowercase().str.replace_all(_NUMBER, "#"):
        tokens = _TOKEN.findall(text)
        places = [at for at in range(1, len(tokens)) if tokens[at - 1] == "#"]
        windows += [(tokens[at], tokens[max(at - WINDOW, 0) : at + WINDOW + 1]) for at in places]
        if len(windows) >= limit:
            break
    return windows[:limit]


def _used_like_units(doubtful: pl.DataFrame, texts: pl.Series) -> list[str]:
    """The words whose nearest landmark, by Word2Vec, is a unit rather than "pounds", "stars" or "pack"."""
    if doubtful.is_empty():
        return []
    background = _windows(texts.gather_every(len(texts) // BACKGROUND_REVIEWS + 1), BACKGROUND_WINDOWS)
    counts = Counter(word for word, _ in background)
    landmarks = [word for word, count in counts.items() if count >= LANDMARK_USES and not lookalike(word)]
    if not UNITS.keys() & landmarks or UNITS.keys() >= set(landmarks):
        return []

    from gensim.models import Word2Vec  # a second to import, and most small inputs never get here

    sentences = [window for _, window in background]
    words = []
    for word, rows in doubtful.select("word", "row").iter_rows():
        found = _windows(texts.gather(rows), BACKGROUND_WINDOWS)
        if own := [window for centre, window in found if centre == word]:
            # A slip may occur once, which would leave its vector where it started.
            sentences += islice(cycle(own), WINDOWS_A_WORD)
            words.append(word)
    random.Random(0).shuffle(sentences)
    # One worker and a seed make training repeatable.
    vectors = Word2Vec(sentences, vector_size=32, window=WINDOW, min_count=3, sg=1, workers=1, seed=0).wv
    return [word for word in words if vectors.most_similar_to_given(word, landmarks) in UNITS]
