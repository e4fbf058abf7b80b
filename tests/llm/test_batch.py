import json

import pytest

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm import batch
from dataset_prep.opinions.llm.estimate import estimate


def submitted(service):
    return [len(upload.splitlines()) for upload in service.uploads]


@pytest.fixture
def interrupted(extractor, service, reviews, monkeypatch):
    """A run that was interrupted while it waited for a batch of five reviews."""

    def press_control_c(seconds):
        raise KeyboardInterrupt

    service.paused = True
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("time.sleep", press_control_c)
        extractor(llm_batch=True).extract(reviews(5))
    service.paused = False


def test_results_in_any_order_equal_live_ones(extractor, service, reviews, tmp_path):
    table = extractor(llm_batch=True).extract(reviews(6))
    assert not service.chats
    assert not service.files
    assert not list(tmp_path.glob("cache/batches/*"))
    assert not {"max_tokens", "temperature"} & json.loads(service.uploads[0].splitlines()[0])["body"].keys()
    assert table.equals(extractor(llm_cache=tmp_path / "other").extract(reviews(6)))


def test_files_keep_to_both_limits(extractor, service, reviews, monkeypatch):
    monkeypatch.setattr(batch, "MOST_REQUESTS", 4)
    assert extractor(llm_batch=True).extract(reviews(9)).height == 9
    monkeypatch.setattr(batch, "MOST_BYTES", 3 * len(service.uploads[-1]) - 1)
    assert extractor(llm_batch=True).extract(reviews(14)).height == 14
    assert submitted(service) == [4, 4, 1, 2, 2, 1]


@pytest.mark.parametrize("use_batch", [True, False])
def test_a_rerun_collects_the_submitted_batch(interrupted, extractor, service, reviews, use_batch):
    llm = extractor(llm_batch=use_batch)
    assert llm.extract(reviews(2)).height + llm.extract(reviews(7)[2:]).height == 7
    assert sum(submitted(service)) + len(service.chats) == 7


def test_a_dry_run_knows_what_is_submitted(interrupted, options, attributes, reviews):
    assert estimate(options(), attributes, reviews(7)).requests == 2


def test_a_batch_of_another_account_is_not_paid_again_unasked(interrupted, extractor, service, reviews):
    service.batches.clear()
    with pytest.raises(InputError, match=r"batch-0 .* delete .*\.json"):
        extractor(llm_batch=True).extract(reviews(5))
    assert submitted(service) == [5]


def test_a_batch_whose_id_never_arrived_is_found(extractor, service, reviews):
    service.lose_batch_reply = True
    with pytest.raises(InputError, match="Run again"):
        extractor(llm_batch=True).extract(reviews(3))
    assert extractor(llm_batch=True).extract(reviews(3)).height == 3
    assert len(service.batches) == 1


def test_an_expired_batch_keeps_its_answers_and_lists_the_rest(extractor, service, reviews):
    texts = reviews(5)
    faults = {texts[0]: service.error(500), texts[1]: service.reply("")}
    service.script = lambda text, body: faults.pop(text, None)
    service.batch_script = lambda batch, lines: lines.pop() and {"status": "expired"}
    llm = extractor(llm_batch=True)
    assert llm.extract(texts)["row"].to_list() == [2, 3]
    with pytest.raises(InputError, match=r"3 reviews failed .*HTTP 500.*empty.*expired"):
        llm.finish()
    service.batch_script = lambda batch, lines: {}
    assert extractor(llm_batch=True).extract(texts).height == 5
    assert submitted(service) == [5, 3]


def rejection(code):
    return {"status": "failed", "errors": {"data": [{"code": code, "message": f"Because of {code}."}]}}


def test_a_full_queue_gets_smaller_batches(extractor, service, reviews):
    service.batch_script = lambda batch, lines: rejection("token_limit_exceeded") if len(lines) > 3 else {}
    assert extractor(llm_batch=True).extract(reviews(8)).height == 8
    assert submitted(service) == [8, 4, 2, 2, 2, 2]


def test_a_rejected_batch_is_explained(extractor, service, reviews):
    service.batch_script = lambda batch, lines: rejection("model_not_found")
    with pytest.raises(InputError, match="Because of model_not_found"):
        extractor(llm_batch=True).extract(reviews(2))
