import csv
import io

import numpy as np
import pytest
from scipy import stats

from recbole_fine.experiment import tables
from recbole_fine.experiment.results import Protocol, Results, Run, Seconds
from recbole_fine.experiment.statistics import Series, holm, summarise

USERS = np.arange(200)


def series(name, chance, valid, baseline=True, users=USERS):
    rng = np.random.default_rng(len(name))
    hits = [(rng.random(len(users)) < chance).astype(np.float32) for _ in range(3)]
    seconds = Seconds(fit=1, evaluate=1)
    runs = [
        Run(model=name, seed=seed, valid={"hit@10": valid}, test={"hit@10": hit.mean()}, seconds=seconds)
        for seed, hit in enumerate(hits)
    ]
    return Series(runs, [users] * 3, [{"hit@10": hit} for hit in hits], baseline)


def results_of(rows, dataset="shop"):
    protocol = Protocol(
        name="fair",
        split="time",
        exclude_seen=True,
        refit=False,
        valid_metric="hit@10",
        seeds=[0, 1, 2],
        tune=0,
    )
    empty = {"runs": [], "failures": [], "breakdowns": [], "command": None, "versions": {}}
    return Results(dataset=dataset, synthetic=False, protocol=protocol, rows=rows, **empty)


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_models_are_tested_against_the_baseline_that_validation_prefers():
    table = [
        series("Ours", 0.6, 0.9, baseline=False),
        series("Lucky", 0.4, 0.2),
        series("Chosen", 0.38, 0.3),
        series("Bad", 0.1, 0.1),
    ]
    rows = summarise(table, "hit@10", bigger_is_better=True)
    assert [row.against for row in rows] == ["Chosen", "Chosen", None, "Chosen"]
    assert [tables.mark(results_of(rows), row, "hit@10") for row in rows] == ["▲", "", "", "▼"]
    raw = stats.ttest_rel(table[3].user_means("hit@10"), table[2].user_means("hit@10")).pvalue
    assert rows[3].p_values["hit@10"] == pytest.approx(3 * raw, rel=1e-6, abs=0)
    assert rows[0].spread["hit@10"] == pytest.approx(
        np.std([run.test["hit@10"] for run in table[0].runs], ddof=1)
    )


def test_equal_models_do_not_differ_and_other_users_are_not_paired():
    rows = summarise(
        [series("A", 0.3, 0.5), series("B", 0.3, 0.1), series("C", 0.9, 0.1, users=USERS[1:])], "hit@10", True
    )
    assert [row.p_values for row in rows] == [{}, {"hit@10": 1}, {}]


def test_breakdowns_cover_every_test_user_once(run_toy):
    results = run_toy("Pop")
    assert [breakdown.by for breakdown in results.breakdowns] == ["history length", "item popularity"]
    for breakdown in results.breakdowns:
        sizes, means = zip(*((group.users, group.mean["Pop"]) for group in breakdown.groups), strict=True)
        assert sum(sizes) == results.protocol.test_users
        assert np.average(means, weights=sizes) == pytest.approx(results.rows[0].mean["ndcg@20"], abs=1e-5)
    assert means[-1] > 3 * means[0]


def test_names_stay_text():
    name = r"=SUM(1)|<b>_\input{x}&%"
    results = results_of(summarise([series(name, 0.3, 0.5)], "hit@10", True), dataset="a_b")
    assert next(csv.DictReader(io.StringIO(tables.csv_table(results))))["model"] == "'" + name
    assert r"=SUM(1)\|\<b\>\_\\input{x}\&%" in tables.markdown_table(results)
    latex = tables.latex_table(results)
    assert r"=SUM(1)\textbar{}\textless{}b\textgreater{}\_\textbackslash{}input\{x\}\&\% & " in latex
    assert r"on a\_b" in latex
    assert latex.isascii()
