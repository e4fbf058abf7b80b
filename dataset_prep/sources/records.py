"""JSON Lines, a JSON array, and the Python literals of Amazon's 2014 item files."""

import ast
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.sources.columns import Layout
from dataset_prep.sources.lines import Block

MAX_LITERAL = 500_000  # characters; Python's parser needs hundreds of bytes for each
_KEY_RECORDS = 5000  # records whose keys are taken for the file's columns
_TOO_DEEP = "is nested too deeply (the limit is about 1,000 levels in JSON, 200 in Python's spelling)"


def read_records(
    path: Path, head: Block, rest: Iterator[Block], layout: Layout, items: pl.Series | None
) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
    """Each role's key, and batches of `line` and the roles. Records of other `items` may be skipped."""
    top = head.lines().head(_KEY_RECORDS).iter_rows()
    found = _choose(path, layout, (_parse(path, number, raw) for number, raw in top))
    return found, (_batch(path, block, found, items) for block in chain([head], rest))


def read_array(
    path: Path, head: Block, rest: Iterator[Block], layout: Layout
) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
    """The same for one JSON array of records, which is held in memory whole."""
    try:
        records = _DECODER.decode("".join(block.text for block in chain([head], rest)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend it.") from None
    except RecursionError:
        raise InputError(f"{path} {_TOO_DEEP}. Flatten its records.") from None
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError(f'{path} is not a list of records such as {{"user_id": "u1", "item_id": "i1"}}.')
    found = _choose(path, layout, records)
    return found, iter([_columns(_as_json(records, found), found).with_row_index("line", 1)])


def _choose(path: Path, layout: Layout, records: Iterable[dict[Any, Any]]) -> dict[str, str]:
    return layout.choose(path, [str(key) for key in dict.fromkeys(chain.from_iterable(records))])


def _batch(path: Path, block: Block, found: dict[str, str], items: pl.Series | None) -> pl.DataFrame:
    with suppress(pl.exceptions.PolarsError):
        columns = _columns(block.text, found)
        if columns.height == block.size:
            return columns.with_row_index("line", block.first)
    # Python reads more (NaN, its own literals), and tells which line is broken.
    lines = block.lines()
    if items is not None:  # literals are slow to parse, and most of them describe items that are not needed
        asin = pl.col("raw").str.extract(r"^\{'asin': '(\w+)'")
        lines = lines.filter(asin.is_null() | asin.is_in(items.implode()))
    records = (_parse(path, number, raw) for number, raw in lines.iter_rows())
    return _columns(_as_json(records, found), found).with_columns(lines["line"])


def _columns(json_lines: str, found: dict[str, str]) -> pl.DataFrame:
    """The roles' values as text; a list stays JSON."""
    schema = dict.fromkeys(found.values(), pl.String)
    table = pl.read_ndjson(json_lines.encode(), schema=schema) if json_lines else pl.DataFrame(schema=schema)
    return pl.DataFrame({role: table[key] for role, key in found.items()})


def _as_json(records: Iterable[dict[Any, Any]], found: dict[str, str]) -> str:
    wanted = ({key: record.get(key) for key in found.values()} for record in records)
    return "\n".join(json.dumps(record, default=str, skipkeys=True) for record in wanted)


_DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=str, strict=False)


def _parse(path: Path, number: int, raw: str) -> dict[Any, Any]:
    try:
        record = _literal(raw) if raw.startswith("{'") else _DECODER.decode(raw)
        if isinstance(record, dict):
            return record
        problem = "is not a record of names and values"
    except (RecursionError, MemoryError):
        problem = _TOO_DEEP
    except (ValueError, SyntaxError, TypeError) as error:
        cause = getattr(error, "msg", error)
        problem = _TOO_DEEP if "nested" in str(cause) else f"is not a whole JSON record ({cause})"
    raise InputError(f"{path}, line {number}: {raw[:40]!r} {problem}. Mend or remove the line.")


def _literal(raw: str) -> Any:
    if len(raw) > MAX_LITERAL:
        raise ValueError(f"in Python's spelling the limit is {MAX_LITERAL:,} characters")
    with warnings.catch_warnings(action="ignore"):  # of stray backslashes
        return ast.literal_eval(raw)
