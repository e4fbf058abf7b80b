"""Serving beside bare arithmetic and RecBole's own top-k: python benchmarks/serving.py RUN [PART ...]

RUN holds FineRecPlus, FineRec and SASRec. The parts are lists, speed, stock, calls, start and load.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection
from statistics import median

import numpy as np
import torch
from measure import Pair, command, floor, importing, seconds, serving_from, show
from recbole.utils.case_study import full_sort_topk
from training import stock_session

from recbole_fine import Recommender, ranking
from recbole_fine.bridge.batches import sequence_batch
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.histories import Histories
from recbole_fine.serving.lists import Wishes
from recbole_fine.storage import load_state

MODELS = ("FineRecPlus", "FineRec", "SASRec")
K, SINGLES, STOCK_USERS, CLIENTS, REQUESTS = 10, 300, 4096, 32, 20_000
BARE = "bare arithmetic and top-k"

load = cache(Recommender.load)


def sample(served):
    users = np.arange(1, served.shop.reviews.n_users)
    return np.random.default_rng(0).permutation(users)[:SINGLES]


def each_user(call, served) -> float:
    """The median time of a call on one user's id."""
    return median(seconds(call, user) for user in served.shop.reviews.user_ids[sample(served)])


def lists(run):
    """Against the test lists that the run saved: every user in batches, and some by `recommend`."""
    for name in MODELS:
        served = load(run, name)
        tested = load_state(served.ages.run.model(name)[1] / "test.safetensors")[0]
        reviews, users, saved = served.shop.reviews, tested["users"], tested["lists"][:, :K]
        histories, same = Histories.of(reviews, users, reviews.starts[users + 1] - 1), 0
        for rows in ranking.batches(histories):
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
        everyone = served.shop.everyone
        least = median(seconds(bare(served, name, np.array([user]))) for user in sample(served))
        yield floor(f"recommend(), {name}", each_user(served.recommend, served), BARE, least)
        calls = [bare(served, name, rows + 1) for rows in ranking.batches(everyone[1:])]
        ours = seconds(served.recommend_many)
        with fast_products():
            yield floor(f"recommend_many(), {name}", ours, BARE, sum(map(seconds, calls)))


def stock(run):
    """RecBole's `full_sort_topk` on the same SASRec, with its own loaders and a batch size that suits it."""
    served = load(run, "SASRec")
    loader = stock_session("SASRec", served.ages.run.folder.data, {}).held_out["test"]
    model, users = served.lister.engine.scores.model, loader.dataset.inter_feat["user_id"][:STOCK_USERS]
    one = median(seconds(full_sort_topk, [user], model, loader, K) for user in users[:SINGLES].tolist())
    yield Pair("recommend(), SASRec", each_user(served.recommend, served), "RecBole's full_sort_topk", one)
    many = sum(seconds(full_sort_topk, some.numpy(), model, loader, K) for some in users.split(256))
    many *= (served.shop.reviews.n_users - 1) / len(users)
    yield Pair("recommend_many(), SASRec", seconds(served.recommend_many), "RecBole's full_sort_topk", many)


def calls(run):
    """The other calls have no peer, and stand beside a plain request. Each has been made once before."""
    served = load(run, "FineRecPlus")
    plain, item = each_user(served.recommend, served), served.shop.item_ids[1]
    others = {
        "recommend(explain=True)": lambda user: served.recommend(user, explain=True),
        "recommend(child_ages=[1])": lambda user: served.recommend(user, child_ages=[1]),
        "similar()": lambda _: served.similar(item),
        "profile()": served.profile,
        "history()": served.history,
        "search()": lambda _: served.search("blue book"),
    }
    for job, call in others.items():
        yield floor(job, each_user(call, served), "recommend()", plain)


def start(run, rounds: int = 5):
    served, model = load(run, "FineRecPlus"), "--model=FineRecPlus"
    user = f"--user={served.shop.reviews.user_ids[1]}"

    def until_listening():
        started = time.perf_counter()
        with serving_from(run, model):
            return time.perf_counter() - started

    timed = {
        "recommend --user": lambda: command("recommend", run, model, user).seconds,
        "recommend --user --explain": lambda: command("recommend", run, model, user, "--explain").seconds,
        "serve, until it listens": until_listening,
    }
    least = median(importing("torch") for _ in range(rounds))
    for job, measure in timed.items():
        yield floor(job, median(measure() for _ in range(rounds)), "import torch", least)


def over_http(run):
    served = load(run, "FineRecPlus")
    with serving_from(run, "--model=FineRecPlus") as (_, port):
        connection = HTTPConnection("127.0.0.1", port, timeout=30)
        ours = each_user(lambda user: ask(connection, {"user": user}), served)
    yield floor("POST /recommend", ours, "recommend()", each_user(served.recommend, served))


def ask(connection, body):
    connection.request("POST", "/recommend", json.dumps(body).encode(), {"content-type": "application/json"})
    return json.load(connection.getresponse())


def pairs(run):
    for part in (speed(run), stock(run), calls(run), start(run, rounds=1), over_http(run)):
        yield from part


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
    with serving_from(run, "--model=FineRecPlus") as (server, port):
        memory, times = {}, []

        def client(first):
            connection, errors = HTTPConnection("127.0.0.1", port, timeout=30), 0
            for number in range(first, REQUESTS, CLIENTS):
                started = time.perf_counter()
                errors += len(ask(connection, bodies[number]).get("items", ())) != K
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


if __name__ == "__main__":
    parts = {
        "lists": lists,
        "speed": speed,
        "stock": stock,
        "calls": calls,
        "start": start,
        "load": load_test,
    }
    for part in sys.argv[2:] or parts:
        show(parts[part](sys.argv[1]) or ())
