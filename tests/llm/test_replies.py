import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.opinions.llm.grounding import Review, paper_opinions, structured_opinions
from dataset_prep.opinions.llm.replies import UnusableReply, read_answer, read_claims, read_usage

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
NAMES = {"food": "Food", "price": "Price"}
ONE = '{"aspect": null, "opinion": "good", "attribute": "Food", "polarity": "Positive"}'


def claim(opinion, aspect=None, attribute="Food", polarity="positive"):
    return {"opinion": opinion, "aspect": aspect, "attribute": attribute, "polarity": polarity}


def ground(text, *claims):
    dropped = Counter()
    return structured_opinions(Review(text), json.dumps({"opinions": claims}), NAMES, dropped), dropped


@pytest.mark.parametrize(
    "answer",
    [
        f'{{"opinions": [{ONE}]}}',
        f'```json\n{{\n "opinions": [{ONE}]}}\n```',
        f'Here you are: {{"opinions": [{ONE}]}} Anything else?',
        f"[{ONE}]",
    ],
)
def test_json_is_read_however_it_is_wrapped(answer):
    (found,), malformed = read_claims(answer)
    assert (found.opinion, found.polarity, malformed) == ("good", "positive", 0)


@pytest.mark.parametrize(
    "answer",
    [
        "{}",
        "No opinions [] here.",
        '{"opinions": null}',
        '{"opinions": ["good"]}',
        ONE,
        f"[{ONE}",
        "[" * 9999,
    ],
    ids=range(7),
)
def test_other_shapes_are_not_taken_for_no_opinion(answer):
    with pytest.raises(UnusableReply):
        read_claims(answer)


def test_a_models_thoughts_are_not_its_answer():
    content = f'<think>Perhaps {{"opinions": []}}?</think>\n[{ONE}]'
    completion = json.dumps({"choices": [{"message": {"content": content}}]})
    assert read_answer(completion, structured=True) == f"[{ONE}]"


def test_usage():
    assert read_usage('{"usage": {"prompt_tokens": 0, "completion_tokens": 0}}') is None
    assert read_usage('{"usage": {"prompt_tokens": 5, "completion_tokens": null}}') is None
    thought = '{"usage": {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 50}}'
    assert read_usage(thought).output_tokens == 45


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("It was NOT\u00a0 cheap!", "not cheap.", ["NOT\u00a0 cheap"]),
        ("I don’t like it", "don't like", ["don’t like"]),
        ("I do n't like it", "don't like", ["do n't like"]),
        ("Straße İyi, good", "good", ["good"]),
        ("这个很好吃的", "好吃", ["好吃"]),
        ("inexpensive and goodish", "expensive", []),
        ("good", "...", []),
    ],
)
def test_phrases_are_found_as_whole_words(text, phrase, found):
    assert [text[start:end] for start, end in Review(text).find(phrase)] == found


def test_invented_and_malformed_opinions_are_dropped_and_counted():
    opinions, dropped = ground(
        "Tasty soup.", claim("tasty", "broth"), claim("cheap"), claim("tasty", polarity="great"), "tasty"
    )
    assert opinions == [("Food", "Tasty", None, "positive", 0, 5)]
    assert dropped == {"opinion_not_in_review": 1, "malformed_opinion": 2}


def test_attributes_take_the_users_spelling_or_are_null():
    names = ["price", "Food: dishes", "Parking", None]
    opinions, _ = ground("a b c d", *(claim(w, attribute=n) for w, n in zip("abcd", names, strict=True)))
    assert [opinion.attribute for opinion in opinions] == ["Price", "Food", None, None]


def test_a_repeated_word_is_placed_beside_its_aspect():
    text = "Great staff and a view, and then great ramen."
    opinions, _ = ground(text, claim("great", "ramen"), claim("great", "staff"), claim("great", "staff"))
    assert [(opinion.aspect, opinion.start) for opinion in opinions] == [("ramen", 33), ("staff", 0)]


@pytest.mark.parametrize(
    ("answer", "words", "invented"),
    [
        ('Opinion words: "nice", "too expensive".', ["nice", "too expensive"], 0),
        ("1. Nice\n2. lovely", ["nice"], 1),
        ("- nice and too expensive", ["nice", "too expensive"], 0),
        ("Price: too expensive", ["too expensive"], 0),
        ("None.", [], 0),
        ('There are no opinion words on "price".', [], 0),
        ("The review doesn't mention price, sorry", [], 0),
    ],
)
def test_free_text_answers(answer, words, invented):
    dropped = Counter()
    review = Review("It smells nice, but the price is too expensive, second to none")
    assert [one.opinion for one in paper_opinions(review, [("Price", answer)], dropped)] == words
    assert dropped.total() == invented


@quick
@given(st.text(), st.text(st.characters(categories=["Ll", "Lu"]), min_size=1), st.text())
def test_copied_words_are_always_found_in_place(before, word, after):
    assert (len(before) + 1, len(before) + 1 + len(word)) in Review(f"{before} {word} {after}").find(word)


@quick
@given(st.text("abß İ,'", max_size=20), st.text("abs i,", max_size=4), st.text("ab ", max_size=2))
def test_every_opinion_is_the_reviews_own_words(text, opinion, aspect):
    opinions, dropped = ground(text, claim(opinion, aspect))
    assert len(opinions) + dropped.total() == 1
    assert all(one.opinion and one.opinion == text[one.start : one.end] for one in opinions)
