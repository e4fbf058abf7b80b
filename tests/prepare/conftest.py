import csv
import io
from itertools import count
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from dataset_prep.interactions import Interactions
from dataset_prep.options import PrepareOptions
from dataset_prep.prepare import prepare


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setenv("RECBOLE_FINE_MIRROR", "http://127.0.0.1:9")


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text, bytes or rows of cells to a file in a new folder."""

    def write(content, name="reviews.csv", **dialect):
        if isinstance(content, list):
            csv.writer(text := io.StringIO(), **dialect).writerows(content)
            content = text.getvalue()
        path = tmp_path_factory.mktemp("file") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """A file's kept reviews, as (user, item, rating, timestamp, text)."""

    def rows(path, **options):
        interactions = Interactions(path, PrepareOptions(**options), tmp_path_factory.mktemp("texts"))
        texts = {row: text for batch in interactions.texts for row, text in batch.iter_rows()}
        kept = interactions.kept.select("row", "user", "item", "rating", "timestamp")
        return [(*values, texts.get(row)) for row, *values in kept.iter_rows()]

    return rows


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """Prepare a file, and read the atomic files back without the project's code."""
    data_path, numbers = tmp_path_factory.mktemp("datasets"), count()

    def run(path, folder=None, **options):
        folder = folder or data_path / f"shop{next(numbers)}"
        manifest = prepare(path, folder, PrepareOptions(**options))
        tables = {}
        for ending in ("inter", "item", "opinion", "keyword", "age"):
            lines = (folder / f"{folder.name}.{ending}").read_text(encoding="utf-8").splitlines()[1:]
            tables[ending] = [tuple(map(unquote, line.split("\t"))) for line in lines]
        return SimpleNamespace(manifest=manifest, folder=folder, **tables)

    return run
