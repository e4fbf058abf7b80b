"""The report in Chromium, with markup in every text that comes from the data or the user."""

import json
import shutil
from pathlib import Path

import pytest

from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.report.page import write_report
from recbole_fine.experiment.results import Failure, Results
from recbole_fine.experiment.runner import run_experiment
from recbole_fine.run_folder import RunFolder

pytest_plugins = ["tests.browser"]

MARKUP = '"></svg><img src=x onerror=ran=1>$x_$&lt;'
MODEL = f"_{MARKUP}<script>ran=1</script>" + "long" * 15


@pytest.fixture(scope="module")
def report(toy_folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    folder = shutil.copytree(toy_folder, root / "toy")
    escaped = MARKUP.replace('"', "%22")
    for name, words in (("toy.opinion", ["good", "part1", "Price"]), ("toy.item", ["Toy"])):
        text = (folder / name).read_text()
        for word in words:
            text = text.replace(word, f"{word}{escaped}")
        (folder / name).write_text(text)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["attributes"][0] += MARKUP
    (folder / "manifest.json").write_text(json.dumps(manifest))

    options = {"output": root / "run", "epochs": 3, "seeds": 2, "age_filter": True}
    command = ["recbole-fine", "run", f"--source={Path.home()}/{MARKUP}", "--url=http://me:hunter2@localhost"]
    ran = run_experiment(folder, make_plan("Pop,BPR", options, {}), command=command)
    results = Results.model_validate_json(ran.model_dump_json().replace("BPR", json.dumps(MODEL)[1:-1]))
    results.folder, results.dataset = ran.folder, f"</title>{MARKUP}"
    results.failures = [Failure(model="NARM", seed=1, error=f"KeyError: 'u7' in {Path.home()}/a {MARKUP}")]
    write_report(results, RunFolder(ran.folder, "toy").load_reviews())
    return ran.folder / "report.html"


def test_text_stays_text_and_nothing_is_fetched(browser, report):
    # Without the page's content security policy, which would hide a fault in the escaping.
    page = browser.new_page(bypass_csp=True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert requests == [report.as_uri()]
    assert page.evaluate("window.ran") is None
    assert page.locator("script, img").count() == 0
    shown = {
        "h1": [MARKUP],
        "#results": [MODEL, f"KeyError: '[user]' in ~/a {MARKUP}"],
        "#training ol": [MODEL],
        "#ages": [f"Toy{MARKUP} number"],
        "#attributes": [f"Price{MARKUP}", f"good{MARKUP}", f"part1{MARKUP}"],
        "pre": [f"--source=\"$HOME\"'/{MARKUP}'", "http://REDACTED@localhost"],
    }
    for selector, texts in shown.items():
        assert [text for text in texts if text not in page.inner_text(selector)] == []
    assert page.get_by_role("img", name=MODEL).count() == 3  # its validation, loss and age shift
    assert "hunter2" not in page.content()
    assert f"{Path.home()}/" not in page.content()


@pytest.mark.parametrize(("media", "width"), [("screen", 1200), ("screen", 360), ("print", 700)])
def test_the_page_fits_and_its_charts_are_drawn(browser, report, media, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == width
    charts = page.get_by_role("img").evaluate_all(
        """charts => charts.map(chart => {
            const box = chart.getBoundingClientRect();
            const marks = [...chart.querySelectorAll('circle, polyline:not(.leader)')];
            const inside = mark => mark.left > box.left - 9 && mark.right < box.right + 9
                && mark.top > box.top - 9 && mark.bottom < box.bottom + 9;
            return box.width > 90 && box.height > 90 && marks.length > 0
                && marks.every(mark => inside(mark.getBoundingClientRect()));
        })"""
    )
    assert charts == [True] * 6
