import signal
import subprocess
import sys
import threading

import pytest

RUN = """
import json, sys
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.llm.extractor import LlmExtractor
from dataset_prep.opinions.llm.options import LlmOptions

attributes = [Attribute("Food", "dishes and drinks"), Attribute("Price")]
llm = LlmExtractor(LlmOptions.model_validate_json(sys.argv[1]), attributes)
llm.extract(sys.argv[2:])
llm.finish()
"""


@pytest.fixture
def start(options, pytestconfig):
    def process(texts, **changes):
        command = [sys.executable, "-c", RUN, options(**changes).model_dump_json(), *texts]
        return subprocess.Popen(command, cwd=pytestconfig.rootpath, stderr=subprocess.DEVNULL)

    return process


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_loses_only_the_requests_in_flight(start, extractor, service, reviews, stop):
    texts = reviews(30)
    all_in_flight, killed = threading.Barrier(4 + 1, timeout=60), threading.Event()

    def script(text, body):
        if text in texts[10:] and not killed.is_set():
            all_in_flight.wait()
            killed.wait(60)

    service.script = script
    with start(texts, llm_concurrency=4) as process:
        all_in_flight.wait()
        process.send_signal(stop)
        assert process.wait(30) == -stop
    killed.set()
    assert extractor().extract(texts).height == 30
    assert sorted(service.texts[14:]) == texts[10:]


def test_two_processes_share_a_cache(start, extractor, service, reviews):
    texts = reviews(120)
    both_running = threading.Barrier(2, timeout=60)

    def script(text, body):
        if text in (texts[0], texts[-1]):
            both_running.wait()

    service.script = script
    with start(texts[::-1], llm_concurrency=4) as process:
        assert extractor(llm_concurrency=4).extract(texts).height == 120
        assert process.wait(60) == 0
    assert len(service.chats) <= 120 + 2 * 4
