"""Read the labels that `learn` takes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from dataset_prep.errors import InputError
from dataset_prep.export import review_ids
from dataset_prep.opinions.labels import Pair, Review
from dataset_prep.options import ReadOptions
from dataset_prep.sources.columns import TEXTS
from dataset_prep.sources.lines import read_blocks
from dataset_prep.sources.reviews import ReviewFile

Record = TypeVar("Record", bound=BaseModel)

_FORMAT = (
    'Write a review a line, {"text": ..., "pairs": [{"attribute": ..., "opinion": ..., "polarity": ...}]}, '
    "or give the output of `opinions` with the file that it read as --source."
)


class _Row(Pair):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    review_id: str


def read_labelled(labels: Path, source: Path | None) -> list[Review]:
    """Reviews with their pairs inside, or the rows that `opinions` wrote for the reviews of `source`."""
    if source is None:
        return list(_records(labels, Review))
    pairs: dict[str, list[Pair]] = defaultdict(list)
    for row in _records(labels, _Row):
        pairs[row.review_id].append(row)
    labelled = len(pairs)
    reviews = []
    for batch in ReviewFile(source, ReadOptions(), TEXTS):
        for review_id, text in batch.drop_nulls("text").select(review_ids(), "text").iter_rows():
            # A run that was stopped never read the last reviews, so their lack of rows says nothing.
            if pairs:
                reviews.append(Review(text=text, pairs=pairs.pop(review_id, [])))
    if pairs:
        raise InputError(f"{source} has no review {next(iter(pairs))!r}. Give the file that was labelled.")
    if labelled < len(reviews) / 5:
        raise InputError(
            f"Only {labelled:,} of {len(reviews):,} reviews of {source} have labels, and the others would "
            "count as having no opinion. Give as --source just the reviews that were labelled."
        )
    return reviews


def _records(path: Path, model: type[Record]) -> Iterator[Record]:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of the labels, in JSON Lines.")
    for block in read_blocks(path, None):
        for line, raw in block.lines().iter_rows():
            try:
                yield model.model_validate_json(raw)
            except ValidationError as error:
                fault = error.errors()[0]
                problem = ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
                raise InputError(f"{path}, line {line}: {problem}. {_FORMAT}") from None
