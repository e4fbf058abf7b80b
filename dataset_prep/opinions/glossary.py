"""What is known of reviews before any is read: common attributes, and words of a few kinds."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple


class Entry(NamedTuple):
    names: list[str]  # lower-cased; the first is the usual one
    words: list[str]  # the names, and words that suggest the attribute


@cache
def glossary() -> list[Entry]:
    lists = _read("glossary.txt")
    return [Entry(names.split(", "), names.split(", ") + cues) for names, cues in lists.items()]


def word_list(kind: Literal["function", "general", "praise", "blame"]) -> list[str]:
    return _read("word_lists.txt")[kind]


@cache
def _read(name: str) -> dict[str, list[str]]:
    """Lists written as "heading: words", which run on over indented lines."""
    text = Path(__file__).with_name(name).read_text(encoding="utf-8").lower()
    return {heading: words.split() for heading, words in re.findall(r"(?m)^(\w.*?):(.*(?:\n .*)*)", text)}
