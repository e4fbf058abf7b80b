"""What goes into each file of a prepared dataset."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from dataset_prep.atomic import write_atomic, write_vectors
from dataset_prep.extraction import Extraction, age_mentions
from dataset_prep.files import WorkFolder
from dataset_prep.given import given_opinions
from dataset_prep.interactions import Interactions
from dataset_prep.keywords import keywords
from dataset_prep.manifest import Manifest, Source, recorded_options
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.options import PrepareOptions
from dataset_prep.sources.items import describe, read_items
from dataset_prep.spread import Spread

logger = logging.getLogger(__name__)

_OPINIONS_A_WRITE = 500_000
# Few distinct strings recur in millions of opinions.
_OPINION = dict.fromkeys(["attribute", "opinion", "aspect", "polarity"], pl.Categorical())


def write_contents(
    path: Path,
    source: Source,
    options: PrepareOptions,
    item_file: Path | None,
    stem: Path,
    work: WorkFolder,
    spread: Spread,
) -> Manifest:
    """Write the files named `stem` plus an ending, and describe them."""
    interactions = Interactions(path, options, work.scratch)
    records = _item_records(interactions, item_file, options)  # before the long step, in case it is broken
    opinions, attributes, extractor, undone = _opinions(interactions, options, work.saved, spread)
    if options.drop_unmentioned:
        mentioning = opinions.drop_nulls("attribute")["row"].unique().implode()
        fix = "They mention none of the attributes. Give --drop_unmentioned=False, or other --attributes."
        interactions.keep(pl.col("row").is_in(mentioning), "unmentioned", fix)
        interactions.keep_core()
    kept = interactions.kept
    opinions = opinions.join(kept.select("row"), on="row", how="semi", maintain_order="left")
    reviewed = kept["item"].unique(maintain_order=True)
    cold = records["item"].filter(~records["item"].is_in(interactions.valid["item"].implode()))
    items = describe(
        pl.concat([reviewed, cold.unique(maintain_order=True)]) if options.cold_items else reviewed, records
    )

    def write(ending: str, batches: Iterable[pl.DataFrame]) -> int:
        return write_atomic(stem.with_name(f"{stem.name}.{ending}"), batches)

    ages = list(_ages(interactions, spread))
    ranges = list(_title_ranges(items))
    logger.info("Writing %s", stem.name)
    write("age", ages + ranges)
    counts = {
        "rows": interactions.rows,
        "users": kept["user_code"].n_unique(),
        "items": write("item", [items]),
        "cold_items": items.height - len(reviewed),
        "titles": items["title"].count(),
        "interactions": write("inter", [kept]),
        "opinions": write("opinion", _in_order(opinions, kept)),
        "with_keywords": write("keyword", _keywords(interactions)),
        "ages": sum((mentions["kind"] != "term").sum() for mentions in ages),
        **undone,
    }
    attributes = attributes if opinions.height else []
    if attributes:
        words = opinions.drop_nulls("attribute")["opinion"].unique().cast(pl.String).str.to_lowercase()
        vectors = stem.with_name(f"{stem.name}.vectors.safetensors")
        write_vectors(vectors, attributes, words.unique().sort().to_list(), options.encoder)
    return Manifest(
        source=source,
        options=recorded_options(options),
        extractor=extractor,
        attributes=[attribute.name for attribute in attributes],
        dated=interactions.dated,
        synthetic=source.synthetic,
        keep_repeats=options.keep_repeats,
        counts=counts,
        dropped=interactions.dropped,
    )


def _item_records(
    interactions: Interactions, item_file: Path | None, options: PrepareOptions
) -> pl.DataFrame:
    """What the item file says of items, and then what the review file does."""

    def respelt(records: pl.DataFrame) -> pl.DataFrame:
        if not options.ignore_id_case:
            return records
        ids, item = interactions.valid["item"].unique(), pl.col("item")
        return records.with_columns(
            item.str.to_lowercase().replace_strict(ids.str.to_lowercase(), ids, default=item)
        )

    if not item_file:
        return respelt(interactions.descriptions)
    wanted = interactions.kept["item"].unique()
    only = None if options.cold_items or options.ignore_id_case else wanted
    listed = respelt(read_items(item_file, options.encoding, only))
    if not listed["item"].is_in(wanted.implode()).any():
        logger.warning("%s describes none of the reviewed items. Do its ids match?", item_file)
    return pl.concat([listed, respelt(interactions.descriptions)])


def _opinions(
    interactions: Interactions, options: PrepareOptions, saved: Path, spread: Spread
) -> tuple[pl.DataFrame, list[Attribute], str | None, dict[str, int]]:
    """The opinions, their attributes, what made them, and its counts of reviews that it could not read."""

    def compact(opinions: pl.DataFrame) -> pl.DataFrame:
        return opinions.select("row", *(pl.col(name).cast(dtype) for name, dtype in _OPINION.items()))

    if options.opinions:
        opinions, attributes = given_opinions(options.opinions, interactions, options)
        return compact(opinions), attributes, "given", {}
    texts = interactions.texts.of(interactions.kept)
    if not texts.count:
        logger.info("There is no review text (--columns text=COLUMN), so there are no opinions.")
        return pl.DataFrame(schema={"row": pl.UInt32, **_OPINION}), [], None, {}
    logger.info("Extracting the opinions of %s reviews", f"{texts.count:,}")
    extraction = Extraction(texts, options, saved, spread)
    opinions = pl.concat([compact(batch) for batch in extraction], rechunk=True)
    extraction.finish()
    return opinions, extraction.attributes, options.extractor, dict(extraction.counts)


def _in_order(opinions: pl.DataFrame, reviews: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each opinion beside its review, in the order of the reviews."""
    places = reviews.select("row").with_row_index("place")
    ordered = opinions.join(places, on="row", maintain_order="left").sort("place", maintain_order=True)
    for part in ordered.iter_slices(_OPINIONS_A_WRITE):
        yield reviews.select("user", "item", "timestamp")[part["place"]].hstack(
            part.select(pl.col(*_OPINION).cast(pl.String))
        )


def _keywords(interactions: Interactions) -> Iterator[pl.DataFrame]:
    texts = interactions.texts.of(interactions.kept)
    return (_with_reviews(found, interactions.valid) for found in keywords(texts))


def _with_reviews(findings: pl.DataFrame, reviews: pl.DataFrame) -> pl.DataFrame:
    """`reviews` is sorted by row."""
    return reviews[reviews["row"].search_sorted(findings["row"])].hstack(findings.drop("row"))


def _ages(interactions: Interactions, spread: Spread) -> Iterator[pl.DataFrame]:
    reviews = interactions.valid
    texts = interactions.texts.of(reviews)
    if texts.count:
        logger.info("Mining children's ages from %s reviews", f"{texts.count:,}")
    for mentions in age_mentions(texts, paper_terms=True, spread=spread):
        yield _with_reviews(mentions, reviews)


def _title_ranges(items: pl.DataFrame) -> Iterator[pl.DataFrame]:
    titled = items.drop_nulls("title")
    if titled.is_empty():
        return
    from dataset_prep.ages.titles import stated_ranges  # data without titles need not import the miner

    ranges = stated_ranges(titled["title"])
    ranges = titled[ranges["row"]].hstack(ranges)
    unknown = dict.fromkeys(["user", "timestamp", "rating"], pl.lit(None))
    for end in ("low", "high"):
        yield ranges.drop_nulls(end).with_columns(
            **unknown, years=end, kind=pl.lit(f"title_{end}"), own=False, words="title"
        )
