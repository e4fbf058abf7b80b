"""The opinions or ages of a file that needs only a text column, as JSON Lines."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.extraction import Extraction, age_mentions, estimate_extraction
from dataset_prep.files import WorkFolder, first_writer, whole_file
from dataset_prep.opinions.llm.estimate import Estimate
from dataset_prep.options import ExtractOptions, ReadOptions
from dataset_prep.sources.columns import TEXTS
from dataset_prep.sources.reviews import ReviewFile
from dataset_prep.spread import Spread
from dataset_prep.texts import Texts

OPINION_COLUMNS = dict.fromkeys(["review_id", "attribute", "opinion", "aspect", "polarity"], pl.String)
AGE_COLUMNS = {
    "review_id": pl.String,
    "years": pl.Float64,
    "kind": pl.String,
    "own": pl.Boolean,
    "words": pl.String,
}


def review_ids() -> pl.Expr:
    """The file's own id of each review, or else its number, from 1."""
    return pl.coalesce("review_id", (pl.col("row") + 1).cast(pl.String))


def export_opinions(source: Path, out: Path, options: ExtractOptions, spread: Spread = map) -> Counter[str]:
    """Write a line an opinion. Returns the numbers of reviews and opinions, and the extractor's counts."""
    counts: Counter[str] = Counter()
    reviews, out = _read(source, options, counts), _checked(out, source)
    with first_writer(out), WorkFolder(out) as work:
        texts = _set_aside(reviews, work.scratch)  # so a broken line shows before the long step, not in it
        extraction = Extraction(texts, options, work.saved, spread)
        counts["opinions"] = _write((batch.select(*OPINION_COLUMNS) for batch in extraction), out, work)
    extraction.finish()  # after the writing, so that a few failed reviews do not withhold the rest
    counts.update(extraction.counts)
    return counts


def estimate_export(source: Path, options: ExtractOptions) -> Estimate:
    """What `export_opinions` would ask of an LLM."""
    with tempfile.TemporaryDirectory() as scratch:
        return estimate_extraction(_set_aside(_read(source, options, Counter()), Path(scratch)), options)


def export_ages(source: Path, out: Path, options: ReadOptions, spread: Spread = map) -> Counter[str]:
    """Write a line an age mention. Returns the numbers of reviews and mentions."""
    counts: Counter[str] = Counter()
    reviews, out = _read(source, options, counts), _checked(out, source)
    with first_writer(out), WorkFolder(out) as work:
        mentions = age_mentions(reviews, spread=spread)
        counts["ages"] = _write((batch.select(*AGE_COLUMNS) for batch in mentions), out, work)
    return counts


def _read(source: Path, options: ReadOptions, counts: Counter[str]) -> Iterator[pl.DataFrame]:
    file = ReviewFile(source, options, TEXTS)  # a missing file or column shows at once

    def batches() -> Iterator[pl.DataFrame]:
        for batch in file:
            counts.update(reviews=batch.height, without_text=batch["text"].null_count())
            yield batch.select("row", review_ids(), "text").drop_nulls("text")
        if counts["without_text"] == counts["reviews"]:
            raise InputError(
                f"Every text of {source} is empty. Name the right column with --columns text=COLUMN."
            )

    return batches()


def _set_aside(reviews: Iterable[pl.DataFrame], folder: Path) -> Texts:
    texts = Texts(folder)
    for batch in reviews:
        texts.add(batch)
    return texts


def _checked(out: Path, source: Path) -> Path:
    if out.exists() and (not out.is_file() or out.samefile(source)):
        problem = "the review file itself" if out.is_file() else "not a file"
        raise InputError(f"--out={out} is {problem}. Name a file to write, such as found.jsonl.")
    return out.resolve()


def _write(batches: Iterable[pl.DataFrame], out: Path, work: WorkFolder) -> int:
    lines = 0
    with whole_file(out, work.scratch / "partial") as file:
        for batch in batches:
            file.write(batch.write_ndjson().encode())
            lines += batch.height
    return lines
