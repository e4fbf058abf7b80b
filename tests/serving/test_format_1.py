"""Every release must open what format 1 wrote."""

import json
import shutil
from pathlib import Path

import pytest

from recbole_fine import Recommender, pipeline

RUN = Path(__file__).parents[1] / "fixtures/format_1"
ANSWERS = json.loads(RUN.with_suffix(".json").read_text())


@pytest.mark.parametrize("model", sorted({answer["model"] for answer in ANSWERS}))
def test_the_run_answers_as_it_did(model):
    served = Recommender.load(RUN, model)
    for answer in (answer for answer in ANSWERS if answer["model"] == model):
        table = served.recommend(**answer["request"], k=5, explain=True)
        assert dict(table["item_id", "score"].rows()) == pytest.approx(answer["scores"], abs=1e-3)


def test_the_prepared_dataset_still_trains(tmp_path):
    shutil.copytree(RUN / "data", tmp_path / "data")
    made = json.loads((RUN / "results.json").read_text())
    before = next(run for run in made["runs"] if run["model"] == "ItemKNN")
    results = pipeline.run("shop", "ItemKNN", data_path=tmp_path / "data", output=tmp_path / "run")
    assert results.runs[0].test == before["test"]
    assert set(Recommender.load(results.folder).opinions.most_discussed()) == {"Price", "Quality"}
