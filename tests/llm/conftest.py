"""A scripted OpenAI-compatible server on loopback."""

import json
import re
import threading
import time
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.llm.extractor import LlmExtractor
from dataset_prep.opinions.llm.options import LlmOptions

USAGE = {"prompt_tokens": 300, "completion_tokens": 30}


class Service(ThreadingHTTPServer):
    """Answers by `script(text, body)`, or if that gives None, finds each "ASPECT was WORD" in the text."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda text, body: None
        self.chats, self.times, self.keys = [], [], set()
        self.files, self.batches, self.uploads = {}, {}, []
        self.batch_script = lambda batch, lines: {}  # fields that replace those of a completed batch
        self.paused = False  # batches stay in progress
        self.lose_batch_reply = False

    @property
    def texts(self):
        return [body["messages"][-1]["content"] for body in self.chats]

    @staticmethod
    def reply(content, finish_reason="stop", usage=USAGE, **message):
        choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
        return 200, {"choices": [choice], "usage": usage}

    @staticmethod
    def error(status, message="Something is wrong.", **fields):
        return status, {"error": {"message": message, **fields}}

    def answer(self, text, **fields):
        opinions = [
            {"aspect": aspect, "opinion": word, "attribute": aspect.title(), "polarity": "positive"}
            for aspect, word in re.findall(r"(\w+) was (\w+)", text)
        ]
        return self.reply(json.dumps({"opinions": opinions}), **fields)

    def complete(self, body):
        text = body["messages"][-1]["content"]
        return self.script(text, body) or self.answer(text)

    def route(self, method, path, form):
        match method, path.split("?")[0].split("/")[2:]:
            case "POST", ["chat", "completions"]:
                self.chats.append(form)
                self.times.append(time.monotonic())
                return self.complete(form)
            case "POST", ["files"]:
                self.uploads.append(form["file"])
                self.files[f"in-{len(self.uploads)}"] = form["file"]
                return 200, {"id": f"in-{len(self.uploads)}"}
            case "GET", ["files", name, "content"] if name in self.files:
                return 200, self.files[name]
            case "DELETE", ["files", name] if self.files.pop(name, None):
                return 200, {"id": name, "deleted": True}
            case "POST", ["batches"]:
                batch = self.run_batch(form["input_file_id"])
                return self.error(502) if self.lose_batch_reply else (200, {"id": batch["id"]})
            case "GET", ["batches"]:
                return 200, {"data": list(self.batches.values()), "has_more": False}
            case "GET", ["batches", name] if name in self.batches:
                return 200, {"id": name, "status": "in_progress"} if self.paused else self.batches[name]
        return self.error(404, "No such thing.")

    def run_batch(self, file_id):
        name = f"batch-{len(self.batches)}"
        batch = {"id": name, "input_file_id": file_id, "status": "completed"}
        lines = [json.loads(line) for line in self.files[file_id].splitlines()]
        batch |= self.batch_script(batch, lines)
        for line in reversed(lines) if batch["status"] != "failed" else ():
            status, body = self.complete(line["body"])
            result = {"custom_id": line["custom_id"], "response": {"status_code": status, "body": body}}
            field = "output_file_id" if status == 200 else "error_file_id"
            file = batch.setdefault(field, f"{name}-{field}")
            self.files[file] = self.files.get(file, b"") + json.dumps(result).encode() + b"\n"
        self.batches[name] = batch
        return batch

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        self.server.keys.add(self.headers["Authorization"])
        status, body = self.server.route(self.command, self.path, self.form())
        if status is None:
            self.close_connection = True
            return
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = respond

    def form(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get("Content-Type", "")
        if not kind.startswith("multipart"):
            return json.loads(content or "{}")
        parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content).get_payload()
        return {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
            for part in parts
        }

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def attributes():
    return [Attribute("Food", "dishes and drinks"), Attribute("Price")]


@pytest.fixture
def options(service, tmp_path):
    usual = {"llm_model": "scripted", "llm_base_url": service.url, "llm_cache": tmp_path / "cache"}
    return lambda **changes: LlmOptions(**usual | changes)


@pytest.fixture
def extractor(options, attributes):
    return lambda **changes: LlmExtractor(options(**changes), attributes)


@pytest.fixture
def reviews():
    return lambda count: [f"The food was good{number:03}." for number in range(count)]
