"""Run the extractors over many reviews, a shard at a time."""

import hashlib
import io
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from dataset_prep.errors import InputError
from dataset_prep.files import whole_file
from dataset_prep.manifest import sha256
from dataset_prep.opinions.extractor import choose_attributes, make_extractor
from dataset_prep.opinions.llm.estimate import Estimate, estimate
from dataset_prep.opinions.options import OpinionOptions
from dataset_prep.spread import Spread
from dataset_prep.texts import Texts, rebatch

logger = logging.getLogger(__name__)

_AGE_SHARD = 250_000  # reviews; misspelt units are learned from each shard, so it is large


class Extraction:
    """The opinions of `texts`, in shards. Finished shards are kept in `saved` for a rerun after a fault."""

    def __init__(self, texts: Texts, options: OpinionOptions, saved: Path, spread: Spread = map) -> None:
        self._texts, self._saved, self._spread = texts, saved, spread
        self._reader = _Reader(options, texts.sample())
        self.attributes = self._reader.extractor.attributes
        self.counts: Counter[str] = Counter()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The columns of `texts` but the text itself, and those of the extractor."""
        shards = rebatch(self._texts, self._reader.extractor.batch_size)
        with tqdm(desc="Opinions", total=self._texts.count, unit=" reviews", disable=None) as progress:
            find = self._ask if self._reader.options.extractor == "llm" else self._recall_or_extract
            for opinions, counts in find(shards, progress):
                self.counts.update(counts)
                yield opinions

    def finish(self) -> None:
        """Raises an InputError if reviews were left undone."""
        self._reader.extractor.counts = self.counts  # with those of earlier attempts and of other machines
        self._reader.extractor.finish()

    def _ask(self, shards: Iterable[pl.DataFrame], progress: Any) -> Iterator[tuple[pl.DataFrame, Any]]:
        """The LLM extractor saves each answer itself, and must be free to retry those that failed."""
        if self._spread is not map:
            logger.info("The LLM is asked from this machine alone, under one budget, rate limit and cache.")
        for shard in shards:
            yield self._reader.read(shard)
            progress.update(shard.height)

    def _recall_or_extract(
        self, shards: Iterable[pl.DataFrame], progress: Any
    ) -> Iterator[tuple[pl.DataFrame, Any]]:
        """Save the missing shards in the order in which they finish, and then read all in their own."""
        settings, names = self._reader.fingerprint(), []

        def missing() -> Iterator[tuple[str, pl.DataFrame]]:
            for shard in shards:
                names.append(
                    f"{hashlib.sha256(settings + shard.write_ndjson().encode()).hexdigest()}.parquet"
                )
                if (self._saved / names[-1]).is_file():
                    progress.update(shard.height)
                else:
                    yield names[-1], shard

        for name, reviews, packed in self._spread(self._reader.pack, missing()):
            self._saved.mkdir(exist_ok=True)
            with whole_file(self._saved / name) as file:
                file.write(packed)
            progress.update(reviews)
        for name in names:
            packed = (self._saved / name).read_bytes()
            yield pl.read_parquet(packed), json.loads(pl.read_parquet_metadata(packed)["counts"])


class _Reader:
    """An extractor that travels as its recipe, so that a worker builds one for its own hardware."""

    def __init__(self, options: OpinionOptions, sample: list[str], learned_hash: str | None = None) -> None:
        self.options, self._sample = options, sample
        self.extractor = make_extractor(options, sample)
        self._learned_hash = sha256(options.learned) if options.learned else None
        if learned_hash not in (None, self._learned_hash):
            raise InputError(f"{options.learned} is another file here. Copy the --learned file to that path.")

    def __reduce__(self) -> tuple[Any, ...]:
        # Attributes that were found are named, since other hardware might find others.
        named = tuple(attribute.text for attribute in self.extractor.attributes)
        change = {"learned": path.absolute()} if (path := self.options.learned) else {"attributes": named}
        return _Reader, (self.options.model_copy(update=change), self._sample, self._learned_hash)

    def fingerprint(self) -> bytes:
        """Of all that decides a shard's opinions, but for the shard."""
        settings = [self.options.quality, self._learned_hash, self.extractor.attributes, self._sample]
        return hashlib.sha256(json.dumps(settings).encode()).digest()

    def read(self, shard: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
        before = self.extractor.counts.copy()
        opinions = _beside(shard, self.extractor.extract(shard["text"].to_list()))
        return opinions, self.extractor.counts - before

    def pack(self, named: tuple[str, pl.DataFrame]) -> tuple[str, int, bytes]:
        """The shard's name, its number of reviews, and its opinions and counts as a Parquet file."""
        name, shard = named
        opinions, counts = self.read(shard)
        packed = io.BytesIO()
        opinions.write_parquet(packed, compression="lz4", metadata={"counts": json.dumps(counts)})
        return name, shard.height, packed.getvalue()


def estimate_extraction(texts: Texts, options: OpinionOptions) -> Estimate:
    """What asking an LLM about `texts` would take."""
    if options.extractor != "llm":
        raise InputError("--dry_run estimates the cost of an LLM. Add --extractor=llm, or leave it out.")
    if not texts.count:
        return Estimate()
    attributes = choose_attributes(options, texts.sample())
    return estimate(options, attributes, (text for batch in texts for text in batch["text"]))


def age_mentions(
    reviews: Iterable[pl.DataFrame], paper_terms: bool = False, spread: Spread = map
) -> Iterator[pl.DataFrame]:
    """The columns of `reviews` but the text itself, and those of `mine_ages`."""
    early: dict[int, pl.DataFrame] = {}
    due = 0
    for number, mentions in spread(partial(_mine, paper_terms), enumerate(rebatch(reviews, _AGE_SHARD))):
        early[number] = mentions
        while due in early:
            yield early.pop(due)
            due += 1


def _mine(paper_terms: bool, numbered: tuple[int, pl.DataFrame]) -> tuple[int, pl.DataFrame]:
    from dataset_prep.ages.mining import mine_ages  # slow to import, and plain purchases do without

    number, shard = numbered
    return number, _beside(shard, mine_ages(shard["text"], paper_terms=paper_terms))


def _beside(shard: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    return shard.drop("text")[findings["row"]].hstack(findings.drop("row"))
