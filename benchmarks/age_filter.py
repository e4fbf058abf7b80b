"""From simulated reviews to NDCG@10: python benchmarks/age_filter.py [WORLD[:SEED] ...]"""

import logging
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from families import YEAR, Simulation, World, simulate

from recbole_fine import pipeline, properties
from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.options import AgeOptions
from recbole_fine.age.profiles import CHILDREN, RANGES, Profiles, conform

MODELS = ["UserKNN", "ItemKNN", "ALS"]
STEADY = World()
RETURNING = replace(STEADY, away=1.5)
WORLDS = {
    "returning": RETURNING,
    "few_mentions": replace(RETURNING, mentions=0.02, titles=0),
    "titles_only": replace(RETURNING, mentions=0, titles=0.4),
    "large_families": replace(RETURNING, children=(0.2, 0.4, 0.4)),
    "wide_ranges": replace(RETURNING, width=1.5, blur=0.15, gifts=0.25, titles=0),
    "ageless_items": replace(RETURNING, ageless=0.1),
    "steady": STEADY,
    "ages_ignored": replace(RETURNING, ages_matter=False),
    "tastes_only": replace(STEADY, ages_matter=False, taste=2.5, years=1, mentions=0.03, titles=0.6),
}


def age_errors(age_filter: AgeFilter, simulation: Simulation) -> pl.DataFrame:
    """For each family with estimates, their mean distance from a real child at its last purchase."""
    last = simulation.reviews.group_by("user_id").agg(pl.col("timestamp").max())
    last = age_filter.user_ids.to_frame("user_id").with_row_index("user").join(last, on="user_id")
    estimates = age_filter.children_at(last["user"], last["timestamp"]).with_row_index("child")
    pairs = estimates.join(last.cast({"user": pl.Int64}), on="user").join(simulation.births, on="user_id")
    error = (pl.col("age") - (pl.col("timestamp") / YEAR - pl.col("born"))).abs()
    return pairs.group_by("user", "child").agg(error=error.min()).group_by("user").agg(pl.col("error").mean())


def knowing_the_truth(simulation: Simulation):
    """A stand-in for `AgeFilter.fit` with the true ranges and birth dates, for a yardstick."""

    def fit(reviews, options):
        items = reviews.catalogue.select("item_id", "title")
        ranges = items.with_row_index("item").join(simulation.items, on="item_id")
        ranges = ranges.with_columns(stated=False, mentions=0, buyers=0, evidence=None)
        children = (
            reviews.user_ids.to_frame("user_id").with_row_index("user").join(simulation.births, on="user_id")
        )
        children = children.with_columns(time="born", age=0, youngest=0, oldest=0, pace=1, weight=1, chance=1)
        children = children.with_columns(mentions=0, purchases=0, evidence=None).sort("user")
        profiles = Profiles(conform(ranges, RANGES), conform(children, CHILDREN))
        return AgeFilter(AgeOptions(age_new_items=False), profiles, reviews.user_ids, items, reviews.matrix())

    return mock.patch.object(AgeFilter, "fit", fit)


def gains(folder: Path, output: str, method: str = "default") -> str:
    """For each model, NDCG@10 in percent without the filter, and the change with it."""
    options = properties.read("datasets/baby")["run"] | {"age_filter": True, "age_method": method}
    results = pipeline.run("families", ",".join(MODELS), data_path=folder, output=folder / output, **options)
    ndcg = {(run.model, run.age_filter): run.test["ndcg@10"] for run in results.runs}
    return " | ".join(f"{100 * ndcg[m, False]:.2f} {ndcg[m, True] / ndcg[m, False] - 1:+.1%}" for m in MODELS)


def measure(name: str, folder: Path) -> None:
    kind, _, seed = name.partition(":")
    world = replace(WORLDS[kind], seed=int(seed or 1))  # the method's constants were set on seed 0
    simulation = simulate(world)
    reviews, items = simulation.write(folder)
    opinions = folder / "opinions.csv"  # given, so that no time goes on extracting any
    given = simulation.reviews.head(1).select("user_id", "item_id")
    given.with_columns(attribute=pl.lit("Use"), opinion=pl.lit("good")).write_csv(opinions)
    pipeline.prepare(reviews, "families", data_path=folder, items=items, opinions=opinions)
    errors = {}
    for method in ("paper", "default"):
        changes = gains(folder, method, method)
        errors[method] = found = age_errors(AgeFilter.load(folder / method / "ages"), simulation)
        shared = found.join(errors["paper"], on="user", how="semi")
        figures = found["error"].mean(), found["error"].median(), shared["error"].mean()
        print(
            name, method, changes, len(found), *(f"{x or np.nan:.2f}" for x in figures), sep=" | ", flush=True
        )
    if world.ages_matter:
        with knowing_the_truth(simulation):
            print(name, "truth", gains(folder, "truth"), sep=" | ", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("world | method |", " | ".join(MODELS), "| users | mean error | median | mean on the paper's users")
    for name in sys.argv[1:] or ["returning:3", "returning:2", *WORLDS]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch))
