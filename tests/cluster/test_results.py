"""Two workers, one of which is killed in the middle of a job, give what this process gives alone."""

import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file

from dataset_prep import extraction
from dataset_prep.sources.demo import write_demo
from recbole_fine import pipeline
from recbole_fine.cli import main
from recbole_fine.errors import UsageError

COUNT_EXTRACTORS = """
from dataset_prep import extraction
make = extraction.make_extractor
extraction.make_extractor = lambda *given: print("extractor built", flush=True) or make(*given)
"""
# A machine that has none of the client's files.
OWN_DISK = """
from pathlib import Path
exists = Path.exists
Path.exists = lambda path, **how: "unshared" not in path.parts and exists(path, **how)
"""
DIE_IN_A_SHARD = "from dataset_prep import extraction; extraction._beside = die"
DIE_IN_EPOCH_3 = """
from recbole_fine.bridge.training import _Training
save = _Training._save
_Training._save = lambda self: die() if self.progress.epochs == 3 else save(self)
"""


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster()
    # The killed worker's job comes to this one while it is busy, and must not disturb its seeds.
    cluster.survivor = cluster.add_worker(COUNT_EXTRACTORS + OWN_DISK, threads=2)
    return cluster


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, caplog):
    """Relative paths mean another place to the workers."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "recbole_fine")


@pytest.fixture
def run(toy_folder):
    def run(model, output, **options):
        options = {"epochs": 4, "train_batch_size": 64} | options
        return pipeline.run("toy", model, data_path=toy_folder.parent, output=output, **options)

    return run


def contents(folder):
    """Every file of a dataset or a run, less its timings."""

    def untimed(fields):
        return {name: value for name, value in fields.items() if not name.endswith("seconds")}

    def read(path):
        if path.suffix == ".safetensors":
            return {name: tensor.numpy().tobytes() for name, tensor in load_file(path).items()}
        if path.suffix == ".json":
            return json.loads(path.read_bytes(), object_hook=untimed)
        return None if path.stem in ("table", "report", "error") else path.read_bytes()

    return {path.relative_to(folder): read(path) for path in Path(folder).rglob("*") if path.is_file()}


def test_a_prepared_dataset(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_AGE_SHARD", 2500)
    source = write_demo(tmp_path, 6500)
    local = pipeline.prepare(source, "shop", "local")
    assert local.counts["opinions"] > 6500 and local.counts["ages"] > 100
    with cluster.doomed_worker(DIE_IN_A_SHARD):
        pipeline.prepare(source, "shop", "spread", cluster=cluster.address)
    assert contents("spread/shop") == contents("local/shop")
    assert cluster.survivor.log.read_text().count("extractor built") == 1

    made = Path("local/shop/manifest.json").stat().st_mtime_ns
    pipeline.prepare(source, "shop", "local", cluster=cluster.address)
    assert Path("local/shop/manifest.json").stat().st_mtime_ns == made


@pytest.mark.parametrize("command", ["opinions", "ages"])
def test_exported_lines(command, cluster, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(extraction, "_AGE_SHARD", 100)
    line, printed = [command, str(write_demo(tmp_path, 400))], []
    for where in ([], [f"--cluster={cluster.address}"]):
        assert main(line + where) == 0
        printed.append(capfd.readouterr().out)
    assert printed[0] == printed[1] != ""


def test_a_comparison(cluster, run, caplog):
    # S3Rec is told to read a file that is not there, and fails.
    models = "GRU4Rec,FineRec,Cooccurrence(back=1,power=0),S3Rec(train_stage=finetune,pre_model_path='/none')"
    options = {"seeds": 2, "age_filter": True, "refit": True}
    local = run(models, "local", **options)
    assert (len(local.runs), len(local.failures)) == (12, 2)
    with cluster.doomed_worker(DIE_IN_EPOCH_3):
        run(models, "spread", cluster=cluster.address, **options)
    assert contents("spread") == contents("local")
    assert "resuming after epoch 2" in caplog.text


def test_a_worker_that_cannot_see_the_run_folder(cluster, run, tmp_path):
    with pytest.raises(UsageError, match=f"does not see the run folder {tmp_path / 'unshared'}"):
        run("Pop", "unshared", cluster=cluster.address)
    assert run("Pop", "unshared").runs  # the folder is free for the mended command


def test_a_tuning(cluster, run, caplog):
    run("BPR,Pop", "local", tune=15)
    with cluster.doomed_worker(DIE_IN_EPOCH_3):
        run("BPR,Pop", "spread", tune=15, cluster=cluster.address)
    assert len(contents("local")[Path("models/BPR/trials.json")]) == 15
    assert contents("spread") == contents("local")
    assert "resuming after epoch 2" in caplog.text


def test_a_killed_client_frees_its_worker_and_resumes_alone(cluster, run, toy_folder, pytestconfig):
    options = {"epochs": 40, "stopping_step": 40, "protocol": "recbole", "train_batch_size": 64}
    given = options | {"data_path": toy_folder.parent, "output": "spread", "cluster": cluster.address}
    command = [sys.executable, "-m", "recbole_fine.cli", "run", "--dataset=toy", "--model=Pop,GRU4Rec"]
    client = subprocess.Popen(
        command + [f"--{name}={value}" for name, value in given.items()],
        env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
    )
    try:
        cluster.until(lambda: [*Path("spread").glob("models/GRU4Rec/*/*/fit.safetensors")] or client.poll())
    finally:
        client.kill()
    assert client.wait() == -signal.SIGKILL
    run("Pop", "next", cluster=cluster.address)  # which waits for the worker
    assert not [*Path("spread").glob("models/GRU4Rec/*/runs.json")]

    run("Pop,GRU4Rec", "spread", resume=True, **options)
    run("Pop,GRU4Rec", "local", **options)
    assert contents("spread") == contents("local")
