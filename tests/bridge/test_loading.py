import os
import sys

import numpy as np
import pytest
import torch
from recbole.data.dataset import SequentialDataset

from recbole_fine.bridge import lookup
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.sessions import dataset_for
from recbole_fine.bridge.settings import model_settings
from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews

INTER = "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"


def configure(folder, name="SASRec", **given):
    kind = lookup.model_class(name)
    return PlainConfig(kind, folder, model_settings(kind, given, stock=False))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def test_the_configuration_ignores_argv_and_leaves_the_environment(toy_folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", "--epochs=999"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    config = configure(toy_folder, epochs=4, note="2014-10-12")
    assert (config["epochs"], config["note"], os.environ["CUDA_VISIBLE_DEVICES"]) == (4, "2014-10-12", "3")


def test_prefixes_equal_recboles_augmentation(toy_folder):
    config = configure(toy_folder, MAX_ITEM_LIST_LENGTH=4, trim_padding=False)
    loaded = load_dataset(config)
    ours = dataset_for(config, loaded, Reviews.of(loaded.corpus)).inter_feat
    stock = SequentialDataset(config)
    stock._change_feat_format()
    assert set(ours.columns) == set(stock.inter_feat.columns)
    for field in ours:
        assert torch.equal(ours[field].to(stock.inter_feat[field].dtype), stock.inter_feat[field]), field


def test_reading_without_recbole_numbers_alike(toy_folder):
    theirs, ours = load_dataset(configure(toy_folder)).corpus, Reviews.load(toy_folder).corpus
    assert theirs.interactions.equals(ours.interactions)
    assert (theirs.user_ids.to_list(), theirs.item_ids.to_list()) == (
        ours.user_ids.to_list(),
        ours.item_ids.to_list(),
    )


def test_times_that_float32_confuses_keep_their_order(folder):
    (folder / "shop.inter").write_text(INTER + "u\tlate\t5\t1400000003\nu\tearly\t5\t1400000001\n")
    reviews = Reviews.of(load_dataset(configure(folder)).corpus)
    assert reviews.item_ids.gather(reviews.item).to_list() == ["early", "late"]


def test_odd_ids_and_missing_values_load(folder):
    (folder / "shop.inter").write_text(INTER + 'NA\t"a\t\t1\nnull\tb\t4\t2\nNA\tc\t2\t3\n')
    (folder / "shop.item").write_text(
        "item_id:token\tbrand:token\tcategories:token_seq\nb\t\t\nc\tx\tp q\nnew\ty\tp\n"
    )
    config = configure(folder, "BPR", load_col={"inter": ["user_id"], "item": ["brand", "categories"]})
    loaded = load_dataset(config)
    reviews = Reviews.of(loaded.corpus)
    dataset = dataset_for(config, loaded, reviews.select(reviews.time < 3))
    assert reviews.user_ids.to_list() == [None, "NA", "null"]
    assert reviews.item_ids.to_list() == [None, '"a', "b", "c", "new"]
    assert dataset.item_feat["brand"].tolist() == [0, 0, 0, 1, 2]
    assert dataset.item_feat["categories"].tolist() == [[0, 0], [0, 0], [0, 0], [1, 2], [1, 0]]
    assert np.isnan(reviews.rating[0])
    assert dataset.inter_feat["rating"].tolist() == [4, 4]  # the mean leaves out the held-out 2


def test_recboles_filters_work(toy_folder):
    corpus = load_dataset(configure(toy_folder, val_interval={"rating": "[4,inf)"})).corpus
    reviews = Reviews.of(corpus)
    assert reviews.rating.min() == 4
    assert 0 < len(reviews.opinions) < len(Reviews.load(toy_folder).opinions)


def test_a_known_name_starts_no_download(tmp_path):
    with pytest.raises(UsageError, match="no dataset at"):
        load_dataset(configure(tmp_path / "ml-1m"))


def test_a_broken_file_is_named(folder):
    (folder / "shop.inter").write_text(INTER + "u\ti\tfive\t1\n")
    with pytest.raises(UsageError, match=r"shop\.inter is not a valid atomic file"):
        load_dataset(configure(folder))


def test_recboles_sequential_models_leave_anomaly_detection_off(toy_folder):
    configure(toy_folder, "SINE")
    assert not torch.is_anomaly_enabled()
