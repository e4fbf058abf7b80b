"""Small synthetic datasets of atomic files, for the tests that start from prepared data."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

ATTRIBUTES = ["Price", "Quality", "Size"]
WORDS = ["good", "bad", "cheap", "sturdy", "tiny"]
DAY = 86400


def write_table(path, header, rows):
    lines = ["\t".join("" if value is None else str(value) for value in row) for row in rows]
    path.write_text("\n".join([header.replace(" ", "\t"), *lines, ""]), encoding="utf-8")


def write_dataset(folder, n_users=60, n_items=40, seed=0):
    """Users walk along the catalogue in small steps, so a history says much about the next item."""
    rng = np.random.default_rng(seed)
    reviews, opinions, ages = [], [], []
    for user in range(n_users):
        length = rng.integers(1, 11)
        items = (rng.integers(n_items) + rng.integers(1, 4, length).cumsum()) % n_items
        days = rng.integers(300) + rng.integers(0, 60, length).cumsum()
        for item, day in zip(items, days, strict=True):
            key, rating = (f"u{user}", f"i{item}", 1_400_000_000 + day * DAY), rng.integers(1, 6)
            reviews.append((*key[:2], rating, key[2]))
            for _ in range(rng.integers(3)):
                said = rng.choice([*ATTRIBUTES, None]), rng.choice(WORDS), f"part{item % 7}"
                opinions.append((*key, *said, rng.choice(["positive", "negative", "neutral"])))
            if rng.random() < 0.5:
                years = round(0.2 + item / 10, 2)
                ages.append((*key, rating, years, "current", "true", f"{years} years old"))

    folder.mkdir(parents=True)
    stem, key = folder / folder.name, "user_id:token item_id:token"
    write_table(stem.with_suffix(".inter"), f"{key} rating:float timestamp:float", reviews)
    items = [(f"i{item}", f"Toy number {item}", f"toys shelf{item // 8}") for item in range(n_items)]
    write_table(stem.with_suffix(".item"), "item_id:token title:token_seq categories:token_seq", items)
    said = "attribute:token opinion:token aspect:token polarity:token"
    write_table(stem.with_suffix(".opinion"), f"{key} timestamp:float {said}", opinions)
    named = [(user, item, time, f"aisle{int(item[1:]) // 5} {user}") for user, item, _, time in reviews]
    write_table(stem.with_suffix(".keyword"), f"{key} timestamp:float keywords:token_seq", named)
    told = "rating:float years:float kind:token own:token words:token"
    write_table(stem.with_suffix(".age"), f"{key} timestamp:float {told}", ages)
    vectors = {
        "attributes": rng.normal(size=(len(ATTRIBUTES), 12)).astype(np.float16),
        "opinions": rng.normal(size=(len(WORDS), 12)).astype(np.float16),
        "words": np.frombuffer(json.dumps(WORDS).encode(), np.uint8),
    }
    save_file(vectors, stem.with_suffix(".vectors.safetensors"))
    manifest = {"format_version": 1, "attributes": ATTRIBUTES, "dated": True, "synthetic": True}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """Shared by all tests: copy it before changing it."""
    return write_dataset(tmp_path_factory.mktemp("data") / "toy")


@pytest.fixture
def run_toy(toy_folder, tmp_path):
    """Run models on the toy dataset, each call into a new folder."""
    from recbole_fine.experiment.plan import make_plan
    from recbole_fine.experiment.runner import run_experiment

    outputs = (tmp_path / f"run{number}" for number in range(100))

    def run(model, folder=toy_folder, **options):
        return run_experiment(folder, make_plan(model, {"output": next(outputs), "epochs": 2} | options, {}))

    return run
