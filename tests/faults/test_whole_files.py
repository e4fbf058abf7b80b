"""The two ways of writing a file whole: what a power cut, another process or another account would see."""

import os

import pytest
import torch

from dataset_prep.files import WorkFolder, whole_file
from recbole_fine.errors import UsageError
from recbole_fine.files import whole, write_text
from recbole_fine.storage import save_state


def write_bytes(path):
    with whole_file(path) as file:
        file.write(b"text")


def publish(path):
    with WorkFolder(path) as work:
        (work.scratch / "new").mkdir()
        write_bytes(work.scratch / "new" / "file")
        work.publish(work.scratch / "new")


def write_folder(path):
    with whole(path) as partial:
        partial.mkdir()
        (partial / "file").write_text("text")


@pytest.mark.parametrize("write", [write_bytes, publish, write_folder, lambda path: write_text(path, "text")])
def test_content_is_on_the_disk_before_its_name_and_the_name_after(write, tmp_path, monkeypatch):
    path, synced = tmp_path / "made", set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add((os.fstat(file).st_ino, path.exists())))
    write(path)
    assert synced >= {(part.stat().st_ino, False) for part in (path, *path.glob("*"))}
    assert (tmp_path.stat().st_ino, True) in synced


def test_a_second_writer_is_refused_and_spoils_nothing(tmp_path):
    with whole(tmp_path / "lists.csv") as partial:
        partial.write_text("first")
        with pytest.raises(UsageError, match="Another process is writing"):
            write_text(tmp_path / "lists.csv", "second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_model_is_as_readable_as_any_new_file(tmp_path):
    save_state(tmp_path / "model", torch.ones(3))
    (tmp_path / "other").touch()
    assert (tmp_path / "model").stat().st_mode == (tmp_path / "other").stat().st_mode
