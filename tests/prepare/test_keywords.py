import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.reviews import Reviews


@pytest.fixture(scope="module")
def with_texts(save, prepared):
    """A review by a new user for each text, the last text first in time. No opinion is extracted."""

    def run(texts):
        rows = [[f"u{n}", f"i{n % 3}", 2_000_000_000 - n, text] for n, text in enumerate(texts)]
        source = save([["user_id", "item_id", "timestamp", "text"], *rows])
        return prepared(
            source, opinions=save("user_id,item_id,attribute,opinion\nu0,i0,Fit,fine", "said.csv")
        )

    return run


def test_only_uncommon_words_stay(with_texts):
    texts = ["The soup, the SOUP in Köln: 5 €, 32nd St.", "Null", "the", "", *["the soup in"] * 30]
    assert with_texts(texts).keyword == [
        ("u0", "i0", "2000000000", "32nd köln st"),
        ("u1", "i1", "1999999999", "null"),
    ]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["nan", "NA", "été", "a", "%41", '"x y"', "b\tcd", "07"])), min_size=1)
)
def test_a_model_sees_each_reviews_own_words(with_texts, lists):
    texts = [" ".join(words) for words in lists[:20]]
    expected = [set(re.findall(r"\w\w+", text.lower())) for text in texts]
    reviews = Reviews.load(with_texts(texts).folder)
    vocabulary = sorted(set().union(*expected))
    found = [{vocabulary[word] for word in row.nonzero()[0]} for row in reviews.keywords().toarray()]
    assert found == [expected[int(user[1:])] for user in reviews.user_ids.gather(reviews.user)]


@pytest.mark.parametrize("misspelt", ["timestamp:float", "keywords:token_seq"])
def test_a_file_that_fits_no_review_is_named(with_texts, caplog, misspelt):
    folder = with_texts(["soup", "salad"]).folder
    assert (Reviews.load(folder).keywords().nnz, "unused" in caplog.text) == (2, False)
    file = folder / f"{folder.name}.keyword"
    file.write_text(file.read_text().replace(misspelt, f"x{misspelt}"))
    assert (Reviews.load(folder).keywords().nnz, f"{file.name} goes unused" in caplog.text) == (0, True)
