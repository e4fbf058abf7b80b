import time

import pytest

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm.estimate import estimate

# A token costs 1, and the scripted server's usual bill is 330 a request.
PRICES = {"llm_input_price": 1e6, "llm_output_price": 1e6}


@pytest.mark.parametrize("batch", [False, True])
def test_max_cost_holds_and_a_rerun_goes_on(extractor, service, reviews, batch):
    answered = []
    service.script = lambda text, body: answered.append(text) or time.sleep(0.005)
    llm = extractor(max_cost=10_000, llm_max_tokens=100, llm_concurrency=32, llm_batch=batch, **PRICES)
    done = llm.extract(reviews(40)).height + llm.extract(reviews(50)[40:]).height
    assert 8000 < llm.budget.spent == 330 * len(answered) == 330 * done <= 10_000
    with pytest.raises(InputError, match=f"--max_cost=10000 .* {50 - done} reviews left"):
        llm.finish()
    assert extractor().extract(reviews(50)).height == 50
    assert sorted(answered) == reviews(50)


def most_billable(body):
    return len(str(body["messages"]).encode()) + body["max_tokens"]


def test_max_cost_holds_without_usage(extractor, service, reviews):
    service.script = lambda text, body: service.answer(text, usage=None)
    llm = extractor(max_cost=10_000, **PRICES)
    assert 0 < llm.extract(reviews(40)).height == llm.budget.unmetered
    assert sum(map(most_billable, service.chats)) <= 10_000


def test_a_try_that_timed_out_counts_as_billed(extractor, service, reviews):
    service.script = lambda text, body: time.sleep(1)
    llm = extractor(max_cost=2500, llm_timeout=0.05, **PRICES)
    llm.extract(reviews(3))
    assert llm.budget.unmetered == 1
    assert len(service.chats) == 1
    assert llm.counts["over_budget"] == 3


def test_errors_cost_nothing(extractor, service, reviews):
    service.script = lambda text, body: len(service.chats) < 4 and service.error(503)
    llm = extractor(max_cost=2500, **PRICES)
    assert llm.extract(reviews(1)).height == 1
    assert llm.budget.spent == 330


def test_max_cost_holds_if_the_server_ignores_the_limit_on_replies(extractor, service, reviews):
    usage = {"prompt_tokens": 300, "completion_tokens": 9700}
    service.script = lambda text, body: time.sleep(0.02) or service.answer(text, usage=usage)
    extractor(max_cost=45_000, **PRICES).extract(reviews(20))
    assert len(service.chats) == 4


def test_a_dry_run_sends_nothing_and_counts_what_a_run_would(
    extractor, options, attributes, service, reviews
):
    extractor().extract(reviews(2))
    texts = [*reviews(5), "", *reviews(5)]
    guess = estimate(options(llm_input_price=2, llm_output_price=8), attributes, iter(texts))
    assert (guess.reviews, guess.requests, guess.cached, len(service.chats)) == (10, 3, 7, 2)
    assert guess.cost == pytest.approx((2 * guess.input_tokens + 8 * guess.output_tokens) / 1e6)
    assert 0 < guess.cost < guess.most_cost
    extractor().extract(texts)
    assert len(service.chats) == 2 + guess.requests

    paper = estimate(options(llm_protocol="paper"), attributes, texts)
    assert (paper.requests, paper.cost) == (5 * 2 * 5, None)
