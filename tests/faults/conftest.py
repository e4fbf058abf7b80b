import json
import multiprocessing
import os
import shutil
from types import SimpleNamespace

import pytest

from dataset_prep.sources.demo import write_demo
from tests.faults.child import run_command

# Processes are forked from one that has imported these and run nothing, which saves each some seconds.
PRELOADED = [
    "tests.faults.child",
    "dataset_prep.ages.mining",
    "dataset_prep.export",
    "dataset_prep.prepare",
    "recbole_fine.experiment.runner",
    "recbole_fine.serving.recommender",
    "recbole.model.general_recommender",
    "recbole.model.sequential_recommender",
    "torch._dynamo",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
]


@pytest.fixture(scope="session")
def command():
    """Run a command line in a folder. Gives its status, and the lines of its standard error."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)

    def run(line, folder, spared=None, largest_file=None):
        ours, theirs = processes.Pipe(duplex=False)
        process = processes.Process(target=run_command, args=(line, folder, theirs, spared, largest_file))
        process.start()
        theirs.close()
        with ours, os.fdopen(os.dup(ours.fileno())) as stream:
            lines = stream.read().splitlines()
        process.join()
        return SimpleNamespace(status=process.exitcode, lines=lines)

    return run


@pytest.fixture(scope="session")
def jobs(command, toy_folder, tmp_path_factory):
    """Gives the outcome of each kind of job."""
    home = tmp_path_factory.mktemp("jobs")
    reviews = write_demo(home, reviews=240, items=40)
    toy = f"--dataset=toy --data_path={toy_folder.parent}"
    lines = {
        "prepare": f"prepare {reviews} --dataset=shop --attributes=Price,Size",
        "opinions": f"opinions {reviews} --attributes=Price,Size --out=found.jsonl",
        "ages": f"ages {reviews} --out=found.jsonl",
        "run": f"run {toy} --model=FineRecPlus,BPR --epochs=2 --age_filter --output=run --resume",
    } | {
        suffix: f"recommend {home}/run/run --all --k=30 --out=lists.{suffix}"
        for suffix in ("csv", "json", "parquet")
    }

    def job(name):
        if not (folder := home / name).exists():
            if lines[name].startswith("recommend"):
                job("run")
            folder.mkdir()
            ended = command(lines[name], folder)
            if ended.status:
                shutil.rmtree(folder)
                pytest.fail("\n".join(ended.lines))
        return Outcome(lines[name], folder)

    return job


def read_files(folder):
    """Each file's content, less what tells the time that a run took. Locks are left out."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
    return {path.relative_to(folder).as_posix(): _content(path) for path in paths}


def _content(path):
    content = path.read_bytes()
    if path.parent.name == "new":  # scratch
        return content
    if path.name in ("results.json", "runs.json"):
        return json.loads(content, object_hook=lambda fields: fields | {"seconds": 0, "fit_seconds": 0})
    if path.name == "report.html":
        return content.rstrip().endswith(b"</html>")
    return len(content.splitlines()) if path.stem == "table" else content


class Outcome:
    """What a job makes when nothing goes wrong, to compare with a folder where something did."""

    def __init__(self, line, folder):
        self.line, self.files = line, read_files(folder)
        self._finished = {}

    def check_unfinished(self, folder):
        """Every file in sight is the final one, and a model that had finished has not been made again."""
        for name, content in read_files(folder).items():
            if not any(part.startswith(".") or part == "checkpoints" for part in name.split("/")):
                assert name == "run/results.json" or content == self.files[name], name
        finished = {path: path.stat().st_mtime_ns for path in folder.glob("run/models/*/*/runs.json")}
        assert finished.items() >= self._finished.items()
        self._finished = finished

    def check_finished(self, folder):
        self.check_unfinished(folder)
        assert read_files(folder) == self.files
