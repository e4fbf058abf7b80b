"""A text file as blocks of whole lines, so that memory does not grow with the file."""

import gzip
import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl
from bs4 import UnicodeDammit

from dataset_prep.errors import InputError

logger = logging.getLogger(__name__)

MAX_LINE = 4_000_000  # characters; the longest lines of Amazon's item files are far shorter
_BLOCK = MAX_LINE  # so only a block's last line can be too long


class Block(NamedTuple):
    first: int  # the number of its first line
    text: str  # whole lines, each ending in \n
    size: int  # how many

    def lines(self) -> pl.DataFrame:
        """The lines that are not blank, as `line` (the number) and `raw`."""
        raw = pl.Series("raw", [self.text]).str.split("\n").explode()
        return raw.to_frame().with_row_index("line", self.first).filter(pl.col("raw").str.contains(r"\S"))


def open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    """The file's bytes, unpacked if it is gzipped."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if packed else path.open("rb")


def read_blocks(path: Path, encoding: str | None) -> Iterator[Block]:
    """The file's text, without a byte-order mark and with every kind of line end as \\n."""
    first = 1
    with io.BufferedReader(open_bytes(path), _BLOCK) as buffered:
        encoding = encoding or _encoding(path, buffered.peek())
        file = io.TextIOWrapper(buffered, encoding)
        try:
            while text := file.read(_BLOCK) + file.readline(MAX_LINE + 1):
                text = text.removeprefix("\ufeff" if first == 1 else "")
                text += "" if text.endswith("\n") else "\n"
                count = text.count("\n")
                if len(text) - text.rfind("\n", 0, -1) - 2 > MAX_LINE:
                    raise InputError(
                        f"{path}, line {first + count - 1}: longer than the limit of {MAX_LINE:,} "
                        "characters. Save the file with one record a line."
                    )
                yield Block(first, text, count)
                first += count
        except UnicodeError:
            raise InputError(
                f"{path}, line {first} or later: the text is not {encoding}. Save the file as UTF-8, or name "
                "its encoding, such as --encoding=cp1252."
            ) from None


def _encoding(path: Path, head: bytes) -> str:
    if len(head) == _BLOCK:  # end it between characters, in UTF-8 and UTF-16 alike
        head = head[: next((end for end in range(_BLOCK, 0, -2) if head[end - 2 : end].isascii()), 0)]
    encoding = UnicodeDammit(head or b" ", user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"
    if encoding != "utf-8":
        logger.info("Reading %s as %s; --encoding names another.", path, encoding)
    return encoding
