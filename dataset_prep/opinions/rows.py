"""From candidate opinions and their attribute scores to the extractor's rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.opinions.spans import SURE, Scores, Spans
from dataset_prep.opinions.tagger import POLARITIES
from dataset_prep.opinions.words import Indexes, Words, run_maxima

# A text's best sign of an attribute needs a lower score than a further one does.
_FIRST_SIGN = 0.24
_FURTHER_SIGN = 0.65
_FURTHER_CONFIDENCE = 0.4


def opinion_rows(
    texts: Sequence[str], words: Words, spans: Spans, scores: Scores, names: list[str]
) -> pl.DataFrame:
    """`scores` is [opinions, attributes]. A sure opinion that fits no attribute is kept, with a null one."""
    best = run_maxima(scores, words.passage[spans.first])
    further = (scores > _FURTHER_SIGN) & (spans.confidence[:, None] > _FURTHER_CONFIDENCE)
    matched = further | ((scores == best) & (scores > _FIRST_SIGN))
    unmatched = (spans.confidence > SURE) & ~matched.any(1)
    kept, attribute = np.nonzero(np.column_stack([matched, unmatched]))
    first, last = spans.first[kept], spans.last[kept]

    def quote(first: Indexes, last: Indexes) -> list[str | None]:
        places = np.column_stack([words.row[first], words.start[first], words.end[last - 1], last > first])
        return [texts[row][start:end] if stated else None for row, start, end, stated in places.tolist()]

    columns = {
        "row": words.row[first],
        "attribute": pl.Series([*names, None], dtype=pl.String).gather(attribute),
        "opinion": quote(first, last),
        "aspect": quote(spans.aspect_first[kept], spans.aspect_last[kept]),
        "polarity": pl.Series(POLARITIES).gather(spans.polarity[kept]),
        "start": words.start[first],
        "end": words.end[last - 1],
    }
    return pl.DataFrame(columns, SCHEMA)
