"""Arguments and output that several commands share."""

import logging
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from recbole_fine import pipeline

logger = logging.getLogger(__name__)

_ALWAYS = ("opinions", "ages")  # counts that are worth saying even when 0


class DatasetArguments(BaseModel):
    source: str | None = Field(
        None, description="A review file: CSV, TSV, JSON Lines, Parquet or Excel. A preset needs none."
    )
    dataset: str = Field(
        description="A name for your data, a folder in --data_path, or a preset: demo (synthetic), sports, "
        "beauty, cellphones, toys, baby or yelp."
    )
    data_path: str = Field(pipeline.DATA_PATH, description="The folder that holds the datasets.")


class TextArguments(BaseModel):
    source: str = Field(description="A table with a text column: CSV, TSV, JSON Lines, Parquet or Excel.")
    out: str | None = Field(None, description="The JSON Lines file to write. Default: standard output.")


class ClusterArguments(BaseModel):
    cluster: str | None = Field(
        None, description="A Dask scheduler, such as tcp://node1:8786, whose workers take the long steps."
    )


def dry_run(arguments: Mapping[str, Any]) -> bool:
    """If --dry_run is set, print what an LLM would be asked, and return True."""
    if not pipeline.PrepareOptions(dry_run=arguments.get("dry_run", False)).dry_run:
        return False
    known = DatasetArguments.model_fields | pipeline.PrepareOptions.model_fields
    relevant = {name: value for name, value in arguments.items() if name in known}
    print(pipeline.estimate(relevant.pop("source", None), **relevant).model_dump_json(indent=2))
    return True


def export(write: Callable[..., Counter[str]], out: str | None = None, **arguments: str) -> None:
    """Have `write` make the file `out`, or else print what it writes, and log its counts."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(out or f"{folder}/found.jsonl")
        counts = write(out=path, **arguments)
        if not out:
            with path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name in _ALWAYS)
    logger.info("%s: %s", out or "Found", listed)
