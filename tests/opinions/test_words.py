import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.opinions.words import PASSAGE_WORDS, SENTENCE_WORDS, split_words


def spelt(text):
    words = split_words([text])
    return words.vocabulary.gather(words.word).to_list()


@pytest.mark.parametrize("text", ["I don't", "I don’t", "I do n't", "i don ' t", "I DON 'T"])
def test_a_contraction_is_one_word_however_it_was_tokenised(text):
    assert spelt(text) == ["i", "don't"]


def test_a_quotation_mark_is_no_contraction():
    assert spelt("so 'tasty'") == ["so", "'", "tasty", "'"]


def test_sentences_end_at_stops_and_line_breaks_but_not_inside_numbers():
    words = split_words(["Size 6.5 fits!! Good\nbad, sadly", "Next"])
    assert words.sentence.tolist() == [1, 1, 1, 1, 1, 2, 2, 3, 3, 3, 4]
    assert words.clause.tolist() == [1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 5]


def test_an_endless_text_is_cut_into_bounded_parts():
    words = split_words(["word " * 5000])
    assert np.bincount(words.sentence).max() == SENTENCE_WORDS
    assert [len(chunk) for chunk in words.chunks(100)] == [PASSAGE_WORDS, PASSAGE_WORDS, 1000]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from(" \n'.nt\ud83d")), max_size=4))
def test_words_cover_every_visible_character_once(texts):
    words = split_words(texts)
    for row, text in enumerate(texts):
        own = words[words.row == row]
        quoted = "".join(text[start:end] for start, end in zip(own.start, own.end, strict=True))
        assert "".join(quoted.split()) == "".join(text.split())
