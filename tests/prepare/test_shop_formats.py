"""Amazon's and Yelp's layouts, with made-up content, and the markup that shops leave in text."""

import json

import polars as pl
import pytest

from dataset_prep.sources.markup import plain_text

AMAZON = {
    "reviewerID": "U",
    "asin": "0123",
    "overall": 4.0,
    "reviewTime": "01 2, 2014",
    "unixReviewTime": 1388620800,
}
AMAZON |= {"reviewerName": "A name", "summary": "Nice", "reviewText": "It rolls &amp; rattles."}
NEW = {"user_id": "U", "asin": "variant", "parent_asin": "0123", "rating": 4.0, "timestamp": 1388620800000}
NEW |= {"title": "Nice", "text": "It rolls & rattles.", "images": []}
YELP = {"review_id": "r", "user_id": "U", "business_id": "0123", "stars": 4.0, "date": "2014-01-02 00:00:00"}
YELP |= {"text": "Nice.<br />It rolls &#38; rattles."}
TITLE = 'Kid\'s "big" ball'
SHOPS = {
    "reviews_Toys_5.json": (
        AMAZON,
        "meta_Toys.json",
        {"asin": "0123", "title": TITLE, "categories": [["Toys & Games", "Balls"], ["Toys & Games"]]},
    ),
    "Toys_5.json": (
        AMAZON,
        "meta_Toys.json",
        {"asin": "0123", "title": f"<b>{TITLE}</b>", "category": ["Toys &amp; Games", "Balls"]},
    ),
    "Toys.jsonl": (
        NEW,
        "meta_Toys.jsonl",
        {
            "parent_asin": "0123",
            "title": TITLE,
            "main_category": "All",
            "categories": ["Toys & Games", "Balls"],
        },
    ),
    "yelp_academic_dataset_review.json": (
        YELP,
        "yelp_academic_dataset_business.json",
        {"business_id": "0123", "name": TITLE, "categories": "Toys & Games, Balls"},
    ),
}


@pytest.mark.parametrize("name", SHOPS)
def test_reviews_and_the_item_file_beside_them(name, save, read, prepared):
    review, item_file, item = SHOPS[name]
    path = save(json.dumps(review), name)
    spell = repr if name.startswith("reviews_") else json.dumps
    path.with_name(item_file).write_text(f"{spell({next(iter(item)): 'cold'})}\n{spell(item)}\n")
    assert read(path) == [("U", "0123", 4, 1388620800, "Nice.\nIt rolls & rattles.")]

    folder = prepared(path, columns="text=,headline=").folder
    stored = (folder / f"{folder.name}.item").read_text().splitlines()[1:]
    assert stored == [f"0123\t{TITLE}\tToys%20&%20Games Balls"]
    with_cold = prepared(path, columns="text=,headline=", cold_items=True)
    assert [row[0] for row in with_cold.item] == ["0123", "cold"]
    assert with_cold.manifest.counts["cold_items"] == 1


@pytest.mark.parametrize(
    ("headline", "text", "whole"),
    [
        ("Too small", "We sent it back.", "Too small.\nWe sent it back."),
        ("Wow!", "", "Wow!"),
        ("Five Stars", "Good", "Good"),
        ("It broke after ...", "It broke after a day", "It broke after a day"),
        ("", "Good", "Good"),
    ],
)
def test_a_headline_is_part_of_the_text_unless_the_shop_filled_it_in(headline, text, whole, save, read):
    assert read(save([["user", "item", "summary", "text"], ["u", "i", headline, text]]))[0][4] == whole


@pytest.mark.parametrize("options", [{}, {"cold_items": True}, {"ignore_id_case": True}], ids=str)
@pytest.mark.parametrize(("listed", "matches"), [("1001", True), ("1001.0", False)])
def test_an_item_file_with_other_ids_is_remarked_on(save, prepared, caplog, options, listed, matches):
    prepared(save("user,item\nu,1001\n"), items=save(f"item,title\n{listed},Ball\n"), **options)
    assert ("describes none" not in caplog.text) == matches


def test_a_title_column_is_the_items_if_it_is_the_same_for_each_item(save, read):
    assert read(save("user,item,title,text\nu,i,Ball,Good\nv,i,Ball,Bad\n"))[0][4] == "Good"
    assert read(save("user,item,title,text\nu,i,Yes,Good\nv,i,No,Bad\n"))[0][4] == "Yes.\nGood"


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("don&#39;t &amp;quot;go&amp;quot; &nosuch; R&D", 'don\'t "go" &nosuch; R&D'),
        ('<p>See <a href="x">this</a></p>', "See this"),
        ("a < b and c > d <3 <insert name>", "a < b and c > d <3 <insert name>"),
        ("[[VIDEOID:abc1]]Like [[ASIN:B01 that one]]", "Like that one"),
        ("cafe\u0301\u00a0noir\0", "café noir"),
        ('<span class="cut off', None),
    ],
)
def test_markup(written, plain):
    assert plain_text(pl.Series([None, "plain", written])).to_list() == [None, "plain", plain]
