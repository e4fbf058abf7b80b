"""The page in Chromium, with markup in every text that comes from the data."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from recbole_fine import Recommender
from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.runner import run_experiment

pytest_plugins = ["tests.browser"]

MARKUP = "<img/src=x/onerror=ran=1>&lt;{}"
USER, PRICE = f"u3{MARKUP}", f"Price{MARKUP}"


@pytest.fixture(scope="module")
def served(toy_folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    folder = shutil.copytree(toy_folder, root / "toy")
    for suffix in ("inter", "item", "opinion", "age"):
        text = (folder / f"toy.{suffix}").read_text().replace("u3\t", f"{USER}\t")
        for word in ("Toy", "good", "Price"):
            text = text.replace(word, word + MARKUP)
        (folder / f"toy.{suffix}").write_text(text)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"attributes": [PRICE, "Quality", "Size"]}))
    return Recommender.load(
        run_experiment(folder, make_plan("ItemKNN", {"output": root / "run", "age_filter": True}, {})).folder
    )


@pytest.fixture
def page(browser):
    page, faults, requests = browser.new_page(bypass_csp=True), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert faults == [] and page.evaluate("window.ran") is None and page.locator("img").count() == 0
    assert all(address.startswith(page.url) for address in requests)
    page.close()


def shows(page, table):
    expect(page.locator("#items h3 button")).to_have_text(table["title"].to_list())


def test_a_shop_owner_explores(page, serving, served):
    with serving(served) as address:
        page.goto(address)
        shows(page, served.recommend(history=[]))
        page.get_by_label("Find a customer").fill("u3<")
        page.get_by_role("button", name=USER).click()
        shows(page, served.recommend(USER))

        page.get_by_label("As of").fill("2040-01-01")
        expect(page.locator("#notes")).to_contain_text("outgrown the catalogue")
        page.get_by_role("button", name="At the last purchase").click()
        options = {"at": served.history(USER)["date"][-1], "prefer": {PRICE: 3}}
        page.get_by_role("slider", name=PRICE).fill("3")
        answer = served.answer(USER, explain=True, **options)
        shows(page, answer.items)
        for reason in answer.items["reasons"][0]:
            if reason["kind"] != "rest":
                expect(page.locator("#items > li").first).to_contain_text(reason["text"])

        page.get_by_role("button", name="Start over").click()
        page.get_by_label("Add something").fill("number 31")
        expect(page.locator("#found-items button")).to_have_count(1)
        page.keyboard.press("Enter")
        page.get_by_label("ages in years").fill("0.5")
        answer = served.answer(history=["i31"], child_ages=[0.5], prefer={PRICE: 3})
        shows(page, answer.items)
        expect(page.locator("#removed li")).to_contain_text(answer.removed["why"].to_list())

        page.locator("#items h3 button").first.click()
        expect(page.locator("#profile")).to_contain_text(PRICE)
        expect(page.locator("#similar li")).to_have_text(
            served.similar(answer.items[0, 0], 8)["title"].to_list()
        )
        page.keyboard.press("Escape")
        page.get_by_label("ages in years").fill("99")
        expect(page.get_by_role("alert")).to_contain_text("number of years from 0 to")

        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_asks_for_the_token(page, serving, served):
    with serving(served, "s3cret") as address:
        page.goto(address)
        page.get_by_label("needs its token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        page.get_by_label("needs its token").fill("s3cret")
        page.keyboard.press("Enter")
        shows(page, served.recommend(history=[]))
