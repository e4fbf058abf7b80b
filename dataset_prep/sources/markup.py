"""Review text without the HTML, entities and control characters that shops leave in it."""

import html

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
_NOT_PLAIN = r"[^\n\x20-\x7e]|[<&]|\[\["


def plain_text(texts: pl.Series) -> pl.Series:
    """The texts as a reader sees them, null where nothing is left.

    >>> plain_text(pl.Series(["Fish &amp; chips<br />5 <b>stars</b> <3"])).to_list()
    ['Fish & chips\\n5 stars <3']
    """
    rows = texts.str.contains(_NOT_PLAIN).arg_true()
    if len(rows):
        texts = texts.clone().scatter(rows, _clean(texts[rows]))
    return texts.str.strip_chars().replace("", None)


def _clean(texts: pl.Series) -> pl.Series:
    for _ in range(2):  # some shops escape twice
        entities = texts.str.extract_all(_ENTITY).explode().drop_nulls().unique().to_list()
        if entities:
            texts = texts.str.replace_many({entity: html.unescape(entity) for entity in entities})
    return (
        texts.str.replace_all(_BREAK, "\n")
        .str.replace_all(_TAG, "")
        .str.replace_all(r"\[\[ASIN:\w+ ?([^\]]*)\]\]", "$1")
        .str.replace_all(r"[\x00-\x08\x0e-\x1f\x7f\r\u{ad}\u{200b}\u{feff}]", "")
        .str.replace_all(r"[\s&&[^\n ]]", " ")
        .str.normalize("NFC")
    )
