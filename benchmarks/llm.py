"""The LLM extractor's overhead, against a loopback server that answers at once: python benchmarks/llm.py DATA

The peer is the openai package's documented way, `chat.completions.parse`, from as many threads, which
neither saves answers nor finds them in the review. Times are the client's CPU time.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openai
import polars as pl
from measure import Pair
from pydantic import BaseModel

from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.llm.extractor import LlmExtractor
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.prompts import Prompts
from dataset_prep.opinions.llm.replies import Claim

REVIEWS, WARM_UP = 2000, 10
PEER = "chat.completions.parse"
ATTRIBUTES = [Attribute(name) for name in ("Food", "Service", "Price", "Ambience")]


class Claims(BaseModel):
    opinions: list[Claim]


class Handler(BaseHTTPRequestHandler):
    """Calls every twelfth word an opinion."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        same = {"aspect": None, "attribute": "Food", "polarity": "positive"}
        answer = json.dumps({"opinions": [{"opinion": word, **same} for word in text.split()[::12]]})
        reply = json.dumps({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def extract(options, texts):
    extractor = LlmExtractor(options, ATTRIBUTES)
    extractor.extract(texts)
    extractor.finish()


def parse(options, texts):
    client = openai.OpenAI(base_url=options.llm_base_url, api_key="none")
    prompts = Prompts(options, ATTRIBUTES)

    def ask(text):
        body = prompts.body(prompts.requests(text)[0])
        return client.chat.completions.parse(**body | {"response_format": Claims})

    with ThreadPoolExecutor(options.llm_concurrency) as pool:
        list(pool.map(ask, texts))


@contextmanager
def instant_server():
    """Its address. It has a process of its own, so that its CPU time is not the client's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            process.terminate()


def costs(texts):
    """Each way's CPU time and time by the clock for a review, after some reviews to warm up on."""
    found, timed = {}, texts[WARM_UP:]
    with instant_server() as url, tempfile.TemporaryDirectory() as cache:
        options = LlmOptions(llm_model="instant", llm_base_url=url, llm_cache=cache)
        for name, run in [(PEER, parse), ("extractor", extract), ("rerun", extract)]:
            run(options, texts[:WARM_UP])
            cpu, wall = time.process_time(), time.perf_counter()
            run(options, timed)
            found[name] = (time.process_time() - cpu) / len(timed), (time.perf_counter() - wall) / len(timed)
    return found


def pairs(texts):
    found = costs(texts)
    yield Pair("LLM extractor, CPU time a review", found["extractor"][0], f"openai's {PEER}", found[PEER][0])


if __name__ == "__main__":
    texts = pl.read_ndjson(Path(sys.argv[1], "yelp/review.jsonl.gz"), n_rows=REVIEWS)["text"].to_list()
    for name, (cpu, wall) in costs(texts).items():
        print(f"{name:24}{1000 * cpu:6.2f} CPU ms a review {1 / wall:8.0f} reviews a second")
