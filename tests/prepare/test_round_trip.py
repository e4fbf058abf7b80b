"""Any table survives `prepare` and stock RecBole's loading with its ids and order intact."""

import json
import logging
from urllib.parse import unquote

import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas._libs.parsers import STR_NA_VALUES

from dataset_prep.atomic import escape
from dataset_prep.sources.markup import plain_text

AWKWARD = sorted(
    {*STR_NA_VALUES - {""}, "[PAD]", '"', '"a"', "007", "7", "7.0", "%41", "%", "a\tb", "a\nb", " ", "\ufeff"}
)
ids = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), min_size=1, max_size=6)
tables = st.lists(st.tuples(ids, ids, st.integers(0, 2)), min_size=1, max_size=12)
quick = settings(derandomize=True, deadline=None, max_examples=15, database=None)


def load_with_recbole(folder):
    from recbole.data.dataset import Dataset
    from recbole.utils import FeatureSource

    # Only its reader of atomic files: the rest of stock RecBole does not start without the bridge.
    dataset = Dataset.__new__(Dataset)
    dataset.config = {
        "data_path": folder,
        "benchmark_filename": None,
        "load_col": None,
        "unload_col": None,
        "field_separator": "\t",
        "encoding": "utf-8",
        "seq_separator": " ",
    }
    dataset.logger = logging.getLogger("stock")
    dataset._get_preset()
    table = dataset._load_feat(str(folder / f"{folder.name}.inter"), FeatureSource.INTERACTION)
    assert "[PAD]" not in {*table["user_id"], *table["item_id"]}
    return [
        (unquote(user), unquote(item)) for user, item in zip(table["user_id"], table["item_id"], strict=True)
    ]


def in_order(rows):
    users = list(dict.fromkeys(user for user, _, _ in rows))
    return [row[:2] for row in sorted(rows, key=lambda row: (users.index(row[0]), row[2]))]


@quick
@given(tables)
@example([(name, name, 0) for name in AWKWARD])
def test_json_lines(save, prepared, rows):
    lines = (
        json.dumps({"user": user, "item": item, "date": f"2020-01-0{day + 1}"}) for user, item, day in rows
    )
    result = prepared(save("\n".join(lines)), keep_repeats=True)
    assert load_with_recbole(result.folder) == in_order(rows)
    assert {row[0] for row in result.item} == {item for _, item, _ in rows}


@quick
@given(tables, st.sampled_from(",;\t"))
def test_delimited_files(save, prepared, rows, separator):
    # A cell loses the white space around it, and all line ends are alike.
    rows = [(f"<{user}>".replace("\r", ""), f'"{item}"'.replace("\r", ""), day) for user, item, day in rows]
    cells = [["user", "item", "date"], *([user, item, f"2020-01-0{day + 1}"] for user, item, day in rows)]
    result = prepared(save(cells, delimiter=separator), keep_repeats=True)
    assert load_with_recbole(result.folder) == in_order(rows)


@settings(quick, max_examples=100)
@given(st.lists(st.text(st.sampled_from('%4a"\t[PAD]N\u2028é'), max_size=8) | ids))
def test_unquote_restores_any_text_and_cleaning_takes_any(texts):
    series = pl.Series(texts, dtype=pl.String)
    assert [unquote(text) for text in escape(series)] == texts
    assert len(plain_text(series)) == len(texts)
