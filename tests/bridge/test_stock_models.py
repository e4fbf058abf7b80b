"""Every general and sequential model of RecBole's runs with no configuration."""

from importlib.util import find_spec

import pytest
import recbole
import torch

from recbole_fine import properties
from recbole_fine.bridge import lookup
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.padding import trimmed_loss
from recbole_fine.bridge.sessions import dataset_for
from recbole_fine.bridge.settings import model_settings
from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews


def _is_general_or_sequential(name):
    return any(
        find_spec(f"recbole.model.{kind}_recommender.{name.lower()}") for kind in ("general", "sequential")
    )


RUNNABLE = [
    n for n in lookup.stock_names() if _is_general_or_sequential(n) and n not in lookup.NEED_OWN_DATASET
]
TRIMMED = [
    name for name in properties.names("models") if properties.read(f"models/{name}").get("trim_padding")
]


@pytest.mark.parametrize("name", [*RUNNABLE, "DeepFM"])
def test_trains_for_an_epoch(run_toy, name):
    results = run_toy(name, epochs=1, pretrain_epochs=1, MAX_ITEM_LIST_LENGTH=10)
    if (name, recbole.__version__) == ("FEARec", "1.2.0"):
        assert "can loop for ever" in results.failures[0].error
        return
    assert results.failures == []
    assert results.runs[0].test["hit@20"] > 0.1  # of 40 items, so chance gives a half


@pytest.mark.parametrize("name", ["KSR", "KGAT"])
def test_a_model_that_needs_a_knowledge_graph_says_so(run_toy, name):
    with pytest.raises(UsageError, match="needs data that reviews do not give"):
        run_toy(name)


def test_a_model_that_needs_categories_says_so(run_toy, toy_folder, tmp_path):
    bare = tmp_path / "toy"
    bare.mkdir()
    (bare / "toy.inter").write_bytes((toy_folder / "toy.inter").read_bytes())
    assert "needs the items' categories" in run_toy("SASRecF", folder=bare).failures[0].error


@pytest.mark.parametrize("name", TRIMMED)
def test_leaving_out_the_padding_changes_neither_loss_nor_gradient(toy_folder, name):
    kind = lookup.model_class(name)
    config = PlainConfig(kind, toy_folder, model_settings(kind, {"trim_padding": False}, stock=False))
    loaded = load_dataset(config)
    dataset = dataset_for(config, loaded, Reviews.of(loaded.corpus))
    model, batch = build_model(config, dataset).eval(), dataset[:]
    assert batch["item_id_list"].shape[1] == 50
    torch.nn.init.normal_(model.item_embedding.weight)  # so that any use of the padding's row shows
    # Ours never lets the padding item compete; take it out of RecBole's softmax too.
    model.loss_fct.forward = lambda logits, targets: torch.nn.functional.cross_entropy(
        logits[:, 1:], targets - 1
    )

    losses = model.calculate_loss(batch), trimmed_loss(model, batch)
    stock, ours = (torch.autograd.grad(loss, model.parameters(), materialize_grads=True) for loss in losses)
    torch.testing.assert_close(losses[1], losses[0])
    torch.testing.assert_close(ours, stock, atol=1e-4, rtol=1e-4)
