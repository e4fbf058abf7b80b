"""Write RecBole's atomic files, so that stock RecBole reads back what was written."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataset_prep.files import whole_file
from dataset_prep.opinions.attributes import Attribute

_REVIEW = {"user": "user_id:token", "item": "item_id:token"}
FIELDS = {
    "inter": _REVIEW | {"rating": "rating:float", "timestamp": "timestamp:float"},
    "item": {"item": "item_id:token", "title": "title:token_seq", "categories": "categories:token_seq"},
    "opinion": _REVIEW
    | {"timestamp": "timestamp:float"}
    | {name: f"{name}:token" for name in ("attribute", "opinion", "aspect", "polarity")},
    "keyword": _REVIEW | {"timestamp": "timestamp:float", "keywords": "keywords:token_seq"},
    "age": _REVIEW
    | {name: f"{name}:float" for name in ("timestamp", "rating", "years")}
    | {name: f"{name}:token" for name in ("kind", "own", "words")},
}
# What pandas reads as missing, RecBole's padding, a quote that would open a cell, anything that ends a
# cell or line, and a percent sign that would read as an escape.
_MISREAD = (
    r"^(?:#N/A N/A|#N/A|#NA|-?1\.#IND|-?1\.#QNAN|-?NaN|-?nan|<NA>|N/A|n/a|NA|NULL|null|None)$"
    r'|\[PAD\]|^"|[\x00-\x1f\x85\u2028\u2029]|%[0-9A-Fa-f]{2}'
)
_ROWS_A_WRITE = 500_000


def escape(texts: pl.Series) -> pl.Series:
    """Percent-escape the first character of whatever RecBole would misread; `unquote` restores it.

    >>> escape(pl.Series(["NA", "100% wool", "a\\tb", "%41"])).to_list()
    ['%4EA', '100% wool', 'a%09b', '%2541']
    """
    odd = texts.filter(texts.str.contains(_MISREAD)).unique().to_list()
    return texts.replace(odd, [re.sub(_MISREAD, _escape_first, text) for text in odd]) if odd else texts


def _escape_first(match: re.Match[str]) -> str:
    first = match[0][0]
    return (f"%{ord(first):02X}" if first.isascii() else quote(first)) + match[0][1:]


def write_atomic(path: Path, batches: Iterable[pl.DataFrame]) -> int:
    """Write the kind of file that `path` ends in. Returns the number of rows."""
    fields = FIELDS[path.suffix[1:]]
    rows = 0
    with whole_file(path) as file:
        file.write("\t".join(fields.values()).encode() + b"\n")
        for batch in batches:
            for part in batch.select(*fields).iter_slices(_ROWS_A_WRITE):
                cells = pl.DataFrame([_cells(column) for column in part])
                text = io.BytesIO()  # polars would report a full disk as an error of its own
                cells.write_csv(text, separator="\t", quote_style="never", include_header=False)
                file.write(text.getbuffer())
            rows += batch.height
    return rows


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return escape(column.replace("", None))
    if column.dtype == pl.List:  # each entry is one token
        flat = column.to_frame().with_row_index().explode(column.name, empty_as_null=True)
        flat = flat.with_columns(escape(flat[column.name]).str.replace_all(" ", "%20", literal=True))
        joined = flat.group_by("index", maintain_order=True).agg(pl.col(column.name).str.join(" "))
        return joined[column.name].replace("", None)
    if column.dtype == pl.Float64 and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


def write_vectors(path: Path, attributes: Sequence[Attribute], words: Sequence[str], encoder: str) -> None:
    """Encode the attributes and the distinct opinions."""
    from dataset_prep.opinions.vectors import encode  # torch is slow to import

    vectors = encode([*(attribute.text for attribute in attributes), *words], encoder)
    tensors: dict[str, NDArray[Any]] = {
        "attributes": vectors[: len(attributes)],
        "opinions": vectors[len(attributes) :],
        "words": np.frombuffer(json.dumps(words, ensure_ascii=False).encode(), np.uint8),
    }
    # safetensors' own `save` holds two more copies, and its `save_file` hides a full disk's errno.
    entries, end = {}, 0
    for name, array in tensors.items():
        dtype = {"float16": "F16", "uint8": "U8"}[array.dtype.name]
        entries[name] = {
            "dtype": dtype,
            "shape": array.shape,
            "data_offsets": [end, end := end + array.nbytes],
        }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with whole_file(path) as file:
        file.writelines(
            [len(header).to_bytes(8, "little"), header, *(array.data for array in tensors.values())]
        )
