import subprocess

import polars as pl
import pytest

from recbole_fine.experiment.report import privacy


@pytest.fixture(autouse=True)
def home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://ann:p@s/s@host/v1 now", "at https://REDACTED@host/v1 now"),
        ("'https://ann:pw@host/a.csv?sig=abc'", "'https://REDACTED@host/a.csv?REDACTED'"),
        ("lab:Model(api_key='a b',size=3)", "lab:Model(api_key=REDACTED,size=3)"),
        ("--HF_TOKEN=abc", "--HF_TOKEN=REDACTED"),
        ("No file '/home/ann/a.csv' in /home/ann", "No file '~/a.csv' in ~"),
        ("--llm_max_tokens=9 monkey=1 /home/anna /mnt/home/ann", None),
    ],
)
def test_redaction(text, shown):
    assert privacy.redact(text) == (shown or text)


def test_a_home_at_the_root_hides_nothing(monkeypatch):
    monkeypatch.setenv("HOME", "/")
    assert privacy.redact("cup / bowl in /data") == "cup / bowl in /data"


def test_a_shell_reads_the_command_as_it_was_given_but_in_its_own_home():
    given = ["--source=/home/ann/my reviews.csv", "--model=A(b=1),C", "--attributes=$(id);Kid's fit", "--x="]
    words = privacy.shell_words([*given, "--output=/home/ann/run", "--resume=True"])
    script = f"HOME='/home/b b'; printf '%s\\n' {' '.join(words)}"
    read = subprocess.run(script, shell=True, capture_output=True, text=True, check=True).stdout.splitlines()
    assert read == ["--source=/home/b b/my reviews.csv", *given[1:]]


def test_an_error_names_no_user():
    users = pl.Series([None, "ann@shop.example", "A1X", "64"])
    hidden = privacy.without_users("KeyError: '64', A1X and ann@shop.example. Size 64, item A1XY", users)
    assert hidden == "KeyError: '[user]', [user] and [user]. Size 64, item A1XY"
