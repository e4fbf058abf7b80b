"""The rules of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def importers(package, of):
    """The files of `package` that import the top-level module `of`, at any depth."""

    def imported(node):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        return [node.module or ""] if isinstance(node, ast.ImportFrom) else []

    return {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / package).rglob("*.py")
        if any(
            name.split(".")[0] == of
            for node in ast.walk(ast.parse(path.read_bytes()))
            for name in imported(node)
        )
    }


def test_data_flows_one_way():
    assert importers("dataset_prep", "recbole") == importers("dataset_prep", "recbole_fine") == set()
    assert importers("recbole_fine", "dataset_prep") == {"recbole_fine/pipeline.py"}


def test_only_the_bridge_and_the_models_know_recbole():
    places = ("recbole_fine/bridge/", "recbole_fine/models/", "recbole_fine/age/wrapper.py")
    assert [path for path in importers("recbole_fine", "recbole") if not path.startswith(places)] == []


def test_only_one_folder_knows_dask():
    for library in ("dask", "distributed"):
        assert importers("dataset_prep", library) == set()
        assert {Path(path).parent.name for path in importers("recbole_fine", library)} == {"cluster"}


def test_importing_loads_no_heavy_library():
    code = "import sys, dataset_prep, recbole_fine.cli, recbole_fine.pipeline; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not {"torch", "recbole", "polars", "numpy", "transformers", "dask"} & set(loaded.stdout.split())
