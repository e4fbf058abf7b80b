"""The extractor as users reach it: through the command line."""

import json
import os
import subprocess
import sys

import pytest

from dataset_prep.errors import InputError
from recbole_fine import pipeline

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def command(service, reviews, tmp_path, pytestconfig):
    source = tmp_path / "reviews.csv"
    rows = [f"u{row % 2},i{row},{text}\n" for row, text in enumerate(reviews(6))]
    source.write_text("".join(["user_id,item_id,text\n", *rows]))
    llm = f"--extractor llm --llm_model scripted --llm_base_url {service.url} --attributes Food,Price".split()

    def run(name, *flags):
        program = [sys.executable, "-m", "recbole_fine.cli", name, source]
        done = subprocess.run(
            [*program, *llm, "--llm_cache", tmp_path / "cache", *flags],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"OPENAI_API_KEY": KEY},
            capture_output=True,
            text=True,
        )
        assert KEY not in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def test_a_failure_sets_the_exit_status_and_later_commands_pay_only_for_it(command, service, tmp_path):
    out = tmp_path / "pairs.jsonl"
    service.script = lambda text, body: "good003" in text and service.error(400, f"Not for {KEY}.")
    failed = command("opinions", "--out", out)
    assert failed.returncode != 0
    assert "1 review failed" in failed.stderr
    assert len(out.read_text().splitlines()) == 5

    service.script = lambda text, body: None
    assert command("opinions", "--out", out).returncode == 0
    opinions = [json.loads(line)["opinion"] for line in out.read_text().splitlines()]
    assert opinions == [f"good00{row}" for row in range(6)]

    assert command("prepare", "--dataset", "shop", "--data_path", tmp_path).returncode == 0
    assert (tmp_path / "shop/shop.opinion").read_text().count("\tFood\tgood00") == 6
    assert len(service.chats) == 6 + 1
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_failures_that_were_accepted_once_are_retried(command, service, tmp_path):
    prepare = ("prepare", "--dataset", "shop", "--data_path", tmp_path)
    service.script = lambda text, body: "good003" in text and service.error(400, "No.")
    assert (command(*prepare).returncode, (tmp_path / "shop").exists()) == (2, False)
    assert command(*prepare, "--llm_max_failed=1").returncode == 0
    service.script = lambda text, body: None
    assert command(*prepare).returncode == 0
    assert "good003" in (tmp_path / "shop/shop.opinion").read_text()


def test_a_dataset_is_never_sent_again_without_its_source_being_named(command, service, tmp_path):
    assert command("prepare", "--dataset", "shop", "--data_path", tmp_path).returncode == 0
    with pytest.raises(InputError, match="To ask the LLM again"):
        pipeline.prepare(None, "shop", tmp_path, keep_repeats=True)
    (tmp_path / "shop/shop.age").unlink()
    with pytest.raises(InputError, match=r"lacks shop\.age"):
        pipeline.prepare(None, "shop", tmp_path)
    assert len(service.chats) == 6
