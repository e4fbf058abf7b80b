from datetime import UTC, datetime

import pytest

from dataset_prep.errors import InputError

DAY = datetime(2024, 1, 31, tzinfo=UTC).timestamp()
AFTERNOON = DAY + 15 * 3600 + 4 * 60


@pytest.fixture
def times(save, read):
    def parse(*written, **options):
        rows = [["user", "item", "date"], *([f"u{n}", "i", text] for n, text in enumerate(written))]
        return [row[3] for row in read(save(rows), **options)]

    return parse


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        *(
            (text, DAY)
            for text in ("2024-01-31", "2024/1/31", "31.01.2024", "31/1/24", "1/31/2024", "01 31, 2024")
        ),
        *((text, DAY) for text in ("31 Jan 2024", "31-Jan-24", "January 31st, 2024", "20240131", "45322")),
        ("Reviewed in the United States on January 31, 2024", DAY),
        ("1/31/2024 12:00 AM", DAY),
        ("1/31/2024 3:04 PM", AFTERNOON),
        ("2024-01-31T15:04:00Z", AFTERNOON),
        ("2024-01-31 15:04:00.25 UTC", AFTERNOON + 0.25),
        ("2024-01-31T10:04:00-05:00", AFTERNOON),
        ("Wed, 31 Jan 2024 20:34:00 +0530", AFTERNOON),
        ("20240131150400", AFTERNOON),
        *((f"{DAY:.0f}{zeros}", DAY) for zeros in ("", ".0", "000", "000000", "000000000")),
    ],
)
def test_usual_spellings(written, seconds, times):
    assert times(written) == [seconds]


def test_one_date_settles_the_order_of_day_and_month_for_all(times):
    assert times("01/02/2024", "31/01/2024") == [DAY + 86400, DAY]
    assert times("02/01/2024", "01/31/2024") == [DAY + 86400, DAY]
    assert times("01/02/2024", date_order="dmy") == times("02/01/2024", date_order="mdy") == [DAY + 86400]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3.*--date_order=dmy"),
        (["31/01/2024", "01/31/2024"], "has the month first, but '31/01/2024' has the day first"),
        (["2024-01-31", "2024-02-30"], "line 3.*'2024-02-30' is not a date"),
        (["2024-01-31", "7"], "'7' is not a date"),
        *(
            ([text], "is not a date")
            for text in ("yesterday", "March 3", "15:04", "2024-01-31 25:00", "1e40")
        ),
    ],
)
def test_what_is_unclear_is_refused(written, message, times):
    with pytest.raises(InputError, match=message):
        times(*written)


def test_rows_without_a_date_among_dated_ones_are_counted(save, prepared):
    result = prepared(save("user,item,date\nu,a,2024-01-31\nu,b,\nu,c,n/a\n"))
    assert [row[1] for row in result.inter] == ["a"]
    assert result.manifest.dropped["no_date"] == 2


@pytest.mark.parametrize(("column", "order"), [("position", "ba"), ("timestamp", "ba"), ("other", "ab")])
def test_an_order_is_not_a_date(column, order, save, prepared):
    result = prepared(save(f"user,item,{column}\nu,a,10\nu,b,9\n"))
    assert "".join(row[1] for row in result.inter) == order
    assert not result.manifest.dated
