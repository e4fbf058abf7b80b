import json
import random

import pytest

from recbole_fine.experiment.plan import Entry
from recbole_fine.experiment.tuning import Search

SPACE = {
    "rate": {"low": 0.001, "high": 1.0, "log": True},
    "layers": [[1], [2, 2]],
    "k": {"low": 1, "high": 9},
}
ENTRY = Entry(label="M", name="M", settings={}, grid={"k": [1, 2, 3]}, search_space=SPACE)


def search_through(record, n_trials, machines, rng, score=lambda settings: -abs(settings["rate"] - 0.1)):
    """Trials finish in a random order, and now and then the search is cut off and resumed."""
    search, running, most = Search(ENTRY, n_trials, 0, record), [], 0
    while search.chosen is None:
        while len(running) < machines and (trial := search.start()):
            running.append(trial)
        number, settings = running.pop(rng.randrange(len(running)))
        search.finish(number, score(settings))
        most = max(most, len(running) + 1) if number > 13 else most
        if machines > 1 and rng.random() < 0.2:
            search, running = Search(ENTRY, n_trials, 0, record), []
    return search.chosen, json.loads(record.read_text()), most


@pytest.mark.parametrize("machines", [2, 4, 50])
def test_a_search_depends_on_neither_machines_nor_order_nor_interruptions(machines, tmp_path):
    chosen, trials, _ = search_through(tmp_path / "one.json", 24, 1, random.Random(0))
    *spread, at_once = search_through(tmp_path / "many.json", 24, machines, random.Random(machines))
    assert spread == [chosen, trials]
    assert at_once == min(machines, 4)
    assert all(trial["settings"]["layers"] in SPACE["layers"] for trial in trials)
    assert all(isinstance(trial["settings"]["k"], int) for trial in trials)


def test_later_trials_learn_from_the_scores(tmp_path):
    def later_rates(sign):
        _, trials, _ = search_through(
            tmp_path / f"{sign}.json", 24, 1, random.Random(0), lambda settings: sign * settings["rate"]
        )
        return sorted(trial["settings"]["rate"] for trial in trials[10:])

    assert later_rates(1)[7] > 10 * later_rates(-1)[7]


@pytest.mark.parametrize("seed", range(4))
def test_of_equal_scores_in_a_grid_the_first_wins(seed, tmp_path):
    chosen, trials, _ = search_through(tmp_path / "grid.json", 0, 3, random.Random(seed), lambda _: 0.5)
    assert (chosen, len(trials)) == ({"k": 1}, 3)
