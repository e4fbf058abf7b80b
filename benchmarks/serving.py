"""Serving beside bare arithmetic and RecBole's own top-k: python benchmarks/serving.py RUN [PART ...]

RUN holds FineRecPlus, FineRec and SASRec. The parts are lists, speed, stock, start and load.
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection
from statistics import median

import numpy as np
import psutil
import torch
from recbole.utils.case_study import full_sort_topk

from recbole_fine import Recommender, ranking
from recbole_fine.bridge import lookup
from recbole_fine.bridge.batches import sequence_batch
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.bridge.sessions import StockSession
from recbole_fine.bridge.settings import model_settings
from recbole_fine.histories import Histories
from recbole_fine.serving.lists import Wishes
from recbole_fine.storage import load_state

MODELS = ("FineRecPlus", "FineRec", "SASRec")
K, SINGLES, STOCK_USERS, CLIENTS, REQUESTS = 10, 300, 4096, 32, 20_000
COMMAND = [sys.executable, "-m", "recbole_fine.cli"]

load = cache(Recommender.load)


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def sample(served):
    return np.random.default_rng(0).choice(np.arange(1, served.shop.reviews.n_users), SINGLES, replace=False)


def lists(run):
    """Against the test lists that the run saved: every user in batches, and some by `recommend`."""
    for name in MODELS:
        served = load(run, name)
        tested = load_state(served.ages.run.model(name)[1] / "test.safetensors")[0]
        reviews, users, saved = served.shop.reviews, tested["users"], tested["lists"][:, :K]
        histories, same = Histories.of(reviews, users, reviews.starts[users + 1] - 1), 0
        order, size = histories.lengths.argsort(kind="stable"), ranking.batch_size(reviews.n_items)
        for rows in np.split(order, range(size, len(order), size)):
            same += (served.lister(histories[rows], Wishes(K)).items == saved[rows]).all(1).sum()
        singly = 0
        for row in np.random.default_rng(0).choice(len(users), SINGLES, replace=False):
            user = reviews.user_ids[int(users[row])]
            table = served.recommend(user, served.history(user)["item_id"][:-1])
            singly += table["item_id"].to_list() == reviews.item_ids[saved[row]].to_list()
        print(f"{name}: equal lists for {same} of {len(users)} in batches, {singly} of {SINGLES} singly")


def bare(served, name, users):
    """The model's arithmetic and `torch.topk` on inputs made beforehand: no masking, ties, ids or table."""
    engine, histories = served.lister.engine, served.shop.everyone[users]
    if name == "FineRecPlus":
        padded = histories.padded(min(engine.window, histories.lengths.max()))
        return lambda: engine.scorer.scores(padded["item"], padded["timestamp"]).topk(K)
    model, batch = engine.scores.model, sequence_batch(histories, engine.scores.dataset.config)
    if name == "FineRec":  # even its query is made beforehand
        items = model.tables().items
        queries = torch.randn(len(users), items.shape[1])
        return lambda: (queries @ items.T).topk(K)
    return lambda: model.full_sort_predict(batch).topk(K)


@torch.no_grad()
def speed(run):
    for name in MODELS:
        served = load(run, name)
        ids, everyone = served.shop.reviews.user_ids, served.shop.everyone
        pairs = [
            (seconds(served.recommend, ids[int(user)]), seconds(bare(served, name, np.array([user]))))
            for user in sample(served)
        ]
        ours, floor = 1000 * np.median(pairs, axis=0)
        print(f"{name}, one request: {ours:.2f} ms, bare {floor:.2f} ms, allowed {2 * floor + 1:.2f} ms")
        order, size = everyone.lengths[1:].argsort(kind="stable") + 1, ranking.batch_size(everyone.n_items)
        calls = [bare(served, name, users) for users in np.split(order, range(size, len(order), size))]
        ours = seconds(served.recommend_many)
        with fast_products():
            floor = sum(map(seconds, calls))
        print(f"{name}, all users: {ours:.2f} s, bare {floor:.2f} s, ratio {ours / floor:.2f}", flush=True)


def stock(run):
    """RecBole's `full_sort_topk` on the same SASRec, with its own loaders and a batch size that suits it."""
    served, kind = load(run, "SASRec"), lookup.model_class("SASRec")
    session = StockSession(PlainConfig(kind, served.ages.run.folder.data, model_settings(kind, {}, True)))
    model, loader = served.lister.engine.scores.model, session.held_out["test"]
    one = median(seconds(full_sort_topk, [user], model, loader, K) for user in sample(served).tolist())
    batches = np.split(np.arange(1, STOCK_USERS + 1), STOCK_USERS // 256)
    some = sum(seconds(full_sort_topk, users, model, loader, K) for users in batches)
    everyone = some * (served.shop.reviews.n_users - 1) / STOCK_USERS
    print(f"full_sort_topk: one request {1000 * one:.2f} ms; all users {everyone:.1f} s, from {STOCK_USERS}")


def start(run):
    user = load(run, "FineRecPlus").shop.reviews.user_ids[1]
    commands = {
        "recommend --help": [*COMMAND, "recommend", "--help"],
        "import torch": [sys.executable, "-c", "import torch"],
        "recommend": [*COMMAND, "recommend", run, "--model=FineRecPlus", f"--user={user}"],
    }
    rounds = [[seconds(subprocess.check_output, command) for command in commands.values()] for _ in range(5)]
    print(
        ", ".join(f"{name} {time:.2f} s" for name, time in zip(commands, np.median(rounds, 0), strict=True))
    )


def load_test(run):
    """Known users and new histories in turn, one request in ten with reasons."""
    reviews, rng = load(run, "FineRecPlus").shop.reviews, np.random.default_rng(0)
    users, items = reviews.user_ids[1:].to_list(), reviews.item_ids[1:].to_numpy()
    bodies = [
        {"user": users[rng.integers(len(users))]}
        if number % 2
        else {"history": rng.choice(items, rng.integers(1, 20)).tolist(), "explain": number % 10 == 0}
        for number in range(REQUESTS)
    ]
    command = [*COMMAND, "serve", run, "--model=FineRecPlus", "--port=0"]
    server = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        memory, times = {}, []

        def client(first):
            connection, errors = HTTPConnection("127.0.0.1", port, timeout=30), 0
            for number in range(first, REQUESTS, CLIENTS):
                started = time.perf_counter()
                connection.request(
                    "POST",
                    "/recommend",
                    json.dumps(bodies[number]).encode(),
                    {"content-type": "application/json"},
                )
                response = connection.getresponse()
                errors += len(json.load(response).get("items", ())) != K
                times.append(time.perf_counter() - started)
                if (number + 1) % (REQUESTS // 10) == 0:
                    memory[number] = round(server.memory_info().rss / 1e6)
            return errors

        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            errors = sum(pool.map(client, range(CLIENTS)))
        rate, (usual, slow) = len(times) / (time.perf_counter() - started), np.quantile(times, [0.5, 0.99])
        print(f"{len(times)} requests, {errors} errors, {rate:.0f} a second")
        print(f"An answer takes {1000 * usual:.0f} ms at the median, and {1000 * slow:.0f} ms at 99%")
        print("MB after each tenth:", *(memory[number] for number in sorted(memory)))
    finally:
        server.terminate()


if __name__ == "__main__":
    parts = {"lists": lists, "speed": speed, "stock": stock, "start": start, "load": load_test}
    for part in sys.argv[2:] or parts:
        parts[part](sys.argv[1])
