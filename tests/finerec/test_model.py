import shutil

import pytest
import torch
from recbole.data.interaction import Interaction

from recbole_fine import properties
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset, training_dataset
from recbole_fine.bridge.sessions import FairSession
from recbole_fine.bridge.settings import model_settings
from recbole_fine.errors import UsageError
from recbole_fine.models.finerec.model import FineRec
from recbole_fine.models.finerec.regularisers import WeightAverage, decay_weights
from recbole_fine.reviews import Reviews

ABLATIONS = properties.read("models/FineRec")["ablations"]


def trained(folder, steps=3, copies=1, **options):
    """Users above 50 and item 7 have no training review."""
    config = PlainConfig(FineRec, folder, model_settings(FineRec, options, stock=False))
    loaded = load_dataset(config)
    reviews = Reviews.of(loaded.corpus)
    reviews = reviews.select((reviews.user <= 50) & (reviews.item != 7))
    dataset = training_dataset(loaded, config, reviews, sequential=True)
    model = build_model(config, dataset)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(steps):
        optimizer.zero_grad()
        model.calculate_loss(dataset[torch.arange(len(dataset)).repeat(copies).numpy()]).backward()
        optimizer.step()
    return model.eval()


def request(users, histories, **more):
    fields = {"user_id": users, "item_id_list": histories} | more
    return Interaction({name: torch.tensor(values) for name, values in fields.items()})


REQUESTS = request([1, 0, 55, 2], [[3, 4, 0], [3, 4, 0], [7, 0, 0], [0, 0, 0]])


def test_it_learns_more_than_popularity(run_toy):
    ours, popular = run_toy("FineRec,Pop", epochs=15, train_batch_size=32, stopping_step=15).runs
    assert ours.test["ndcg@10"] > 1.5 * popular.test["ndcg@10"]


def test_the_batch_grows_with_the_data_unless_the_user_sets_it(run_toy, monkeypatch):
    def batches(**options):
        lengths = []
        monkeypatch.setattr(
            FairSession, "train_epoch", lambda _, __, epoch, ___: lengths.append(len(epoch)) or 0
        )
        assert run_toy("FineRec", epochs=1, **options).failures == []
        return lengths[0]

    read = properties.read
    small = {"train_batch_size": 8, "most_batches": 4}
    monkeypatch.setattr(properties, "read", lambda name: read(name) | (small if "FineRec" in name else {}))
    assert batches() == 4 < batches(train_batch_size=8) == batches(most_batches=1000)


def test_it_trains_under_recboles_own_loader(run_toy):
    (run,) = run_toy("FineRec", protocol="recbole", enable_amp=True, epochs=3, train_batch_size=32).runs
    assert run.curve[-1].loss < run.curve[0].loss


@pytest.mark.parametrize("options", [{}, {"max_neighbours": 0}, *ABLATIONS.values()], ids=str)
@pytest.mark.parametrize(
    "missing", [[], ["vectors.safetensors"], ["vectors.safetensors", "opinion"]], ids=str
)
def test_unknown_users_cold_items_and_missing_files_give_finite_scores(
    toy_folder, tmp_path, caplog, options, missing
):
    folder = shutil.copytree(toy_folder, tmp_path / "toy")
    for suffix in missing:
        (folder / f"toy.{suffix}").unlink()
    scores = trained(folder, steps=2, **options).full_sort_predict(REQUESTS)
    assert scores.isfinite().all()
    assert (scores[:3].std(1) > 0).all()
    assert ("interactions alone" in caplog.text) == ("opinion" in missing)


def test_a_user_without_reviews_is_scored_as_the_padding_user(toy_folder):
    scores = trained(toy_folder).full_sort_predict(request([0, 55, 1], [[3, 4]] * 3))
    torch.testing.assert_close(scores[0], scores[1])
    assert not torch.allclose(scores[0], scores[2])


@pytest.mark.parametrize("user", [0, 3])
@pytest.mark.parametrize("history", [[], [4], [1, 2, 3, 4, 5, 6, 2]])
def test_parts_and_single_predictions_agree_with_the_scores(toy_folder, user, history):
    model, candidates = trained(toy_folder), [9, 10, 11]
    scores = model.full_sort_predict(request([user], [[*history, 0, 0]]))[0, candidates]
    parts = model.score_parts(user, torch.tensor(history, dtype=torch.int64), torch.tensor(candidates))
    assert parts.shape == (3, 1 + len(history), 7)
    torch.testing.assert_close(parts.sum((1, 2)), scores)
    pairs = request([user] * 3, [[*history, 0]] * 3, item_id=candidates)
    torch.testing.assert_close(model.predict(pairs), scores)


def test_tables_are_kept_until_the_weights_can_change(toy_folder):
    model, other = trained(toy_folder), trained(toy_folder, seed=1)
    tables = model.tables()
    assert model.eval().tables() is tables
    assert model.train().eval().tables() is not tables
    model.load_state_dict(other.state_dict())
    assert torch.equal(model.full_sort_predict(REQUESTS), other.full_sort_predict(REQUESTS))


def test_one_seed_gives_equal_scores_on_two_threads(toy_folder):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        # Enough copies of each example that torch splits the work.
        first, second = (trained(toy_folder, copies=8).full_sort_predict(REQUESTS) for _ in range(2))
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(first, second)


@pytest.mark.parametrize("option", [{"edge_weights": "cosine"}, {"attribute_size": 0}, {"dropout_prob": 1}])
def test_a_bad_option_is_named(toy_folder, option):
    with pytest.raises(UsageError, match=f"--{next(iter(option))}="):
        trained(toy_folder, **option)


def test_the_average_forgets_its_start_and_then_moves_by_its_span():
    module = torch.nn.Linear(1, 1, bias=False)
    average = WeightAverage(module, span=100)
    module.weight.data.fill_(1)
    for _ in range(50):
        average.update(module, 10)
    module.weight.data.fill_(2)
    average.update(module, 10)
    assert average.weights(module)["weight"].item() == pytest.approx(1.1)
    assert WeightAverage(module, span=0).weights(module) == {}


def test_the_penalty_is_an_optimisers_weight_decay():
    ours, theirs = (torch.nn.Linear(3, 2) for _ in range(2))
    theirs.load_state_dict(ours.state_dict())
    decay_weights(ours, 0.5)
    for module, weight_decay in [(ours, 0), (theirs, 0.5)]:
        module(torch.ones(3)).sum().backward()
        torch.optim.SGD(module.parameters(), 0.1, weight_decay=weight_decay).step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
