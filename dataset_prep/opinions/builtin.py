"""The extractor that runs on the user's machine."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute, parse_attributes
from dataset_prep.opinions.discovery import find_attributes
from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.opinions.language import not_english
from dataset_prep.opinions.lexicon import Lexicon
from dataset_prep.opinions.matching import Matcher
from dataset_prep.opinions.meanings import Meanings
from dataset_prep.opinions.negation import polarity
from dataset_prep.opinions.options import OpinionOptions
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.rows import opinion_rows
from dataset_prep.opinions.spans import read
from dataset_prep.opinions.weights import load_tagger, read_about, shipped
from dataset_prep.opinions.words import Words, split_words, valid

logger = logging.getLogger(__name__)

_SAMPLE_CHARACTERS = 400_000
_PROMISING = 0.15


class BuiltinExtractor:
    """A tagger finds the opinions; a matcher gives their attributes, unless the tagger has learned them."""

    batch_size = 2048

    def __init__(self, options: OpinionOptions, sample: Sequence[str]) -> None:
        self.counts: Counter[str] = Counter()
        self.attributes = parse_attributes(options.attributes)
        path = options.learned or shipped(options.quality)
        about = read_about(path)
        self._matcher = None
        if about.attributes:
            self.attributes = self.attributes or [Attribute(name) for name in about.attributes]
            self._columns = _columns(self.attributes, about.attributes)
        self._encoder = Encoder(about.encoder, about.revision)
        # Beside the best tagger the fast one is cheap. It scouts ahead, and it errs in other places.
        paths = [shipped("fast"), path] if path == shipped("best") else [path]
        self._taggers = [load_tagger(path, self._encoder) for path in paths]
        if not about.attributes:
            self._matcher = self._study(sample)

    def extract(self, texts: Sequence[str]) -> pl.DataFrame:
        texts = [valid(text) for text in texts]
        words, foreign = _english(texts)
        self.counts += Counter(not_english=foreign)
        pieces = Pieces(self._encoder, words.vocabulary)
        match = self._matcher and self._matcher.over(words.vocabulary)
        names = [attribute.name for attribute in self.attributes]
        found = [pl.DataFrame(schema=SCHEMA)]
        for chunk in self._worth_reading(words, pieces).chunks(self._taggers[-1].words_a_step):
            spans = read(self._taggers, chunk, pieces)
            scores = match(chunk, spans) if match else spans.learned_scores()[:, self._columns]
            found.append(opinion_rows(texts, chunk, spans, scores, names))
        rows = pl.concat(found, rechunk=True)
        return rows.with_columns(polarity=polarity(pl.col("opinion"), pl.col("polarity")))

    def finish(self) -> None:
        if foreign := self.counts["not_english"]:
            logger.warning(
                "Reviews skipped because they are not in English: %s. --extractor=llm can read them.",
                f"{foreign:,}",
            )

    def _worth_reading(self, words: Words, pieces: Pieces) -> Words:
        """If there is a scout, only the sentences in which it sees a chance of an opinion."""
        if len(self._taggers) == 1:
            return words
        promising = np.zeros(len(words) + 1, bool)
        for chunk in words.chunks(self._taggers[0].words_a_step):
            spans = read(self._taggers[:1], chunk, pieces)
            promising[chunk.sentence[spans.first[spans.confidence > _PROMISING]]] = True
        return words[promising[words.sentence]]

    def _study(self, sample: Sequence[str]) -> Matcher:
        """Learn the vocabulary of the user's texts, and their attributes if none were named."""
        texts = [text[:5000] for text in sample]
        # An empty sample would need special cases in every step; a full stop has no opinion either.
        words, _ = _english([".", *texts[:: sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1]])
        spans = read(self._taggers[:1], words, Pieces(self._encoder, words.vocabulary))
        meanings = Meanings(self._encoder)
        if not self.attributes:
            self.attributes = find_attributes(words, spans, meanings)
            logger.info("The most discussed attributes: %s", ", ".join(a.name for a in self.attributes))
        return Matcher(Lexicon(meanings, self.attributes), words, spans)


def _english(texts: Sequence[str]) -> tuple[Words, int]:
    """The words of the English texts, and the number of other texts."""
    words = split_words(texts)
    foreign = not_english(texts, words)
    if foreign.any():  # again, so that no time goes on their vocabulary
        words = split_words(["" if skip else text for text, skip in zip(texts, foreign, strict=True)])
    return words, int(foreign.sum())


def _columns(wanted: list[Attribute], learned: list[str]) -> list[int]:
    known = [name.lower() for name in learned]
    if missing := [attribute.name for attribute in wanted if attribute.name.lower() not in known]:
        raise InputError(
            f"The --learned file knows {', '.join(learned)}, but not {', '.join(missing)}. "
            "Leave --attributes out, or learn from labels that have these attributes."
        )
    return [known.index(attribute.name.lower()) for attribute in wanted]
