"""The one interface of all opinion extractors."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import polars as pl

from dataset_prep.opinions.attributes import Attribute, parse_attributes
from dataset_prep.opinions.options import OpinionOptions

SAMPLE_SIZE = 5000

SCHEMA = pl.Schema(
    {
        "row": pl.UInt32,  # index into the texts
        "attribute": pl.String,  # null outside the chosen attributes
        "opinion": pl.String,
        "aspect": pl.String,  # what the opinion describes; null if the text does not say
        "polarity": pl.String,  # positive, negative or neutral
        "start": pl.UInt32,  # text[start:end] is the opinion
        "end": pl.UInt32,
    }
)


class Extractor(Protocol):
    attributes: list[Attribute]
    counts: Counter[str]  # texts that gave no result, by reason
    batch_size: int  # texts to pass to `extract` at a time

    def extract(self, texts: Sequence[str]) -> pl.DataFrame:
        """The opinions of `texts`, as rows of SCHEMA."""

    def finish(self) -> None:
        """Called after the last batch; raises InputError if reviews were left undone."""


def choose_attributes(options: OpinionOptions, sample: Sequence[str]) -> list[Attribute]:
    """The attributes that the options name, or else those that `sample` discusses most."""
    return parse_attributes(options.attributes) or _builtin(options, sample).attributes


def make_extractor(options: OpinionOptions, sample: Sequence[str]) -> Extractor:
    """The extractor that the options ask for. `sample` is up to SAMPLE_SIZE of the texts it will read."""
    if options.extractor == "llm":
        from dataset_prep.opinions.llm.extractor import LlmExtractor

        return LlmExtractor(options, choose_attributes(options, sample))
    return _builtin(options, sample)


def _builtin(options: OpinionOptions, sample: Sequence[str]) -> Extractor:
    from dataset_prep.opinions.builtin import BuiltinExtractor  # torch is slow to import

    return BuiltinExtractor(options, sample)
