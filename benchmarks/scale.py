"""How each step's CPU time and peak memory grow: python benchmarks/scale.py FOLDER [STEP ...]

A synthetic shop goes through every step at two sizes, each step in a process of its own. FOLDER keeps what
the steps make, so a later one can be repeated alone. Ranking all items costs the same for each user, so it is
timed on a fixed number of them. FineRec trains for a fixed number of batches, and the first of the age
filter's three fits stands in for the other two.
"""

import argparse
import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from time import process_time
from unittest import mock

from measure import apart, command, peak, serving_from

USERS, BATCHES = 4096, 4
MODELS = {
    "Pop": {},
    "Cooccurrence": {"decay": 0.95, "back": 0.5, "power": 0.0, "memory": 0.9},  # one setting of its grid
    "ItemKNN": {},
    "UserKNN": {},
    "SKNN": {},
    "ALS": {},
    "FineRec": {"epochs": 2},  # the fewest that write a checkpoint
    "FineRecPlus": {},
}
# The parts of a step, and the functions that do them.
PREPARING = {
    "read": ["dataset_prep.interactions:Interactions.__init__"],
    "opinions": ["dataset_prep.contents:_opinions"],
    "ages": ["dataset_prep.ages.mining:mine_ages", "dataset_prep.ages.titles:stated_ranges"],
    "vectors": ["dataset_prep.contents:write_vectors"],
    "keywords, files": ["dataset_prep.contents:write_atomic"],
}
RUNNING = {
    "load": ["recbole_fine.experiment.workbench:load_dataset"],
    "fit": ["recbole_fine.experiment.workbench:train"],
    "batches": ["recbole_fine.bridge.sessions:FairSession.train_epoch"],
    "evaluate": ["recbole_fine.bridge.sessions:FairSession.evaluate"],
    "fit filter": ["recbole_fine.age.joint:profile"],
    "evaluate filtered": ["recbole_fine.experiment.ages:AgeFilters.evaluate"],
    "findings": ["recbole_fine.experiment.ages:AgeFilters.findings"],
    "save": ["recbole_fine.experiment.workbench:Workbench._save_model"],
    "report": ["recbole_fine.experiment.runner:write_report"],
}


def wrapped(name: str, around):
    """Patch the function of this name, so that `around(function, ...)` takes its calls."""
    function = resolve_name(name)
    return mock.patch(name.replace(":", "."), lambda *given, **named: around(function, *given, **named))


@contextmanager
def watching(parts: dict[str, list[str]]):
    """Fills a dict with each part's CPU seconds, less those of parts inside it, and the peak by its end."""
    found, spent = {}, Counter()

    def watch(part, function, *given, **named):
        started = process_time() - spent.total()
        result = function(*given, **named)
        spent[part] += process_time() - spent.total() - started
        found[part] = spent[part], peak()
        return result

    with ExitStack() as patches:
        for part, names in parts.items():
            for name in names:
                patches.enter_context(wrapped(name, partial(watch, part)))
        yield found
    found["whole"] = process_time(), peak()


def generate(folder: Path, reviews: int) -> None:
    from large_shop import write_shop

    write_shop(folder, reviews)


def prepare(folder: Path):
    from recbole_fine import pipeline

    shutil.rmtree(folder / "shop", ignore_errors=True)
    with watching(PREPARING) as found:
        pipeline.prepare(next(folder.glob("*reviews*.jsonl")), "shop", folder)
    return found


def run(model: str, options: dict, folder: Path):
    from recbole_fine import pipeline

    def some_users(holdout, *given):
        whole = holdout(*given)
        some = slice(None, step * USERS, step) if (step := len(whole.users) // USERS) else slice(None)
        return replace(whole, **{name: rows[some] for name, rows in vars(whole).items()})

    def some_batches(train_epoch, session, trainer, batches, epoch):
        return train_epoch(session, trainer, islice(batches, BATCHES // 2), epoch)

    def first_fit(profile, reviews):
        return fitted.get(profile) or fitted.setdefault(profile, profile(reviews))

    fitted = {}
    output = folder / ("age_filter" if "age_filter" in options else model)
    shutil.rmtree(output, ignore_errors=True)
    with (
        wrapped("recbole_fine.splits:Split._holdout", some_users),
        wrapped("recbole_fine.bridge.sessions:FairSession.train_epoch", some_batches),
        wrapped("recbole_fine.age.joint:profile", first_fit),
        watching(RUNNING) as found,
    ):
        assert not pipeline.run("shop", model, data_path=folder, output=output, **options).failures
    return found


def recommend(folder: Path):
    asked = {"one user": [], "with reasons": ["--explain"]}
    return {
        part: command("recommend", folder / "FineRecPlus", "--user=family-1", *flags)[1:]
        for part, flags in asked.items()
    }


def recommend_all(folder: Path):
    from recbole_fine import cli

    def some_users(batches, served, **options):
        ids = served.shop.reviews.user_ids[1:]
        return batches(served, ids.gather_every(len(ids) // USERS or 1)[:USERS].to_list(), **options)

    with (
        wrapped("recbole_fine.serving.recommender:Recommender.batches", some_users),
        watching({"lists": ["recbole_fine.serving.export:export"]}) as found,
    ):
        assert not cli.main(["recommend", f"{folder}/FineRecPlus", "--all", f"--out={folder}/lists.parquet"])
    return found


def serve(folder: Path):
    with serving_from(folder / "FineRecPlus") as (server, _):
        return {"start": (sum(server.cpu_times()[:2]), server.memory_info().rss / 1e9)}


STEPS = {
    "prepare": prepare,
    **{model: partial(run, model, options) for model, options in MODELS.items()},
    "age_filter": partial(run, "Pop", {"age_filter": True}),
    **{step.__name__: step for step in (recommend, recommend_all, serve)},
}


def main(root: Path, steps: list[str], sizes: list[int]) -> None:
    folders = [root / str(size) for size in sizes]
    for folder, size in zip(folders, sizes, strict=True):
        if not any(folder.glob("*reviews*.jsonl")):
            apart(generate, folder, size)
    print(f"{'CPU seconds and GB at peak':32}", *(f"{size:>16,}" for size in sizes), f"{'growth':>14}")
    for step in steps or STEPS:
        found = [apart(STEPS[step], folder) for folder in folders]
        for part in found[0]:
            figures = [each[part] for each in found]
            growth = (last / first for first, last in zip(figures[0], figures[-1], strict=True))
            cells = (f"{cpu:10.1f} {gb:5.2f}" for cpu, gb in figures)
            print(f"{f'{step}: {part}':32}", *cells, "{:8.1f} {:5.1f}".format(*growth), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("root", type=Path, metavar="FOLDER")
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[300_000, 3_000_000], metavar="REVIEWS")
    main(**vars(parser.parse_args()))
