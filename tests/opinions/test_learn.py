import json
from itertools import product

import pytest

from dataset_prep.errors import InputError
from dataset_prep.opinions.extractor import make_extractor
from dataset_prep.opinions.labelled import read_labelled
from dataset_prep.opinions.labels import UNKNOWN, Pair, Review, place
from dataset_prep.opinions.learn import learn
from dataset_prep.opinions.options import LearnOptions, OpinionOptions
from dataset_prep.opinions.words import split_words

# Synthetic labels. The attributes' names say nothing, so only learning can get them right.
THINGS = {"Alpha": ["lid", "handle", "spout", "strap"], "Beta": ["manual", "box", "label", "leaflet"]}
WORDS = {"positive": ["great", "nice", "perfect", "lovely"], "negative": ["awful", "poor", "bad", "useless"]}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def labelled_reviews():
    for attribute, polarity, form in product(THINGS, WORDS, ["The {} is {}.", "I found the {} {}"]):
        for thing, word in product(THINGS[attribute], WORDS[polarity]):
            pair = {"attribute": attribute, "opinion": word, "polarity": polarity}
            yield {"text": form.format(thing, word), "pairs": [pair]}


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("labels") / "labels.jsonl", labelled_reviews())


@pytest.fixture(scope="module")
def learned(labels):
    learn(labels, labels.with_name("new") / "learned.safetensors", LearnOptions(quality="fast"))
    return labels.with_name("new") / "learned.safetensors"


def test_the_labels_attributes_are_learned_and_aspects_are_kept(learned):
    extractor = make_extractor(OpinionOptions(learned=learned), [])
    found = extractor.extract(["The lid is terrible.", "The box is wonderful."])
    assert found.select("attribute", "opinion", "aspect", "polarity").rows() == [
        ("Alpha", "terrible", "lid", "negative"),
        ("Beta", "wonderful", "box", "positive"),
    ]


def test_some_learned_attributes_can_be_chosen_but_no_others(learned):
    extractor = make_extractor(OpinionOptions(learned=learned, attributes=["beta"]), [])
    assert extractor.extract(["The lid is poor.", "The box is poor."])["attribute"].to_list() == [
        None,
        "beta",
    ]
    with pytest.raises(InputError, match="knows Alpha, Beta, but not Price"):
        make_extractor(OpinionOptions(learned=learned, attributes=["Price"]), [])


def test_learning_repeats_exactly(labels, learned, tmp_path):
    learn(labels, tmp_path / "again", LearnOptions(quality="fast"))
    assert (tmp_path / "again").read_bytes() == learned.read_bytes()


def test_another_kind_of_file_is_refused_as_a_tagger(labels):
    with pytest.raises(InputError, match="not a tagger"):
        make_extractor(OpinionOptions(learned=labels), [])


def test_a_repeated_opinion_goes_to_its_own_aspect():
    pairs = [
        Pair(opinion="good", aspect=aspect, polarity=sign)
        for aspect, sign in [("tea", "neutral"), ("cake", "positive")]
    ]
    review = Review(text="Good cake, and some fairly good tea", pairs=pairs)
    targets = place([review], split_words([review.text]))
    assert targets.polarity.tolist() == [2, *[UNKNOWN] * 5, 1, UNKNOWN]


def test_an_extractors_rows_are_joined_to_their_source_as_far_as_it_got(tmp_path):
    source = tmp_path / "reviews.csv"
    source.write_text("text\nGreat lid\nIt came\nPoor box\nNever read\n")
    rows = [
        {"review_id": number, "attribute": "A", "opinion": "x", "polarity": "neutral"}
        for number in ("1", 3, 3)
    ]
    reviews = read_labelled(write_lines(tmp_path / "rows.jsonl", rows), source)
    assert [(r.text, len(r.pairs)) for r in reviews] == [("Great lid", 1), ("It came", 0), ("Poor box", 2)]
    with pytest.raises(InputError, match="has no review '9'"):
        read_labelled(write_lines(tmp_path / "rows.jsonl", [rows[0] | {"review_id": "9"}]), source)


@pytest.mark.parametrize(
    ("records", "problem"),
    [
        ([], "has 0 opinions"),
        ([{"text": "Fine", "pairs": []}, {"review_id": "1", "opinion": "good"}], "line 2: text.*--source"),
        ([{"text": "Fine", "pairs": [{"polarity": "good"}]}], "line 1: pairs.0.polarity"),
    ],
)
def test_faulty_labels_are_refused(tmp_path, records, problem):
    with pytest.raises(InputError, match=problem):
        learn(write_lines(tmp_path / "labels.jsonl", records), tmp_path / "out", LearnOptions())
    assert not (tmp_path / "out").exists()


def test_the_labels_are_never_overwritten(labels):
    with pytest.raises(InputError, match="an input"):
        learn(labels, labels, LearnOptions())
