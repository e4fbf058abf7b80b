"""What the pages link to or name exists."""

import re

import pytest

from recbole_fine.bridge import lookup
from tests.docs import options
from tests.docs.checks import PARSERS
from tests.docs.pages import PAGES, ROOT, prose, spans

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


@each_page
def test_named_source_files_exist(page):
    pattern = r"(benchmarks|dataset_prep|properties|recbole_fine|tests)/[\w./]*"
    paths = [span for span in spans(page) if re.fullmatch(pattern, span) and "_properties" not in span]
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_named_flags_exist(page):
    scripts = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/*.py"))
    known = {
        *(name for parser in PARSERS.values() for name in parser.fields),
        *lookup.general_options(),
        *lookup.every_model_option(),
        *re.findall(r'"--(\w+)', scripts),
        *("config_files", "help", "version"),
    }
    ours = (span for span in spans(page) if span.startswith("--"))
    assert {flag for span in ours for flag in re.findall(r"--(\w+)(?![\w-])", span)} - known == set()


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\|.*", prose(ROOT / "README.md"), re.MULTILINE)
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in "".join(listed)] == []


def test_the_reference_of_options_is_up_to_date():
    assert options.PAGE.read_text(encoding="utf-8") == options.page(), "Run: python -m tests.docs.options"
