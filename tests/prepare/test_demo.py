import polars as pl

from dataset_prep.ages.mining import mine_ages
from dataset_prep.sources.demo import Shop, write_demo


def test_the_seed_decides_everything(tmp_path):
    first, again, other = (
        write_demo(tmp_path / name, 300, seed=seed) for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert first.read_bytes() == again.read_bytes() != other.read_bytes()


def test_it_has_the_size_asked_for_and_is_marked_synthetic(tmp_path, prepared):
    result = prepared(
        write_demo(tmp_path, 2000, users=700, items=96), columns="text=,headline=", keep_repeats=True
    )
    counts = result.manifest.counts
    assert (counts["interactions"], counts["users"], counts["titles"]) == (2000, 700, counts["items"])
    assert result.manifest.summary().startswith("Synthetic")


def test_the_ages_that_families_state_are_their_childrens():
    shop = Shop(reviews=600, users=60, items=96, seed=0)
    mentions = mine_ages(shop.reviews(shop.purchases)["text"]).filter(pl.col("kind") == "current", "own")
    error = shop.purchases["age"][mentions["row"]] - mentions["years"]
    assert mentions.height > 150
    assert error.is_between(-0.05, 0.5).mean() > 0.98  # parents round down
