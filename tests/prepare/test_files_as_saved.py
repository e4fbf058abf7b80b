"""However a table was saved, it reads as the clean file does, or is refused with the place and the fix."""

import csv
import gzip
import io
import json
from datetime import date

import polars as pl
import pytest
import xlsxwriter

from dataset_prep.errors import InputError
from dataset_prep.sources import lines

HEADER = ["user_id", "item_id", "rating", "date", "text"]
ROWS = [
    ["NA", "007", 4.5, "2020-03-14", 'Très "chic", 5€;\nreally'],
    ["NA", "7", 3, "2020-04-25", ""],
    ["Zoë K", "007", 1, "2021-01-02", "Bad"],
]
CLEAN = [
    ("NA", "007", 4.5, 1584144000, 'Très "chic", 5€;\nreally'),
    ("NA", "7", 3, 1587772800, None),
    ("Zoë K", "007", 1, 1609545600, "Bad"),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def parquet():
    table = pl.DataFrame(RECORDS).with_columns(pl.col("date").str.to_datetime(time_zone="UTC"))
    table.write_parquet(packed := io.BytesIO())
    return packed.getvalue()


def workbook(*sheets):
    with xlsxwriter.Workbook(packed := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return packed.getvalue()


DATED = [[*row[:3], date.fromisoformat(row[3]), row[4]] for row in ROWS]
FORMS = {
    "csv": delimited(),
    "tsv": delimited(delimiter="\t"),
    "bars": delimited(delimiter="|"),
    "semicolons and decimal commas": delimited(delimiter=";").replace("4.5", "4,5"),
    "every cell quoted": delimited(quoting=csv.QUOTE_ALL),
    "crlf": delimited().replace("\n", "\r\n"),
    "cr": delimited().replace("\n", "\r"),
    "no last line end": delimited().rstrip(),
    "byte-order mark": delimited().encode("utf-8-sig"),
    "windows-1252": delimited().encode("cp1252"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + delimited()).encode("utf-16-be"),
    "gzip": gzip.compress(delimited().encode()),
    "header in words": delimited(
        [[" Customer ID", "PRODUCT-ID ", "Star Rating", "Review Date", "Body"], *ROWS]
    ),
    "title above": delimited([["Reviews, by item"], ["Exported", "2024-01-01"], [], HEADER, *ROWS]),
    "empty rows": delimited([HEADER, [], *ROWS[:2], [""] * 5, ["  "], ROWS[2], [], []]),
    "row of totals": delimited([HEADER, *ROWS, ["Total", "", 8.5, "3 days", ""]]),
    "trailing separators": delimited([[*row, ""] for row in (HEADER, *ROWS)]),
    "pandas index": delimited([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json lines with NaN": "\n\n".join(json.dumps(r | {"text": r["text"] or float("nan")}) for r in RECORDS),
    "json array": json.dumps(RECORDS, indent=2),
    "python literals": "\n".join(map(repr, RECORDS)),
    "parquet": parquet(),
    "gzipped parquet": gzip.compress(parquet()),
    "excel": workbook([["Notes"]], [["Our reviews"], [], HEADER, DATED[0], [], *DATED[1:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form, save, read):
    assert read(save(FORMS[form], "export.dat")) == CLEAN


@pytest.mark.parametrize("form", ["csv", "tsv", "crlf", "utf-16", "json lines"])
@pytest.mark.parametrize("block", [120, 150, 180])
def test_the_ends_of_blocks_leave_no_trace(form, block, save, read, monkeypatch):
    rows = [[f"{row[0]}{n}", *row[1:4], row[4] * n + "😊"] for n in range(1, 6) for row in ROWS]
    text = {
        "json lines": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows),
        "tsv": delimited([HEADER, *rows], delimiter="\t"),
    }.get(form, delimited([HEADER, *rows], lineterminator="\r\n"))
    path = save(text.encode("utf-16" if form == "utf-16" else "utf-8"))
    whole = read(path)
    monkeypatch.setattr(lines, "_BLOCK", block)
    assert read(path) == whole
    assert len(whole) == len(rows)


def test_a_tsv_that_quotes_nothing_keeps_its_stray_quotes(save, read):
    texts = ['"Great" she said', '"never closed', "plain", 'about 5"']
    path = save("user\titem\ttext\n" + "".join(f"u\ti{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [row[4] for row in read(path)] == texts


def test_another_encoding_can_be_named(save, read):
    assert read(save("user,item\nЮля,i\n".encode("cp1251")), encoding="cp1251")[0][0] == "Юля"


@pytest.mark.parametrize("columns", ["user=Who,item=What, really", "Who=user_id, item = what really"])
def test_columns_can_be_named(columns, save, read):
    path = save([["Who", "What, really", "item"], ["u", "right", "wrong"]])
    assert read(path, columns=columns)[0][:2] == ("u", "right")


@pytest.mark.parametrize(
    ("written", "rating"), [("4,5", 4.5), ("4.0 out of 5 stars", 4), ("3/5", 3), ("n/a", None), ("NaN", None)]
)
def test_ratings(written, rating, save, read):
    assert read(save([["user", "item", "stars"], ["u", "i", written]]))[0][2] == rating


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("user,item\n", "no reviews"),
        ("user,thing\nu,i\n", "no item column among 'user', 'thing'. Name it with --columns item="),
        ("u1,i1,5\n", "add a header row"),
        ("user,item,item\nu,i,j\n", "two columns named 'item'"),
        ("user,item\n,i\nu,\n", "both a user and an item"),
        ("user,item,text\nu,i,ok\nu,j,good, cheap\n", "line 3: 4 cells, but the header has 3"),
        ('user,item,text\nu,i,"two\nlines"\nu,j\n', "line 4: 2 cells"),
        ('user,item,text\nu,i,ok\nu,j,"open\nu,k,ok\n', "line 3: a quote is not closed"),
        ("user,item,rating\nu,i,5\n\nu,j,great\n", "line 4, column 'rating': 'great' is not a number"),
        ("user,item\nu,1.23457E+12\n", "line 2, column 'item': '1.23457E+12' is an id that a spreadsheet"),
        ('{"user": "u", "item": "i"}\n\n{"user": "u", "it', "line 3: "),
        ('{"user": "u", "item": "i"}\n' * 6000 + "[1]\n", "line 6001: '[1]' is not a record"),
        ('[{"user": "u",\n "item"}]', "line 2: not valid JSON"),
        (gzip.compress(b"user,item\n" + b"u,i\n" * 99)[:-9], "damaged or cut short"),
        (parquet()[:-9], "damaged or cut short"),
        (b"PK\x03\x04" + bytes(40), "an archive or a damaged workbook"),
        (b"\x89PNG\0\0\0\r", "is not CSV"),
        (workbook([HEADER, *ROWS], [HEADER, *ROWS]), "each of the sheets Sheet1, Sheet2"),
        (workbook([["Title"], HEADER, ["u", "i", "many"]]), "row 3, column 'rating'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_bad_file_is_refused_with_the_place(content, message, save, read):
    path = save(content)
    with pytest.raises(InputError) as refusal:
        read(path)
    assert message in str(refusal.value)
    assert str(path) in str(refusal.value)


def test_bytes_of_another_encoding_far_down_are_refused(save, read, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", 100)
    with pytest.raises(InputError, match="--encoding=cp1252"):
        read(save(("user,item\n" + "u,i\n" * 50 + "Zoë,i\n").encode("cp1252")))
