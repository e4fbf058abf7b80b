import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file

from dataset_prep import extraction
from dataset_prep.errors import InputError
from dataset_prep.export import export_opinions
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.options import ExtractOptions

SHOP = """user,item,rating,date,text,product_title
u,a,5,2020-01-01,Good price,Teether 3-6 months
u,b,4,2020-01-02,Good price tag,Ball
v,a,3,2020-01-03,Good price,
v,b,2,2020-01-04,Good price,
v,c,2,2020-01-05,Good colour,
u,c,2,2020-01-06,Good price,
w,a,1,2020-01-07,My son is 2 years old,
"""


class Scripted:
    """An extractor that records what it is asked, and can be made to stop."""

    batch_size = 2

    def __init__(self):
        self.attributes, self.counts = [Attribute("Price")], Counter()
        self.asked, self.stop_after = [], None

    def extract(self, texts):
        if len(self.asked) == self.stop_after:
            raise KeyboardInterrupt
        self.asked += texts
        self.counts["seen"] += len(texts)
        rows = [
            (row, "Price" if "price" in text else None, "Good", text[5:], "positive", 0, 4)
            for row, text in enumerate(texts)
            if text.startswith("Good")
        ]
        return pl.DataFrame(rows, schema=SCHEMA, orient="row")

    def finish(self):
        pass


@pytest.fixture(autouse=True)
def extractor(monkeypatch):
    """The real extractor and encoder run in the tests of the command line."""
    scripted = Scripted()
    monkeypatch.setattr(extraction, "make_extractor", lambda options, sample: scripted)
    monkeypatch.setattr(
        "dataset_prep.opinions.vectors.encode", lambda texts, _: np.float16([[len(text)] for text in texts])
    )
    return scripted


def test_only_reviews_that_can_stay_are_extracted_but_all_are_mined(save, prepared, extractor):
    result = prepared(save(SHOP), k_core=2, drop_unmentioned=True)
    assert len(extractor.asked) == 6
    assert [row[:2] for row in result.opinion] == [("u", "a"), ("u", "b"), ("v", "a"), ("v", "b")]
    assert result.opinion[0][2:] == ("1577836800", "Price", "Good", "price", "positive")
    assert +Counter(result.manifest.dropped) == {"outside_k_core": 2, "unmentioned": 1}
    assert ("w", "a", "1578355200", "1", "2", "current", "true") in [row[:7] for row in result.age]
    stated = {row[5]: (row[0], row[1], float(row[4])) for row in result.age if row[5].startswith("title")}
    assert stated == {"title_low": ("", "a", 0.25), "title_high": ("", "a", 0.5)}


def test_an_interrupted_extraction_resumes(save, prepared, extractor, tmp_path):
    path = save(SHOP)
    whole = prepared(path)
    extractor.asked, extractor.stop_after = [], 4
    with pytest.raises(KeyboardInterrupt):
        prepared(path, tmp_path / "shop")
    assert not (tmp_path / "shop").exists()

    extractor.asked, extractor.stop_after = [], None
    resumed = prepared(path, tmp_path / "shop")
    assert len(extractor.asked) == 7 - 4
    assert (resumed.opinion, resumed.manifest) == (whole.opinion, whole.manifest)
    assert not (tmp_path / ".shop.work").exists()


def test_exported_opinions_can_be_given_back(save, prepared, tmp_path):
    path, out = save(SHOP.replace("Good price tag,Ball", ",Ball")), tmp_path / "pairs.jsonl"
    counts = export_opinions(path, out, ExtractOptions())
    assert (counts["reviews"], counts["without_text"], counts["opinions"]) == (7, 1, 5)
    assert [json.loads(line)["review_id"] for line in out.read_text().splitlines()] == list("13456")
    assert list(tmp_path.iterdir()) == [out]
    assert prepared(path, opinions=out).opinion == prepared(path).opinion


def test_given_opinions_get_the_seven_commonest_attributes(save, prepared, extractor):
    lines = [f"u,a,topic{n},Fine,{n % 3 - 1}\n" for n in range(9) for _ in range(n + 1)]
    given = save("".join(["user,item,attribute,opinion,polarity\n", *lines, "nobody,a,topic0,odd,1\n"]))
    result = prepared(save(SHOP), opinions=given)
    assert not extractor.asked
    assert result.manifest.attributes == [f"topic{n}" for n in range(8, 1, -1)]
    assert result.opinion[0][3:] == ("", "Fine", "topic0", "negative")
    assert result.opinion[-1][3:] == ("topic8", "Fine", "topic8", "positive")
    assert result.manifest.dropped["opinions_without_review"] == 1

    named = prepared(save(SHOP), opinions=given, attributes="Topic0: the first")
    assert Counter(row[3] for row in named.opinion) == {"Topic0": 1, "": 44}
    vectors = load_file(named.folder / f"{named.folder.name}.vectors.safetensors")
    assert json.loads(vectors["words"].tobytes()) == ["fine"]
    assert (vectors["attributes"].tolist(), vectors["opinions"].tolist()) == ([[17]], [[4]])


def test_given_opinions_are_cleaned_like_review_text(save, prepared):
    given = save("user,item,attribute,opinion\nu,a,Qualit&eacute;,so\u00a0good\nu,b,qualite\u0301,ok\n")
    found = [row[3:5] for row in prepared(save(SHOP), opinions=given).opinion]
    assert found == [("Qualité", "so good"), ("Qualité", "ok")]


def test_a_given_opinion_never_moves_to_an_earlier_repeat(save, prepared):
    reviews = save("user,item,date\nu,a,2020-01-01\nu,a,2021-01-01\nu,b,2020-01-01\n")
    undated = save("user,item,attribute,opinion\nu,a,size,big\n")
    assert [row[2] for row in prepared(reviews, opinions=undated, keep_repeats=True).opinion] == [
        "1609459200"
    ]
    dated = save("user,item,date,attribute,opinion\nu,a,2021-01-01,size,big\nu,b,2020-01-01,size,small\n")
    assert [row[4] for row in prepared(reviews, opinions=dated).opinion] == ["small"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("attribute,opinion\nsize,big\n", "does not say whose"),
        ("user,item,attribute,opinion\nx,y,size,big\n", "No opinion of .* belongs to a review"),
        ("user,item,attribute,opinion,polarity\nu,a,size,big,meh\n", "line 2.*'meh' is no polarity"),
        ("user,item,attribute,opinion,polarity\nu,a,size,big,4\n", "'4' is no polarity"),
    ],
)
def test_bad_given_opinions(content, message, save, prepared):
    with pytest.raises(InputError, match=message):
        prepared(save(SHOP), opinions=save(content))
