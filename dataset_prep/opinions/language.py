"""Which texts are not English. The taggers would find false opinions in them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

from dataset_prep.opinions.words import Words, valid

# Common in English and, unlike "a", "in" or "is", in no other language.
_ONLY_ENGLISH = ["the", "and", "this", "that", "it", "with", "but", "very", "you", "they", "not", "were"]
_ENGLISH_SHARE = 0.08
_ODDS = 10


def not_english(texts: Sequence[str], words: Words) -> NDArray[np.bool_]:
    """True for each text that is clearly in another language. Doubtful, short ones count as English."""
    lettered = np.bincount(words.row, words.matching(r"\p{L}"), len(texts))
    english = np.bincount(words.row, words.among(_ONLY_ENGLISH), len(texts))
    foreign = np.zeros(len(texts), bool)
    # Those words clear most texts at no cost; only the rest need the identifier.
    for row in np.flatnonzero(english < _ENGLISH_SHARE * lettered).tolist():
        if lettered[row] > 1 or not texts[row].isascii():  # "Yum" could be anything
            ranking = _identifier().rank(valid(texts[row][:1000]).lower())
            foreign[row] = ranking[0][1] > _ODDS * dict(ranking)["en"]
    return foreign


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
