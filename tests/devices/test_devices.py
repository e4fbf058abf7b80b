"""Every tensor is on the right device. This says nothing of CUDA's kernels or speed."""

import json

import pytest
import torch

from recbole_fine import Recommender, pipeline

pytestmark = pytest.mark.filterwarnings("ignore:.*meta parameter")


def test_the_stand_in_refuses_what_cuda_refuses(gpu):
    there, here = torch.arange(3, device=gpu), torch.arange(3)
    assert (there[here] + torch.tensor(1)).tolist() == [1, 2, 3]
    for mistake in (lambda: there + here, lambda: here[there], there.numpy):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()


@pytest.mark.parametrize(
    "model", ["FineRecPlus(passes=1)", "FineRec", "SASRec", "BPR", "Cooccurrence", "ALS"]
)
def test_a_model_trains_and_is_served(gpu, run_toy, model):
    results = run_toy(model, age_filter=True, metrics=["NDCG", "GAUC"])
    assert results.failures == []
    served = Recommender.load(results.folder)
    options = {"k": 3, "explain": True, "prefer": ["Price"], "exclude": ["i1"], "child_ages": [1]}
    assert len(served.recommend("u1", **options)) == len(served.similar("i1", 3)) == 3
    assert len(served.recommend_many(["u1", "nobody"], k=3, on_unknown="skip")) == 6


@pytest.mark.parametrize("quality", ["fast", "best"])
def test_opinions_are_extracted_and_learned(gpu, tmp_path, monkeypatch, quality):
    monkeypatch.setattr("dataset_prep.opinions.learn._MOST_EPOCHS", 1)
    monkeypatch.setattr("dataset_prep.opinions.learn.FEWEST_OPINIONS", 1)
    pair = {"attribute": "Price", "opinion": "great", "polarity": "positive"}
    labels, learned = tmp_path / "labels.jsonl", tmp_path / "learned.safetensors"
    labels.write_text(2 * (json.dumps({"text": "The price is great.", "pairs": [pair]}) + "\n"))
    pipeline.learn(labels, learned, quality=quality)
    for options in ({"learned": learned}, {"quality": quality, "attributes": "Price"}):
        assert pipeline.opinions(labels, **options)["opinion"].to_list() == ["great", "great"]
