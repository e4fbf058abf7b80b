"""The commands and functions that read reviews and train, each beside a floor. `everything.py` runs them."""

import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from measure import Pair, command, floor, importing, process, seconds
from training import sasrec_epoch

from dataset_prep.opinions.encoder import DEFAULT_REVISION
from dataset_prep.opinions.options import DEFAULT_ENCODER
from dataset_prep.options import ReadOptions
from dataset_prep.sources.reviews import ReviewFile
from recbole_fine import Recommender, pipeline
from recbole_fine.age.filter import AgeFilter
from recbole_fine.reviews import Reviews

WORDS_A_SECOND, LEARNING_SECONDS = 100_000, 300  # what the built-in extractor aims for on 2 cores
LABELLED = 3000  # reviews at most
LOAD_ENCODER = (
    "from transformers import AutoModel; "
    f"AutoModel.from_pretrained({DEFAULT_ENCODER!r}, revision={DEFAULT_REVISION!r}, local_files_only=True)"
)


@dataclass(frozen=True)
class Case:
    """A review file, and the folder for all that is made of it."""

    source: Path
    folder: Path

    @property
    def dataset(self) -> Path:
        return self.folder / "shop"

    @property
    def run(self) -> Path:
        return self.folder / "run"

    def reviews(self) -> pl.DataFrame:
        table = pl.concat(ReviewFile(self.source, ReadOptions())).drop_nulls(["user", "item"])
        return table.select("user", "item", "rating", "text", date="time")

    def train(self, *flags: str) -> float:
        return command("run", "--dataset=shop", f"--data_path={self.folder}", *flags).seconds


def reading(case: Case):
    source, texts, pairs = case.source, case.reviews()["text"].drop_nulls(), case.folder / "pairs.jsonl"
    yield floor("--help", command("run", "--help").seconds, "import pydantic", importing("pydantic.main"))
    ages = command("ages", source, f"--out={case.folder}/ages.jsonl").seconds
    yield floor("ages", ages, "import polars, nltk", importing("polars", "nltk"))

    prepare = command("prepare", source, "--dataset=shop", f"--data_path={case.folder}").seconds
    opinions = command("opinions", source, f"--out={pairs}").seconds
    start = process(sys.executable, "-c", LOAD_ENCODER).seconds
    reading = start + texts.str.count_matches(r"\S+").sum() / WORDS_A_SECOND
    yield floor("opinions", opinions, f"loading the encoder, then {WORDS_A_SECOND:,} words a second", reading)
    yield floor("prepare", prepare, "opinions and ages", opinions + ages)

    # Model-labelled, which costs the same to learn from as people's labels.
    labelled, labels = case.folder / "labelled.parquet", case.folder / "labels.jsonl"
    texts.head(LABELLED).to_frame().write_parquet(labelled)
    pipeline.write_opinions(labelled, labels)
    flags = [f"--source={labelled}", f"--out={case.folder}/learned.safetensors", "--quality=fast"]
    yield floor(
        "learn --quality=fast", command("learn", labels, *flags).seconds, "the limit", LEARNING_SECONDS
    )

    asking = seconds(
        pipeline.estimate, source, extractor="llm", llm_model="any", attributes="Price", best_of=2
    )
    yield floor("estimate()", asking, "reading the file", seconds(case.reviews, best_of=2))


def running(case: Case):
    ours = case.train(f"--output={case.folder}/default")
    yield Pair("run", ours, "two epochs of stock SASRec", 2 * sasrec_epoch(case.dataset, batches=4))
    registering = process(sys.executable, "-c", "import recbole_fine; recbole_fine.register()").seconds
    yield floor("register()", registering, "import RecBole", importing("recbole.trainer"))
    # For the serving benchmarks. A model costs the same to serve however little it is trained.
    models = "FineRecPlus(passes=1),FineRec(epochs=0),SASRec(epochs=0)"
    pipeline.run("shop", models, data_path=case.folder, output=case.run)


def filtering(case: Case):
    served, reviews = Recommender.load(case.run, "FineRecPlus"), Reviews.load(case.dataset)
    fitting = seconds(AgeFilter.fit, reviews)
    yield floor("AgeFilter.fit()", fitting, "ages()", seconds(pipeline.ages, case.source, best_of=2))

    last = served.shop.dates(reviews.time).max()
    served.recommend(reviews.user_ids[1], at=last)  # fits its filter
    plain, filtered = seconds(served.recommend_many), seconds(served.recommend_many, at=last)
    yield floor("recommend_many(at=DATE)", filtered, "recommend_many()", plain)
    everyone = command("recommend", case.run, "--model=FineRecPlus", "--all", f"--out={case.folder}/all.csv")
    yield floor(
        "recommend --all", everyone.seconds, "import torch, recommend_many()", importing("torch") + plain
    )
