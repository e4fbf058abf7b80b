"""Find every phrase that could be an age, and the text around it, without a loop over words."""

from collections.abc import Iterable

import polars as pl

from dataset_prep.ages.words import NUMBER_WORD, ORDINALS

CHARACTERS_BEFORE, CHARACTERS_AFTER = 240, 90
_MARK = "\x00"
_GAP = r"[ \xa0–-]{0,3}"


def ascii_words(pattern: str) -> str:
    """Make `\\b` an ASCII boundary: the Unicode one is many times slower on text with any accent in it."""
    return pattern.replace(r"\b", r"(?-u:\b)")


def phrase_pattern(units: Iterable[str]) -> str:
    """A run of amounts: "3", "two-and-a-half year old", "0-6 mos", "2, 4 and 7", "1st birthday"."""
    unit = "(?:" + "|".join(sorted(units, key=lambda spelling: (-len(spelling), spelling))) + ")"
    fraction = r"(?:half\b|1 ?/ ?[24]|3/4|[½¼¾])"
    and_a_half = rf"{_GAP}(?:and|&){_GAP}(?:a{_GAP})?{fraction}"
    number = rf"(?:[0-9]+(?:\.[0-9]+)?|\b{NUMBER_WORD}\b)(?:{and_a_half}|{_GAP}{fraction})?"
    old = r"(?:ol[ds]s?|of age)\b"
    plus = rf"(?: ?\+|{_GAP}plus\b)?"
    measure = rf"(?:y ?[/.] ?o\b|m/o\b|yo\b|{unit}(?:\b{and_a_half})?(?:\.?{_GAP}{old}|\b))"
    amount = rf"{number}{plus}(?:{_GAP}{measure}{plus})?"
    uncounted = rf"\b(?:(?:half )?a (?:year|month|week)\b(?:{and_a_half})?(?:{_GAP}{old})?"
    uncounted += rf"|(?:year|month|week)(?:{and_a_half})?{_GAP}old\b)"
    link = rf"(?: ?[/~,&] ?|(?: ?,)?{_GAP}(?:to|thru|through|or|and|&){_GAP}(?:an? |almost )?|{_GAP})"
    birthday = rf"\b(?:[0-9]{{1,2}}(?:st|nd|rd|th)|{'|'.join(ORDINALS)}){_GAP}(?:birth ?day|b[ -]?day)"
    return ascii_words(rf"(?i){birthday}|(?:{amount}|{uncounted})(?:{link}{amount}){{0,5}}")


def find_phrases(texts: pl.Series, units: Iterable[str]) -> pl.DataFrame:
    """One row a phrase: row, phrase, start and end in characters, and `lead`, the text just before."""
    marked = texts.str.replace_all(_MARK, " ", literal=True).str.replace_all(
        phrase_pattern(units), f"{_MARK}${{0}}{_MARK}"
    )
    length = pl.col("phrase").str.len_chars().cast(pl.Int64)
    passed = length.cum_sum() - length
    first = pl.col("row").is_first_distinct()
    position = pl.int_range(pl.len())
    return (
        pl.DataFrame({"phrase": marked.str.split(_MARK)})
        .with_row_index("row")
        .filter(pl.col("phrase").list.len() > 1)
        .explode("phrase")
        .with_columns(
            start=passed - pl.when(first).then(passed).forward_fill(),
            lead=pl.col("phrase").shift().str.tail(40),
        )
        .filter((position - pl.when(first).then(position).forward_fill()) % 2 == 1)
        .with_columns(end=pl.col("start") + length)
    )


def with_context(phrases: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add `before` and `after`: the neighbouring text in lower-case ASCII, evenly spaced."""
    # Python slices a string in constant time. Polars walks to the offset, which is quadratic in a long text.
    rows = phrases["row"].unique()
    text = dict(zip(rows, texts.gather(rows), strict=True))
    spans = phrases.select("row", "start", "end").rows()
    before = [text[row][max(start - CHARACTERS_BEFORE, 0) : start] for row, start, _ in spans]
    after = [text[row][end : end + CHARACTERS_AFTER] for row, _, end in spans]
    return phrases.with_columns(before=_plain(before), after=_plain(after))


def _plain(windows: list[str]) -> pl.Series:
    tight = {f" {mark}": mark for mark in [*",.!?;:)", "'s", "'re", "'ll", "'m", "n't"]} | {"( ": "("}
    noise = r"[^a-z0-9'.,;:!?()$#@&%~/+ ]"
    return (
        pl.Series(windows, dtype=pl.String)
        .str.to_lowercase()
        .str.replace_many({"’": "'", "`": "'", "\n": ". ", '"': ' " '})
        .str.replace_all(rf" *{noise}(?:{noise}| )*|  +", " ")
        .str.replace_many(tight)
        .str.replace_all(r"\b(s?he|it)s\b", "${1}'s")
        .str.strip_chars(" ")
    )
