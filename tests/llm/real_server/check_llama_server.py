"""Started by run.py. Its name keeps it out of the ordinary test run."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.llm.estimate import estimate
from dataset_prep.opinions.llm.extractor import LlmExtractor
from dataset_prep.opinions.llm.options import LlmOptions

KEY = "key-of-the-local-test-server"
ATTRIBUTES = [Attribute("Food"), Attribute("Service"), Attribute("Price")]
REVIEWS = ["The pizza was delicious.", "Our waiter was rude.", "The soup is tasty but too expensive."]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    settings = f"--host 127.0.0.1 --port {port} --api-key {KEY} --threads 1 --parallel 1 --ctx-size 1024"
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], *settings.split()]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not is_healthy(port):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_healthy(port):
    with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False


@pytest.fixture
def options(url, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    usual = {"llm_model": "smollm2", "llm_base_url": url, "llm_cache": tmp_path, "llm_concurrency": 2}
    return lambda **changes: LlmOptions(**usual | changes)


def test_structured_protocol_and_its_rerun(options):
    priced = options(llm_input_price=1, llm_output_price=1)
    guess = estimate(priced, ATTRIBUTES, REVIEWS)
    llm = LlmExtractor(priced, ATTRIBUTES)
    table = llm.extract(REVIEWS)
    llm.finish()
    right = {(0, "Food", "positive"), (1, "Service", "negative"), (2, "Food", "positive")}
    assert right & set(table.select("row", "attribute", "polarity").rows())  # so small a model misses some
    assert all(one["opinion"] == REVIEWS[one["row"]][one["start"] : one["end"]] for one in table.to_dicts())
    assert guess.cost / 2 < llm.budget.spent < guess.cost * 2

    again = LlmExtractor(priced, ATTRIBUTES)
    assert again.extract(REVIEWS).equals(table)
    assert again.budget.spent == 0


def test_paper_protocol(options):
    llm = LlmExtractor(options(llm_protocol="paper"), ATTRIBUTES[:1])
    table = llm.extract(REVIEWS[:1])
    llm.finish()
    assert any("delicious" in opinion for opinion in table["opinion"])


@pytest.mark.parametrize(
    ("text", "limit", "reason"),
    [(REVIEWS[0], 3, "truncated"), ("Good. " * 2000, None, "HTTP 400.*context")],
    ids=range(2),
)
def test_a_failure_is_reported_and_not_cached(options, text, limit, reason):
    llm = LlmExtractor(options(llm_max_tokens=limit), ATTRIBUTES)
    assert llm.extract([text]).is_empty()
    with pytest.raises(InputError, match=reason):
        llm.finish()
    assert estimate(options(), ATTRIBUTES, [text]).requests == 1


def test_a_wrong_key(options, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-the-key-of-this-server")
    with pytest.raises(InputError, match="refused the API key"):
        LlmExtractor(options(), ATTRIBUTES).extract(REVIEWS)
