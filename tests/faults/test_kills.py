"""A command is killed while it saves each of its files in turn, and repeated until it gets through."""

import signal

import pytest

from recbole_fine import Recommender
from recbole_fine.errors import UsageError


def attempts(command, line, folder):
    """The standard error of each attempt, which gets one file further than the last."""
    spared = []
    while (ended := command(line, folder, spared)).status == -signal.SIGKILL:
        spared.append(ended.lines[-1])
        yield ended.lines
    assert ended.status == 0, ended.lines


@pytest.mark.parametrize(("name", "batches"), [("prepare", 2), ("opinions", 3), ("ages", 0), ("parquet", 0)])
def test_kills_cost_only_the_batch_in_hand(name, batches, jobs, command, tmp_path):
    job, extracted, killed_in = jobs(name), 0, []
    for lines in attempts(command, job.line, tmp_path):
        job.check_unfinished(tmp_path)
        extracted += lines.count("A batch is extracted")
        killed_in.append(lines[-1])
    job.check_finished(tmp_path)
    assert len(killed_in) > sum("/saved/" in place for place in killed_in) == batches
    assert extracted == 2 * batches  # each was lost once, and never made again once it was saved


def test_a_run_is_served_or_refused_at_every_stage_and_then_resumes(jobs, command, tmp_path):
    job, served = jobs("run"), {}
    for lines in attempts(command, job.line, tmp_path):
        job.check_unfinished(tmp_path)
        try:
            served[lines[-1]] = len(Recommender.load(tmp_path / "run", "FineRecPlus").recommend("u1", k=5))
        except UsageError:
            served[lines[-1]] = 0
    job.check_finished(tmp_path)
    assert served["run/models/FineRecPlus/seed-2020/model.safetensors"] == served["run/results.json"] == 0
    assert served["run/models/BPR/seed-2020/model.safetensors"] == served["run/ages"] == 5
    assert served["run/report.html"] == 5


def test_a_kill_while_a_dataset_is_replaced_loses_no_added_file(command, tmp_path):
    line, added = "prepare reviews.csv --dataset=shop --data_path=.", tmp_path / "shop" / "shop.kg"
    (tmp_path / "reviews.csv").write_text("user,item\nu,old\n")
    assert command(line, tmp_path).status == 0
    added.write_text("mine")
    (tmp_path / "reviews.csv").write_text("user,item\nu,new\n")
    gone = [not added.exists() for _ in attempts(command, line, tmp_path)]
    assert any(gone)  # a kill fell between the old folder's going and the new one's coming
    assert added.read_text() == "mine"
    assert "u\tnew" in (tmp_path / "shop" / "shop.inter").read_text()
    assert not (tmp_path / ".shop.work").exists()
