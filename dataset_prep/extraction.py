"""Run the extractors over many reviews, a batch at a time."""

import hashlib
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from tqdm import tqdm

from dataset_prep.errors import InputError
from dataset_prep.files import whole_file
from dataset_prep.manifest import sha256
from dataset_prep.opinions.extractor import choose_attributes, make_extractor
from dataset_prep.opinions.llm.estimate import Estimate, estimate
from dataset_prep.opinions.options import OpinionOptions
from dataset_prep.texts import Texts, rebatch

_AGE_BATCH = 250_000  # reviews; misspelt units are learned from each batch, so it is large


class Extraction:
    """The opinions of `texts`, in batches. Finished batches are kept in `saved` for a rerun after a fault."""

    def __init__(self, texts: Texts, options: OpinionOptions, saved: Path) -> None:
        sample = texts.sample()
        self._texts = texts
        self._extractor = make_extractor(options, sample)
        self.attributes = self._extractor.attributes
        self.counts: Counter[str] = Counter()
        # The LLM extractor saves each answer itself, and must be free to retry those that failed.
        self._saved = None if options.extractor == "llm" else saved
        settings = [options.quality, options.encoder, options.learned and sha256(options.learned)]
        self._fingerprint = hashlib.sha256(json.dumps([settings, self.attributes, sample]).encode())

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The columns of `texts` but the text itself, and those of the extractor."""
        with tqdm(desc="Opinions", total=self._texts.count, unit=" reviews", disable=None) as progress:
            for batch in rebatch(self._texts, self._extractor.batch_size):
                opinions, counts = self._recall_or_extract(batch["text"].to_list())
                self.counts.update(counts)
                progress.update(batch.height)
                yield _beside(batch, opinions)

    def finish(self) -> None:
        """Raises an InputError if reviews were left undone."""
        self._extractor.finish()

    def _recall_or_extract(self, texts: list[str]) -> tuple[pl.DataFrame, dict[str, int]]:
        if self._saved is None:
            return self._extract(texts)
        fingerprint = self._fingerprint.copy()
        fingerprint.update("\0".join(texts).encode())
        path = self._saved / f"{fingerprint.hexdigest()}.parquet"
        if path.is_file():
            stored = path.read_bytes()
            return pl.read_parquet(stored), json.loads(pl.read_parquet_metadata(stored)["counts"])
        opinions, counts = self._extract(texts)
        self._saved.mkdir(exist_ok=True)
        packed = io.BytesIO()  # polars would report a full disk as an error of its own
        opinions.write_parquet(packed, compression="lz4", metadata={"counts": json.dumps(counts)})
        with whole_file(path) as file:
            file.write(packed.getbuffer())
        return opinions, counts

    def _extract(self, texts: list[str]) -> tuple[pl.DataFrame, dict[str, int]]:
        before = self._extractor.counts.copy()
        return self._extractor.extract(texts), self._extractor.counts - before


def estimate_extraction(texts: Texts, options: OpinionOptions) -> Estimate:
    """What asking an LLM about `texts` would take."""
    if options.extractor != "llm":
        raise InputError("--dry_run estimates the cost of an LLM. Add --extractor=llm, or leave it out.")
    if not texts.count:
        return Estimate()
    attributes = choose_attributes(options, texts.sample())
    return estimate(options, attributes, (text for batch in texts for text in batch["text"]))


def age_mentions(reviews: Iterable[pl.DataFrame], paper_terms: bool = False) -> Iterator[pl.DataFrame]:
    """The columns of `reviews` but the text itself, and those of `mine_ages`."""
    for batch in rebatch(reviews, _AGE_BATCH):
        from dataset_prep.ages.mining import mine_ages  # slow to import, and plain purchases do without

        yield _beside(batch, mine_ages(batch["text"], paper_terms=paper_terms))


def _beside(batch: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    return batch.drop("text")[findings["row"]].hstack(findings.drop("row"))
