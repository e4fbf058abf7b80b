"""What either method learns, and how that judges items for some children at some time."""

from dataclasses import dataclass

import polars as pl

from recbole_fine.age.scale import Floats

# One row a child. `age` holds at `time` (years since 1970), is 80% likely between `youngest` and `oldest`,
# and grows by `pace` a year. `weight` is its share of the user's next purchases; `chance` is that it exists.
CHILDREN = pl.Schema(
    {"user": pl.Int64}
    | dict.fromkeys(["time", "age", "youngest", "oldest", "pace", "weight", "chance"], pl.Float64)
    | {"mentions": pl.Int64, "purchases": pl.Int64, "evidence": pl.String}
)
# One row an item whose range is known.
RANGES = pl.Schema(
    {"item": pl.Int64, "low": pl.Float64, "high": pl.Float64, "stated": pl.Boolean}
    | {"mentions": pl.Int64, "buyers": pl.Int64, "evidence": pl.String}
)
QUOTES = 5  # of the words behind a row


@dataclass(frozen=True)
class Beliefs:
    """The default method's uncertainty, by bin of age."""

    suits: Floats  # [items, BINS]: the chance that the item suits the age
    lifts: Floats  # [items, BINS]: how many times likelier its purchase is at that age than overall
    usual: Floats  # [BINS]: the ages of all children
    stray: Floats  # a scalar: the share of purchases that have nothing to do with the buyer's children's ages


@dataclass(frozen=True)
class Profiles:
    ranges: pl.DataFrame
    children: pl.DataFrame  # sorted by user
    beliefs: Beliefs | None = None  # without them, ranges and ages are taken as exact


def quoted(words: pl.Expr) -> pl.Expr:
    return words.unique(maintain_order=True).head(QUOTES).str.join("; ")


def conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return table.select(schema.names()).cast(schema)
