"""Tables in binary files: Parquet, and workbooks of Excel or LibreOffice."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.sources.columns import Layout
from dataset_prep.sources.delimited import HEADER_ROWS

_BATCH = 20_000


def read_parquet(
    path: Path, content: Path | bytes, layout: Layout
) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
    """Each role's column, and batches of `line` (the row's number) and the roles as text."""
    scan = pl.scan_parquet(content, glob=False)
    schema = scan.collect_schema()
    found = layout.choose(path, schema.names())
    columns = {role: _as_text(pl.col(name), schema[name]) for role, name in found.items()}
    return found, iter(scan.select(**columns).with_row_index("line", 1).collect_batches(chunk_size=_BATCH))


def _as_text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():  # JSON, as in the other formats
        return pl.struct(x=column).struct.json_encode().str.extract(r'^\{"x":([\[{].*)\}$')
    if dtype.is_float():  # pandas turns whole-number ids into floats when one is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def read_workbook(
    path: Path, content: bytes, layout: Layout
) -> tuple[dict[str, str], Iterator[pl.DataFrame]]:
    """The same for the one sheet of a workbook that has the columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError:
        raise InputError(
            f"{path} is an archive or a damaged workbook. Unpack it, or save it again as .xlsx or CSV."
        ) from None
    headers = {name: _header(cells, layout) for name, cells in sheets.items() if not cells.is_empty()}
    if not headers:
        raise InputError(f"{path} is empty. Export it again.")
    fitting = [name for name, (_, names) in headers.items() if not layout.missing(names)]
    if len(fitting) > 1:
        raise InputError(
            f"{path} has such a table on each of the sheets {', '.join(fitting)}. "
            "Save the one that you mean as a file of its own."
        )
    sheet = (fitting or list(headers))[0]
    index, names = headers[sheet]
    found = layout.choose(path, names)
    columns = {role: pl.nth(names.index(name)).str.strip_chars() for role, name in found.items()}
    rows = sheets[sheet].select(
        pl.int_range(1, pl.len() + 1).alias("line"),
        filled=pl.any_horizontal(pl.all().is_not_null()),
        **columns,
    )
    return found, rows[index + 1 :].filter("filled").drop("filled").iter_slices(_BATCH)


def _header(cells: pl.DataFrame, layout: Layout) -> tuple[int, list[str]]:
    rows = [[(cell or "").strip() for cell in row] for row in cells.head(HEADER_ROWS).iter_rows()]
    index = layout.header(rows)
    return index, rows[index]
