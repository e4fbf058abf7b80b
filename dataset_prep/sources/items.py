"""Items' titles and categories."""

import re
from pathlib import Path

import polars as pl

from dataset_prep.sources.columns import ITEMS
from dataset_prep.sources.markup import plain_text
from dataset_prep.sources.table import Table

_ENDINGS = r"(\.(jsonl?|gz))+$"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def find_item_file(source: Path) -> Path | None:
    """The item file that Amazon or Yelp publishes with this review file, if it lies beside it."""
    stem = re.sub(_ENDINGS, "", source.name)
    category = stem.removesuffix("_5")
    stems = {re.sub(r"review$", "business", stem), category.replace("reviews_", "meta_"), f"meta_{category}"}
    beside = (
        source.with_name(name + ending)
        for name in sorted(stems - {stem, category})
        for ending in (".json", ".jsonl", ".json.gz", ".jsonl.gz")
    )
    return next((path for path in beside if path.is_file()), None)


def read_items(path: Path, encoding: str | None, wanted: pl.Series | None) -> pl.DataFrame:
    """`item`, `title` and `categories` as the file writes them, for the `wanted` items or else for all."""
    keep = pl.col("item").is_not_null() if wanted is None else pl.col("item").is_in(wanted.implode())
    schema = dict.fromkeys(["item", "title", "categories"], pl.String)
    batches = (batch.filter(keep).select(*schema) for batch in Table(path, ITEMS, encoding, wanted))
    return pl.concat([pl.DataFrame(schema=schema), *batches])


def describe(items: pl.Series, records: pl.DataFrame) -> pl.DataFrame:
    """Each item with the first title and the first list of categories that `records` give it."""
    first = records.group_by("item").agg(pl.col("title", "categories").drop_nulls().first())
    table = items.to_frame("item").join(first, on="item", how="left", maintain_order="left")
    titles = plain_text(table["title"]).str.replace_all(r"\s+", " ")
    return table.with_columns(
        # The titles of some Amazon 2018 items are a page's script.
        title=titles.set(titles.str.starts_with("var aPageStart").fill_null(False), None),
        categories=_split(table["categories"]),
    )


def _split(categories: pl.Series) -> pl.Series:
    """A list, however nested, or names divided by commas, semicolons, bars or ">", as distinct names."""
    written, name = pl.col("categories"), pl.element()
    unquoted = name.str.slice(1).str.head(-1).str.replace_all(r"""\\(["'/\\])""", "$1")
    names = (
        pl.when(written.str.contains(r"""^\[[\[\s]*["'\]]"""))
        .then(written.str.extract_all(_QUOTED).list.eval(unquoted))
        .otherwise(written.str.extract_all(r"(?:&#?\w+;|[^,;|>])+"))
    )
    flat = categories.to_frame().select(names).with_row_index().explode("categories", empty_as_null=True)
    flat = flat.with_columns(plain_text(flat["categories"]))
    return flat.group_by("index", maintain_order=True).agg(written.drop_nulls().unique(maintain_order=True))[
        "categories"
    ]
