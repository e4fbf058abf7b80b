import io
import json
import socket

import polars as pl
import pytest

from recbole_fine.cli import main
from recbole_fine.cli.recommend import RunArguments
from recbole_fine.serving import export, terminal
from recbole_fine.serving import recommender as module
from recbole_fine.serving.answers import Answer


@pytest.fixture
def command(run, load, tmp_path, monkeypatch, capsys):
    """Run a command on the shared run, in an empty folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBOLE_FINE_TOKEN", raising=False)
    monkeypatch.setattr(module, "USERS_A_TABLE", 25)
    monkeypatch.setattr(RunArguments, "load", lambda self: load(self.model or "FineRecPlus"))
    return lambda line, name="recommend": (main([name, str(run), *line.split()]), *capsys.readouterr())


@pytest.mark.parametrize("explain", ["", "--explain"])
def test_json_is_a_list_of_items_best_first(command, load, explain):
    status, out, _ = command(f"--history i1,i3 --model FineRec --k 4 --at 2015-01-01 --json {explain}")
    expected = load("FineRec").recommend(history=["i1", "i3"], k=4, at="2015-01-01")
    assert status == 0
    assert [list(row) for row in json.loads(out)] == [["item_id", "title", "score", "reasons"]] * 4
    assert [row["item_id"] for row in json.loads(out)] == expected["item_id"].to_list()
    assert all(bool(row["reasons"]) == bool(explain) for row in json.loads(out))


def test_the_readable_form_has_reasons_and_removals_and_notes_go_to_stderr(command):
    _, out, _ = command("--history i30,i32 --child_ages 0.5 --explain --k 5")
    assert all(words in out for words in ("aged 6 months", "  1. ", "Toy number", "reviewer", "Removed by"))
    _, out, err = command("--user u3 --at 2040-01-01 --json")
    assert "outgrown" in err and len(json.loads(out)) == 10


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_all_users_stream_to_a_file(command, load, tmp_path, suffix):
    assert command(f"--all --k 3 --out all.{suffix}")[:2] == (0, "")
    columns = ["user_id", "rank", "item_id", "title"]
    written = getattr(pl, f"read_{suffix}")(f"all.{suffix}")
    assert written[columns].equals(load("FineRecPlus").recommend_many(k=3)[columns])
    assert [path.name for path in tmp_path.iterdir()] == [f"all.{suffix}"]


def test_all_users_stream_to_standard_output(command):
    table = pl.read_csv(io.StringIO(command("--all --k 1 --explain")[1]))
    assert len(table) == 60 and table["reasons"].str.contains("Toy number").any()
    assert command("--all --json --candidates=")[1] == "[]\n"


def test_an_interrupted_export_leaves_no_file(load, tmp_path):
    def tables():
        yield load("ItemKNN").recommend_many(k=1)
        raise KeyboardInterrupt

    for name in ("all.csv", "all.parquet"):
        with pytest.raises(KeyboardInterrupt):
            export.export(tables(), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_titles_stay_text_in_a_spreadsheet_and_a_terminal():
    table, stream = pl.DataFrame({"item_id": ["a"], "title": ["=1+1\x1b[2J"], "score": [1.0]}), io.StringIO()
    export.write_csv([table], stream)
    assert ",'=1+1" in stream.getvalue()
    assert "=1+1 [2J" in terminal.readable(Answer(table, table.clear(), [], False, []), "Pop")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "one of --user"),
        ("--all --user u1", "one of --user"),
        ("--user nobody", "no user 'nobody'"),
        ("--user u1 --k ten", "k: Input should be a valid integer"),
        ("--all --out all.xlsx", "End it in .csv"),
        ("--history i1 --model BPR", "cannot serve a new history"),
    ],
)
def test_a_mistake_gets_one_message(command, line, message):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "localhost.example", ""])
def test_serving_beyond_loopback_needs_a_token(command, monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to listen."))
    status, _, err = command(f"--host={host}", "serve")
    assert status == 2 and "needs a token" in err


def test_a_token_opens_other_addresses_and_is_never_shown(command, monkeypatch):
    def refuse(address, **_):
        raise OSError(99, f"Not listening on {address[0]}")

    monkeypatch.setattr(socket, "create_server", refuse)
    for token, message in (("s3cret", "Not listening on 192.0.2.1"), ("s3cret é", "ASCII without spaces")):
        monkeypatch.setenv("RECBOLE_FINE_TOKEN", token)
        _, out, err = command("--host=192.0.2.1", "serve")
        assert message in err and "s3cret" not in out + err


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = command(f"--port={taken.getsockname()[1]}", "serve")
    assert status == 2 and "already in use" in err
