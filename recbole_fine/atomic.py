"""Read RecBole's atomic files, and the manifest that `prepare` puts beside them."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from recbole_fine.errors import UsageError

FORMAT_VERSION = 1


def read_atomic(path: Path, separator: str = "\t", encoding: str = "utf8") -> pl.DataFrame:
    """The file under its `name:type` headers. Only an empty token is missing: `NA` is an id."""
    try:
        table = pl.read_csv(
            path, separator=separator, encoding=encoding, quote_char=None, infer_schema=False, glob=False
        )
        floats = pl.col("^.*:float$")
        return table.with_columns(floats.replace(["NA", "null", "None"], None).cast(pl.Float64))
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise UsageError(
            f"{path} is not a valid atomic file ({cause}). Mend it or prepare it again."
        ) from error


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest; empty for a folder of plain RecBole files."""
    path = folder / "manifest.json"
    if not path.exists():
        return {}
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = int(manifest["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged. Prepare the dataset again.") from error
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{folder} has format {version}, which is newer than this release. Upgrade recbole-fine."
        )
    return manifest


def unescape(tokens: pl.Series) -> pl.Series:
    """The user's own spelling of ids or words that `prepare` wrote."""
    escaped = tokens.filter(tokens.str.contains("%", literal=True)).unique().to_list()
    return tokens.replace(escaped, [unquote(token) for token in escaped]) if escaped else tokens
