"""Opinions that were extracted elsewhere (--opinions)."""

import logging
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.interactions import Interactions
from dataset_prep.opinions.attributes import Attribute, parse_attributes
from dataset_prep.options import PrepareOptions
from dataset_prep.sources.columns import OPINIONS
from dataset_prep.sources.dates import read_times
from dataset_prep.sources.markup import plain_text
from dataset_prep.sources.table import Table

logger = logging.getLogger(__name__)

COMMONEST = 7  # attributes, as in the FineRec paper
_POLARITIES = {"positive": 1, "pos": 1, "+": 1, "negative": -1, "neg": -1, "-": -1, "neutral": 0, "neu": 0}


def given_opinions(
    path: Path, interactions: Interactions, options: PrepareOptions
) -> tuple[pl.DataFrame, list[Attribute]]:
    """The kept reviews' opinions (row, attribute, opinion, aspect, polarity), and the attributes."""
    table = Table(path, OPINIONS, options.encoding)
    batches = [_typed(table, batch) for batch in table]
    if not any(batch["opinion"].count() for batch in batches):
        raise InputError(f"{path} has a header but no opinions. Export it again, or leave --opinions out.")
    given = pl.concat(batches, rechunk=True)
    worded = given.drop_nulls("opinion")
    opinions = _with_rows(table, worded, interactions, options)
    interactions.dropped["opinions_without_words"] = given.height - worded.height
    interactions.dropped["opinions_without_review"] = worded.height - opinions.height

    name = pl.col("attribute")
    attributes = parse_attributes(options.attributes) or _commonest(opinions["attribute"])
    spelling = {attribute.name.lower(): attribute.name for attribute in attributes}
    opinions = opinions.select(
        "row",
        name.str.to_lowercase().replace_strict(spelling, default=None, return_dtype=pl.String),
        "opinion",
        pl.coalesce("aspect", name),
        "polarity",
    )
    if unused := set(spelling.values()) - set(opinions["attribute"].unique()):
        logger.warning("%s has no opinion on %s. Check --attributes.", path, ", ".join(sorted(unused)))
    return opinions, attributes


def _typed(table: Table, batch: pl.DataFrame) -> pl.DataFrame:
    written = pl.col("polarity").str.strip_chars().str.to_lowercase()
    sign = written.replace_strict(_POLARITIES, default=written.cast(pl.Float64, strict=False).fill_nan(None))
    batch = batch.with_columns(
        *(plain_text(batch[role]) for role in ("attribute", "opinion", "aspect")), sign=sign
    )
    unknown = batch.filter(pl.col("sign").is_null() & written.is_not_null())
    table.refuse(unknown, "polarity", "is no polarity. Write positive, negative or neutral, or 1, -1 or 0.")
    table.refuse(
        batch.filter(pl.col("sign").abs() > 1), "polarity", "is no polarity. Use numbers from -1 to 1."
    )
    polarity = (
        pl.when(pl.col("sign") > 0).then(pl.lit("positive")).when(pl.col("sign") < 0).then(pl.lit("negative"))
    )
    return batch.with_columns(polarity=polarity.otherwise(pl.lit("neutral"))).drop("sign")


def _with_rows(
    table: Table, opinions: pl.DataFrame, interactions: Interactions, options: PrepareOptions
) -> pl.DataFrame:
    """Find each opinion's review: by its id, or else by user, item and, if given, date."""
    reviews = interactions.kept
    has_pairs = {"user", "item"} <= table.found.keys()
    if "review_id" in table.found and (interactions.has_review_ids or not has_pairs):
        keys = [pl.col(role) for role in ("review_id", "user", "item") if role in table.found]
    elif has_pairs:
        keys = [pl.col("user"), pl.col("item")]
    else:
        raise InputError(
            f"{table.path} does not say whose opinions it holds. "
            "Give it the review file's review_id, or the columns user_id and item_id."
        )
    if options.ignore_id_case:
        keys = [key.str.to_lowercase() for key in keys]
    times, dated = read_times(table, opinions, options.date_order)
    if dated and interactions.dated:
        opinions = opinions.with_columns(timestamp=times)
        keys.append(pl.col("timestamp") // 86_400)
    # Of repeats that fit alike the last is taken, so that no opinion appears before it was written.
    rows = reviews.group_by(keys).agg(pl.last("row"))
    found = opinions.with_columns(keys).join(rows, on=rows.columns[:-1], maintain_order="left")
    if found.is_empty():
        raise InputError(f"No opinion of {table.path} belongs to a review. Use the review file's ids in it.")
    return found


def _commonest(names: pl.Series) -> list[Attribute]:
    name = pl.col(names.name)
    counts = names.drop_nulls().to_frame().group_by(key=name.str.to_lowercase()).agg(name.first(), pl.len())
    return [
        Attribute(top) for top in counts.sort("len", "key", descending=[True, False])[:COMMONEST, names.name]
    ]
