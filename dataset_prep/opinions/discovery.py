"""Find the attributes that a sample of reviews discusses most."""

import numpy as np
from numpy.typing import NDArray

from dataset_prep.opinions.attributes import AUTO, Attribute
from dataset_prep.opinions.glossary import glossary, word_list
from dataset_prep.opinions.lexicon import nearest
from dataset_prep.opinions.meanings import Meanings
from dataset_prep.opinions.spans import SURE, Spans
from dataset_prep.opinions.words import Indexes, Words, opens, ranges

HOW_MANY = 7
_SAME_WORD = 0.8
_RELATED = 0.6
# "Small" may speak of size, but "the size" surely does.
_IMPLIED = 0.3


def find_attributes(words: Words, spans: Spans, meanings: Meanings) -> list[Attribute]:
    """Take the candidate that explains opinions in the most texts, set those opinions aside, and repeat."""
    vocabulary = words.vocabulary.to_list()
    vectors = meanings(vocabulary)

    def alike(others: list[str], cosine: float = _SAME_WORD) -> NDArray[np.bool_]:
        return (nearest(vectors, meanings(others))[:, 0] > cosine).numpy()

    spans = spans[spans.confidence > SURE]
    stated = spans.aspect_last > spans.aspect_first
    heads = words.word[spans.aspect_last - 1]
    candidates = {entry.names[0].capitalize(): alike(entry.words) for entry in glossary()}
    known = [
        *word_list("general"),
        *_products(words, heads[stated]),
        *(w for entry in glossary() for w in entry.words),
    ]
    for word in _commonest(words, heads[stated], ~alike(known, _RELATED)):
        candidates.setdefault(vocabulary[word].capitalize(), alike([vocabulary[word]]))
    candidates.pop(AUTO.capitalize(), None)  # it could not be given back as --attributes

    covers = np.stack(list(candidates.values()), axis=1)  # [vocabulary, candidates]
    inside, offsets = ranges(spans.first, spans.last)
    implied = np.logical_or.reduceat(covers[words.word[inside]], offsets)
    explained = np.maximum(covers[heads] & stated[:, None], _IMPLIED * implied)
    text_starts = np.flatnonzero(opens(words.row[spans.first]))
    names: list[str] = []
    while len(names) < HOW_MANY:
        texts = np.maximum.reduceat(explained, text_starts).sum(0)
        if not texts.any():
            break
        names.append(list(candidates)[texts.argmax()])
        explained = (explained - explained[:, [texts.argmax()]]).clip(0)
    return [Attribute(name) for name in names or ["Quality"]]


def _products(words: Words, aspects: Indexes) -> list[str]:
    """Words for the product itself, which is no attribute: people write "this blender" but "the lid"."""
    size = len(words.vocabulary)
    pointer = words.among(["this", "these"])
    pointed_at = np.bincount(words.word, np.roll(pointer, 1), size)
    products = _commonest(words, aspects, pointed_at > 0.08 * np.bincount(words.word, minlength=size))
    return words.vocabulary.gather(products).to_list()


def _commonest(words: Words, aspects: Indexes, allowed: NDArray[np.bool_]) -> Indexes:
    readable = words.vocabulary.str.contains(r"^\p{L}{3,}$").to_numpy()
    counts = np.bincount(aspects, minlength=len(allowed)) * (readable & allowed)
    commonest = np.argsort(-counts, kind="stable")[: 4 * HOW_MANY]
    return commonest.compress(counts[commonest] >= 3)
