import signal
import subprocess
import sys
import time

import pytest

from recbole_fine.bridge.training import _Training
from recbole_fine.errors import UsageError


def figures(results):
    return [
        (run.model, run.valid, run.test, run.chosen, [point.loss for point in run.curve])
        for run in results.runs
    ]


@pytest.mark.parametrize(
    ("model", "options", "stop_at"),
    [
        ("BPR,SASRec", {}, 6),
        ("FineRec", {"refit": True}, 2),
        ("RecVAE", {}, 2),
        ("GRU4Rec", {"protocol": "recbole"}, 3),
        ("BPR", {"tune": 2}, 6),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_result(
    run_toy, tmp_path, monkeypatch, model, options, stop_at
):
    options = options | {"epochs": 4, "train_batch_size": 64}
    epochs, train_epoch = [], _Training._train_epoch

    def counted(training):
        epochs.append(training.name)
        if len(epochs) == interrupt_at:
            raise KeyboardInterrupt
        return train_epoch(training)

    monkeypatch.setattr(_Training, "_train_epoch", counted)
    interrupt_at = None
    whole = run_toy(model, **options)
    needed, interrupt_at = len(epochs), len(epochs) + stop_at + 1
    with pytest.raises(KeyboardInterrupt):
        run_toy(model, output=tmp_path / "again", **options)
    resumed = run_toy(model, output=tmp_path / "again", resume=True, **options)
    assert figures(resumed) == figures(whole)
    assert len(epochs) == 2 * needed + 1  # only the interrupted epoch ran twice
    assert not list(resumed.folder.rglob("checkpoints"))


def test_a_killed_process_holds_its_folder_only_while_it_lives(run_toy, toy_folder, tmp_path):
    output, options = tmp_path / "killed", {"epochs": 15, "stopping_step": 15}
    flags = [f"--{name}={value}" for name, value in options.items()]
    where = ["--dataset=toy", f"--data_path={toy_folder.parent}", f"--output={output}"]
    process = subprocess.Popen(
        [sys.executable, "-m", "recbole_fine.cli", "run", "--model=Pop,GRU4Rec", *where, *flags]
    )
    try:
        while not list(output.glob("models/GRU4Rec/*/checkpoints/fit.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)  # so that it cannot finish while we look
        with pytest.raises(UsageError, match="Another run is writing"):
            run_toy("Pop,GRU4Rec", output=output, resume=True, **options)
    finally:
        process.kill()
        process.wait()
    resumed = run_toy("Pop,GRU4Rec", output=output, resume=True, **options)
    assert figures(resumed) == figures(run_toy("Pop,GRU4Rec", **options))
