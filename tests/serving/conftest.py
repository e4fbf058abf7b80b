import shutil
import socket
import threading
from contextlib import contextmanager
from functools import cache

import pytest
import uvicorn

from recbole_fine import Recommender
from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.runner import run_experiment
from recbole_fine.serving.server import create_app

MODELS = "FineRecPlus,FineRec(epochs=15),ItemKNN,SASRec(MAX_ITEM_LIST_LENGTH=5),BPR,FPMC"


@pytest.fixture(scope="session")
def run(toy_folder, tmp_path_factory):
    """A run that has been moved, and whose dataset is gone. Shared: use `own_run` to change it."""
    root = tmp_path_factory.mktemp("serving")
    data = shutil.copytree(toy_folder, root / "toy")
    options = {"output": root / "made", "epochs": 1, "ties": "shuffle", "age_filter": True}
    assert run_experiment(data, make_plan(MODELS, options, {})).failures == []
    shutil.rmtree(data)
    return (root / "made").rename(root / "moved [1]*")


@pytest.fixture
def own_run(run, tmp_path):
    return shutil.copytree(run, tmp_path / "run")


@pytest.fixture(scope="session")
def load(run):
    return cache(lambda model: Recommender.load(run, model))


@pytest.fixture(scope="session")
def serving():
    """A real server on a free loopback port, for the length of a block."""

    @contextmanager
    def serve(recommender, token=None):
        server = uvicorn.Server(uvicorn.Config(create_app(recommender, token), log_config=None, ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()

    return serve
