import pytest

from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.values import parse_value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-3", 0.001),
        ("-2", -2),
        ("false", False),
        ("~", None),
        ("[Hit,NDCG]", ["Hit", "NDCG"]),
        ("10,20", [10, 20]),
        ("{'split': {'LS': valid_and_test}, order: TO}", {"split": {"LS": "valid_and_test"}, "order": "TO"}),
        ("2014-10-12", "2014-10-12"),
        ("[5,inf)", "[5,inf)"),
        ("NDCG@10", "NDCG@10"),
        ("__import__('os').getpid()", "__import__('os').getpid()"),
        ("", ""),
    ],
)
def test_values_are_read_and_never_evaluated(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("SasRek", {}, "Did you mean 'SASRec'"),
        ("finerec", {}, "Did you mean 'FineRec'"),
        ("BPR", {"learning_rat": "0.1"}, "Did you mean 'learning_rate'"),
        ("BPR", {"seedz": "3"}, "Did you mean 'seeds?'"),
        ("SASRec(n_layer=1)", {}, "Did you mean 'n_layers'"),
        ("SASRec(1)", {}, "Cannot read the model"),
        ("Pop,FineRecPlus", {"without": "keyword"}, "cannot use --without=keyword.*'keywords'"),
        ("Pop,FineRec(fusion=mpl)", {}, "cannot use --fusion=mpl.*'mlp'"),
        ("BPR,BPR", {}, "listed twice"),
        ("BPR(refit=True)", {}, "the same for all models"),
        ("BPR(val_interval={})", {}, "the same for all models"),
        ("BPR", {"epochs": "many"}, "must be a whole number"),
        ("BPR", {"learning_rate": "fast"}, "must be a number"),
        ("BPR", {"metrics": "NDGC"}, "Did you mean 'ndcg'"),
        ("BPR", {"metrics": "RMSE"}, "not rankings"),
        ("BPR", {"valid_metric": "MRR@10"}, "is not measured"),
        ("BPR", {"eval_args": "{'mode': 'uni100'}"}, "--protocol=recbole"),
        ("BPR", {"protocol": "recbole", "refit": "True"}, "does not go with"),
        ("BPR", {"protocol": "recbole", "exclude_seen": "False"}, "does not go with"),
        ("BPR", {"config_files": "absent.yaml"}, "absent.yaml"),
        ("BPR", {"protocol": "recbole", "valid_metric": "MAP@10"}, "is not measured"),
        ("BPR,FM", {"protocol": "recbole"}, "measures these models differently"),
        ("nowhere:Model", {}, "Cannot import"),
        ("json:JSONDecoder", {}, "not a RecBole model"),
    ],
)
def test_a_mistake_is_explained(model, options, message):
    with pytest.raises(UsageError, match=message):
        make_plan(model, options, {})


def test_later_sources_override_earlier_ones(tmp_path):
    (tmp_path / "a.yaml").write_text("learning_rate: 1e-2\nn_heads: 4\nn_layers: 4\nseeds: 2\n")
    preset = {
        "refit": True,
        "seeds": 5,
        "epochs": 7,
        "models": {"SASRec": {"learning_rate": 0.5, "inner_size": 8}},
    }
    plan = make_plan(
        "SASRec(n_heads=1),Pop", {"config_files": str(tmp_path / "a.yaml"), "n_layers": "3"}, preset
    )
    expected = {"epochs": 7, "inner_size": 8, "learning_rate": 0.01, "n_layers": 3, "n_heads": 1}
    assert plan.entries[0].settings.items() >= expected.items()
    assert (plan.options.refit, plan.options.seeds, plan.entries[1].settings["epochs"]) == (True, 2, 0)


def test_eval_args_become_our_split_and_a_partial_one_resets_nothing():
    ratio = make_plan("BPR", {"eval_args": "{'split': {'RS': [7, 1, 2]}}"}, {}).options
    assert (ratio.split, ratio.split_ratio) == ("ratio", (7, 1, 2))
    assert make_plan("BPR", {"eval_args": "{'mode': 'full'}"}, {"split": "time"}).options.split == "time"


def test_an_option_that_the_user_set_is_not_searched():
    (entry,) = make_plan("Cooccurrence", {"decay": "0.5"}, {}).entries
    assert "decay" not in entry.grid | entry.search_space
    assert "memory" in entry.grid
