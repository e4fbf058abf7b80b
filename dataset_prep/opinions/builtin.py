"""The extractor that runs on the user's machine."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
import torch

from dataset_prep.opinions.attributes import parse_attributes
from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.opinions.features import Features
from dataset_prep.opinions.glossary import FUNCTION_WORDS
from dataset_prep.opinions.lexicon import Lexicon
from dataset_prep.opinions.matching import Matcher
from dataset_prep.opinions.meanings import Meanings
from dataset_prep.opinions.options import OpinionOptions
from dataset_prep.opinions.spans import Scores, Spans, decode
from dataset_prep.opinions.tagger import POLARITIES, Tags
from dataset_prep.opinions.weights import load_tagger, shipped
from dataset_prep.opinions.words import Indexes, Words, split_words

_SAMPLE_CHARACTERS = 400_000
_WORDS_A_STEP = {"fast": 8192, "best": 65536}


class BuiltinExtractor:
    def __init__(self, options: OpinionOptions, sample: Sequence[str]) -> None:
        self.counts: Counter[str] = Counter()
        self.attributes = parse_attributes(options.attributes)
        tagger, about = load_tagger(options.learned or shipped(options.quality))
        self._encoder = Encoder(about.encoder, about.revision)
        self._tagger = tagger.to(self._encoder.device, self._encoder.dtype)
        self._step = _WORDS_A_STEP[about.quality]
        self.batch_size = 2048

        words = split_words(_thin(sample))
        _, spans = self._read(words, Features(self._encoder, words.vocabulary))
        meanings = Meanings(self._encoder)
        self._matcher = Matcher(Lexicon(meanings, self.attributes), words, spans)

    def extract(self, texts: Sequence[str]) -> pl.DataFrame:
        words = split_words(texts)
        features = Features(self._encoder, words.vocabulary)
        senses = self._matcher.senses(words.vocabulary.to_list())
        found = [pl.DataFrame(schema=SCHEMA)]
        for chunk in words.chunks(self._step):
            _, spans = self._read(chunk, features)
            found.append(self._rows(texts, chunk, spans, self._matcher(senses, chunk, spans).numpy()))
        return pl.concat(found, rechunk=True)

    def finish(self) -> None:
        pass

    def _read(self, words: Words, features: Features) -> tuple[Tags, Spans]:
        context = None if self._tagger.context is None else features.in_context(words)
        tags = self._tagger(features.alone[words.word], context, words.passage)
        tags = Tags(*(part.cpu() for part in tags))
        return tags, decode(tags, words)

    def _rows(self, texts: Sequence[str], words: Words, spans: Spans, chances: Scores) -> pl.DataFrame:
        attribute = chances.argmax(1)
        belief = torch.sigmoid(0.8 * torch.from_numpy(spans.confidence).logit(0.01) + 1.3).numpy()
        score = chances.max(1) * belief
        # A text's best sign of an attribute needs less than a further one does.
        group = words.passage[spans.first] * len(self.attributes) + attribute
        best = pl.DataFrame({"group": group, "score": score}).select(pl.col("score").max().over("group"))
        matched = score > np.where(score == best["score"].to_numpy(), 0.28, 0.45)
        keep = np.flatnonzero(matched | (spans.confidence > 0.5))

        def quote(first: Indexes, last: Indexes) -> list[str | None]:
            places = zip(
                words.row[first].tolist(),
                words.start[first].tolist(),
                words.end[last - 1].tolist(),
                (last > first).tolist(),
                strict=True,
            )
            return [texts[row][start:end] if stated else None for row, start, end, stated in places]

        first, last = spans.first[keep], spans.last[keep]
        names = pl.Series([*(attribute.name for attribute in self.attributes), None], dtype=pl.String)
        columns = {
            "row": words.row[first],
            "attribute": names.gather(np.where(matched, attribute, len(self.attributes))[keep]),
            "opinion": quote(first, last),
            "aspect": quote(spans.aspect_first[keep], spans.aspect_last[keep]),
            "polarity": pl.Series(POLARITIES).gather(spans.polarity[keep]),
            "start": words.start[first],
            "end": words.end[last - 1],
        }
        return pl.DataFrame(columns, SCHEMA)


def _thin(sample: Sequence[str]) -> list[str]:
    """Texts from all over the sample, as many as are worth reading twice."""
    texts = [text[:5000] for text in sample]
    return texts[:: sum(map(len, texts)) // _SAMPLE_CHARACTERS + 1]
