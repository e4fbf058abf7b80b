"""A command runs out of room at several stages, and is repeated with more until it gets through."""

import re
import shutil
import subprocess

import pytest

PAGE = 4096


def mount(folder, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True, capture_output=True)


@pytest.fixture
def cramped(command, tmp_path):
    """Runs a command line in `tmp_path`, which is a file system of so many bytes.

    Where mounting one is not permitted, that many bytes are the limit on each file.
    """
    try:
        mount(tmp_path, f"size={PAGE}")
    except (OSError, subprocess.CalledProcessError):
        yield lambda line, room: command(line, tmp_path, largest_file=room)
        return

    def run(line, room):
        mount(tmp_path, f"remount,size={max(room, shutil.disk_usage(tmp_path).used)}")
        return command(line, tmp_path)

    yield run
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def check_refusal(ended):
    *logs, message = ended.lines
    assert re.fullmatch(r"error: .+: [\w ]+\. Free some space, and run the command again\.", message), ended
    assert not any("Error" in line or "Traceback" in line for line in logs), logs
    assert ended.status == 1


@pytest.mark.parametrize(
    ("name", "growth"),
    [("prepare", 3), ("opinions", 3), ("ages", 2), ("run", 1.4), ("csv", 3), ("json", 3), ("parquet", 1.5)],
)
def test_a_full_disk_gives_one_line_and_loses_nothing(name, growth, jobs, cramped, tmp_path):
    job, room = jobs(name), PAGE
    while (ended := cramped(job.line, room)).status:
        check_refusal(ended)
        assert name != "run" or "--resume --output=run" in ended.lines[-2]
        job.check_unfinished(tmp_path)
        room = int(room * growth)
    assert room > PAGE
    job.check_finished(tmp_path)


def test_the_room_may_end_at_any_byte_of_a_parquet_file(jobs, command, tmp_path):
    job = jobs("parquet")
    for short in (1, 300, 900, 2000):
        check_refusal(command(job.line, tmp_path, largest_file=len(job.files["lists.parquet"]) - short))
        assert not list(tmp_path.iterdir())
