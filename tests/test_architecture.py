"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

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


def test_importing_loads_no_heavy_library():
    code = "import sys, dataset_prep, recbole_fine.cli, recbole_fine.pipeline; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not {"torch", "recbole", "polars", "numpy", "transformers"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_the_docs_link_to_what_exists(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
