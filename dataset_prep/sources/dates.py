"""A column of dates, in any usual spelling, as seconds since 1970 (UTC unless a date gives its zone)."""

import re
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from dataset_prep.sources.table import Table

NO_VALUE = r"(?i)^\s*(n/?a|nan|nat|null|none|\\N|-+|#.*|0000-00-00.*)?\s*$"  # how exports write "unknown"
_CLOCK = (
    r"(?i)(?:T|\s|^)(?:at )?(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r"(?:\s?(?<half>[ap])\.?m\.?)?\s?(?:Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?"
)
_DAY_AND_MONTH = r"^(?<a>\d\d?)[-/. ]+(?<b>\d\d?)[-/., ]+(?<year>\d{4}|\d\d)$"
_DAY = 86_400
_EXCEL_1970, _EXCEL_2100 = 25_569, 73_051
_EARLIEST = 1e8  # seconds, in 1973: a column of smaller numbers gives an order, not dates
_FIX = "Write dates as 2024-01-31, or ignore the column with --columns time="


def read_times(table: Table, rows: pl.DataFrame, order: str | None) -> tuple[pl.Series, bool]:
    """The `time` of `rows` as numbers, null where unknown, and whether those are dates or only an order."""
    values = rows.select("line", time=pl.col("time").str.strip_chars())
    number = values["time"].cast(pl.Float64, strict=False)
    number = number.set(~number.is_finite().fill_null(True), None)
    spelt = values.filter(number.is_null() & ~values["time"].str.contains(NO_VALUE))
    seconds, dated = _from_numbers(number)
    table.refuse(values.filter(seconds.abs() >= _EARLIEST * 1000), "time", f"is not a date. {_FIX}")
    if spelt.is_empty():
        return seconds, dated
    if not dated:
        table.refuse(values.filter(number.is_not_null()), "time", f"is not a date, unlike other rows. {_FIX}")
    distinct = spelt.unique("time", keep="first", maintain_order=True)
    parsed = values["time"].replace_strict(
        distinct["time"], _from_text(table, distinct, order), default=None, return_dtype=pl.Float64
    )
    return seconds.fill_null(parsed), True


def _from_numbers(number: pl.Series) -> tuple[pl.Series, bool]:
    known = number.drop_nulls()
    if known.is_empty():
        return number, False
    if known.is_between(_EXCEL_1970, _EXCEL_2100).all():
        return ((number - _EXCEL_1970) * _DAY).round(), True
    for pattern, scale in (("%Y%m%d", 1e4), ("%Y%m%d%H%M%S", 1e10)):
        if known.is_between(1970 * scale, 2100 * scale).all():
            dates = number.cast(pl.Int64).cast(pl.String).str.to_datetime(pattern, strict=False)
            if dates.null_count() == number.null_count():
                return dates.dt.epoch("s").cast(pl.Float64), True
    if (known < _EARLIEST).all():
        return number, False
    for _ in ("nanoseconds", "microseconds", "milliseconds"):
        number = number.zip_with((number < _EARLIEST * 1000).fill_null(True), number / 1000)
    return number, True


def _from_text(table: Table, distinct: pl.DataFrame, order: str | None) -> pl.Series:
    """Times of day are many and are parsed in bulk; days are few and are parsed one by one."""
    time = pl.col("time")
    day = time.str.replace(_CLOCK, " ").str.replace(r"^Reviewed .* on ", "").str.strip_chars(" ,")
    parts = distinct.with_columns(day=day, clock=time.str.extract_groups(_CLOCK)).unnest("clock")
    days = parts.unique("day", keep="first", maintain_order=True)
    day_first = _is_day_first(table, days, order)
    midnights = pl.Series([_midnight(text, day_first) for text in days["day"]], dtype=pl.Float64)
    table.refuse(days.filter(midnights.is_null()), "time", f"is not a date. {_FIX}")

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = pl.coalesce(part("hour") % 12 + 12 * afternoon, part("hour"))
    zone = (part("hours") * 60 + part("minutes")) * pl.when(sign="-").then(-1).otherwise(1)
    clock = (hour * 60 + part("minute") - zone) * 60 + part("second")
    return parts.select(pl.col("day").replace_strict(days["day"], midnights) + clock).to_series()


def _is_day_first(table: Table, days: pl.DataFrame, order: str | None) -> bool:
    if order:
        return order == "dmy"
    a, b = (pl.col("day").str.extract(_DAY_AND_MONTH, group).cast(pl.Int8) for group in (1, 2))
    day_first, month_first = days.filter(a > 12, b <= 12), days.filter(b > 12, a <= 12)
    if day_first.height and month_first.height:
        other = day_first["time"][0]
        table.refuse(month_first, "time", f"has the month first, but {other!r} has the day first. {_FIX}")
    if day_first.is_empty() and month_first.is_empty():
        table.refuse(
            days.filter(a != b, a <= 12),
            "time",
            "may have the day or the month first, and no other date settles it. "
            "Give --date_order=dmy or --date_order=mdy.",
        )
    return day_first.height > 0


def _midnight(day: str, day_first: bool) -> float | None:
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", day):  # the usual case, a hundred times faster than dateutil
            date = datetime.fromisoformat(day)
        elif numbers := re.match(_DAY_AND_MONTH.replace("?<", "?P<"), day):
            pattern = ("%d %m " if day_first else "%m %d ") + ("%Y" if len(numbers["year"]) == 4 else "%y")
            date = datetime.strptime(" ".join(numbers.groups()), pattern)
        elif len(day) < 50 and ":" not in day and re.search(r"^\d{4}\D|[A-Za-z]{3}", day):
            date = parser.parse(day, default=datetime.min)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=UTC).timestamp() if date.year > 1000 else None  # else it gave no year
