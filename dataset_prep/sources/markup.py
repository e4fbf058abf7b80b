"""Review text without the HTML, entities and control characters that shops leave in it."""

import html
from collections.abc import Callable

import polars as pl

_ATTRIBUTES = r"(?:\s+[\w-]+\s*=[^<>]*)?\s*/?"
_BREAK = rf"(?i)</?(?:br|p|div|li|ul|ol|tr|td|table|h[1-6]|hr|blockquote){_ATTRIBUTES}>"
# Only HTML's own tags, so "<3" and "<insert name>" stay. Amazon cut some titles off inside a tag.
_TAG = (
    r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|</\w+>|<\w+\s+[\w-]+\s*=[^<>]*(?:>|$)"
    r"|<(?:a|b|i|u|s|em|strong|span|font|small|big|sub|sup|code|pre|center|html|body|tbody|th)\s*/?>"
    r"|\[\[VIDEOID:\w+\]\]|\x1b\[[\d;]*m"
)
_ENTITY = r"&(?:#\d{1,7}|#[xX][[:xdigit:]]{1,6}|[A-Za-z][A-Za-z\d]{1,30});"


def plain_text(texts: pl.Series) -> pl.Series:
    """The texts as a reader sees them, null where nothing is left.

    >>> plain_text(pl.Series(["Fish &amp; chips<br />5 <b>stars</b> <3"])).to_list()
    ['Fish & chips\\n5 stars <3']
    """
    for _ in range(2):  # some shops escape twice
        texts = _mend(texts, _ENTITY, _unescape)
    texts = _mend(texts, r"<|\[\[|\x1b", _remove_markup)
    texts = _mend(texts, r"[^\n\x20-\x7e]", _plain_spaces)
    texts = _mend(texts, r"[^\x00-\xff\u{2010}-\u{2027}]", lambda some: some.str.normalize("NFC"))
    return texts.str.strip_chars().replace("", None)


def _mend(texts: pl.Series, sign: str, step: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Take `step` only where a text shows the `sign`, since looking is far quicker than rewriting."""
    rows = texts.str.contains(sign).arg_true()
    return texts.clone().scatter(rows, step(texts[rows])) if len(rows) else texts


def _unescape(texts: pl.Series) -> pl.Series:
    entities = texts.str.extract_all(_ENTITY).explode().unique()
    return texts.str.replace_many({entity: html.unescape(entity) for entity in entities})


def _remove_markup(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(_BREAK, "\n").str.replace_all(_TAG, "")
    return texts.str.replace_all(r"\[\[ASIN:\w+ ?([^\]]*)\]\]", "$1")


def _plain_spaces(texts: pl.Series) -> pl.Series:
    invisible = r"[\x00-\x08\x0e-\x1f\x7f\r\u{ad}\u{200b}\u{feff}]"
    return texts.str.replace_all(invisible, "").str.replace_all(r"[\s&&[^\n ]]", " ")
