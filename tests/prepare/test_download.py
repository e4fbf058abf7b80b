import gzip
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dataset_prep.errors import InputError
from dataset_prep.options import PrepareOptions
from dataset_prep.presets import Preset
from recbole_fine import pipeline, properties

REVIEWS, ITEMS = "/reviews_Sports_and_Outdoors_5.json.gz", "/meta_Sports_and_Outdoors.json.gz"
PURCHASES = [
    {"reviewerID": f"u{u}", "asin": f"i{i}", "unixReviewTime": 1e9 + i} for u in range(5) for i in range(5)
]


@pytest.fixture
def mirror(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if self.path not in server.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(server.files[self.path]))
            self.end_headers()
            return self.wfile.write(server.files[self.path][: server.cut])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.cut = [], None
        server.files = {
            REVIEWS: gzip.compress("\n".join(map(json.dumps, PURCHASES)).encode()),
            ITEMS: gzip.compress(b"{'asin': 'i0', 'title': 'Kite'}\n"),
        }
        monkeypatch.setenv("RECBOLE_FINE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def sports(tmp_path):
    return lambda **options: pipeline.prepare(None, "sports", tmp_path, drop_unmentioned=False, **options)


def test_a_preset_downloads_once(mirror, sports, tmp_path):
    manifest = sports()
    assert (manifest.counts["interactions"], manifest.counts["titles"]) == (25, 1)
    assert "11,817" in pipeline.describe("sports", manifest)
    assert sports(k_core=2).options["k_core"] == 2
    assert sports().options["k_core"] == 5
    shutil.rmtree(tmp_path / ".downloads")
    assert sports() == manifest
    assert mirror.asked == [REVIEWS, ITEMS]


def test_sports_runs_from_download_to_metrics(mirror, tmp_path):
    said = {"reviewText": "The quality is excellent, and the price was great.", "overall": 5}
    reviews = [
        {"reviewerID": f"u{user}", "asin": f"i{(user + step) % 30}", "unixReviewTime": 1e9 + step, **said}
        for user in range(60)
        for step in range(6)
    ]
    mirror.files[REVIEWS] = gzip.compress("\n".join(map(json.dumps, reviews)).encode())
    results = pipeline.run("sports", "FineRec", data_path=tmp_path, output=tmp_path / "run", epochs=2)
    assert (results.failures, results.protocol.test_users) == ([], 60)
    assert results.runs[0].test["hit@20"] > 0
    assert (tmp_path / "sports/sports.opinion").read_text().count("\tPrice\t") == len(reviews)


def test_a_missing_item_file_costs_only_the_titles(mirror, sports):
    del mirror.files[ITEMS]
    assert sports().counts["titles"] == 0


@pytest.mark.parametrize("fault", ["broken off", "cut short at the server", "a login page", "empty"])
def test_a_bad_download_is_not_kept(fault, mirror, sports, tmp_path):
    whole = mirror.files[REVIEWS]
    mirror.cut = 50 if fault == "broken off" else None
    mirror.files[REVIEWS] = {
        "cut short at the server": whole[:50],
        "a login page": b"<html>",
        "empty": b"",
    }.get(fault, whole)
    with pytest.raises(InputError, match="Could not download"):
        sports()
    assert [path.suffix for path in (tmp_path / ".downloads").iterdir()] == [".lock"]
    mirror.cut, mirror.files[REVIEWS] = None, whole
    assert sports().counts["interactions"] == 25


def test_without_a_network_the_message_names_the_file_and_the_way_round(sports):
    with pytest.raises(InputError, match=f"cannot be reached. Get it from https://.*{REVIEWS} .*--source"):
        sports()


def test_yelp_must_be_brought(tmp_path):
    with pytest.raises(InputError, match=r"terms accepted.*--source"):
        pipeline.prepare(None, "yelp", tmp_path)


@pytest.mark.parametrize("name", properties.names("datasets"))
def test_every_presets_options_exist(name):
    from recbole_fine.experiment.plan import make_plan

    preset = Preset(name=name, **properties.read(f"datasets/{name}"))
    PrepareOptions(**preset.prepare)
    settings = make_plan("FineRec", {}, preset.run).entries[0].settings
    if preset.paper:
        assert settings["attribute_size"] == (8 if name == "sports" else 16)
