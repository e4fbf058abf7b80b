"""Items' ranges from reviews alone, against those that titles state: python benchmarks/age_ranges.py DATA"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from recbole_fine import pipeline
from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.options import AgeOptions
from recbole_fine.reviews import Reviews

METHODS = {
    "paper": AgeOptions(age_method="paper"),
    "paper, all terms": AgeOptions(age_method="paper", age_item_terms="all"),
    "default": AgeOptions(),
}
OPEN_END = 3  # years: for overlaps, both ranges are cut here, where the labels of baby products end


def agreement(ranges: pl.DataFrame) -> str:
    low, high, stated_low, stated_high = (pl.col(name) for name in ("low", "high", "low_years", "high_years"))
    tops = high.clip(upper_bound=OPEN_END), stated_high.fill_null(OPEN_END).clip(upper_bound=OPEN_END)
    shared = (pl.min_horizontal(tops) - pl.max_horizontal(low, stated_low)).clip(0)
    figures = ranges.select(
        low=12 * (low - stated_low).abs().mean(),
        high=12 * (high - stated_high).abs().mean(),
        overlap=(shared / (pl.max_horizontal(tops) - pl.min_horizontal(low, stated_low))).fill_nan(0).mean(),
    )
    return " | ".join([str(len(ranges)), *(f"{figure:.2f}" for figure in figures.row(0))])


def main(data: Path) -> None:
    stated = pl.read_csv(data / "ages/stated_ranges.tsv", separator="\t", quote_char=None)
    stated = stated.with_columns(item_id=pl.col("product_id").str.to_uppercase())
    raw = pl.read_csv(data / "baby/pacifier.tsv.gz", separator="\t", quote_char=None, infer_schema=False)
    untitled = raw.drop("product_title").with_columns(pl.col("product_id").str.to_uppercase())
    with tempfile.TemporaryDirectory() as folder:
        opinions = Path(folder) / "opinions.csv"  # given, so that no time goes on extracting any
        given = untitled.head(1).select(user_id="customer_id", item_id="product_id")
        given.with_columns(attribute=pl.lit("Use"), opinion=pl.lit("good")).write_csv(opinions)
        pipeline.prepare(untitled, "pacifier", data_path=folder, opinions=opinions)
        reviews = Reviews.load(Path(folder) / "pacifier")
        found = {
            name: AgeFilter.fit(reviews, options).item_ranges.join(stated, on="item_id")
            for name, options in METHODS.items()
        }
    print(
        f"method | items of {len(stated)} | error of low (months) | of high | overlap (intersection / union)"
    )
    for name, ranges in found.items():
        print(name, "|", agreement(ranges))
    for name in list(METHODS)[:2]:
        print(
            f"default, on the items of '{name}' |",
            agreement(found["default"].join(found[name], on="item_id", how="semi")),
        )
    same = found["default"].with_columns(pl.col("low", "high").median())
    print("one range for all: the default's median |", agreement(same))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
