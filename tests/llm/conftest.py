"""A mock LLM and a real Redis, each on a loopback port of its own."""

import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import redis

from taxograft import Engine, Settings


class Call(BaseHTTPRequestHandler):
    """One request to the mock, with the ways to answer it."""

    def do_POST(self):
        llm = self.server
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.data = json.loads(self.body["messages"][1]["content"])
        self.arrived = time.monotonic()
        with llm.lock:
            llm.calls.append(self)
            llm.open += 1
            llm.most_open = max(llm.most_open, llm.open)
        with suppress(ConnectionError):
            llm.behaviour(self)

    def log_message(self, *arguments):
        pass

    def send(self, body, status=200, headers=None):
        with self.server.lock:
            self.server.open -= 1
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def say(self, content, finish="stop"):
        content = json.dumps(content) if isinstance(content, dict) else content
        self.send(json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish}]}))

    def answer(self):
        match self.data:
            case {"broader": {"name": parent}, "narrower": {"name": child}}:
                self.say({"description": f"{child} is a kind of {parent}."})
            case {"positions": positions}:
                self.say({"order": [position["number"] for position in reversed(positions)]})
            case {"concept": {"name": name}}:
                self.say({"definition": f"{name} is something to eat."})

    def hang(self):
        """Until the test sets `released`."""
        self.server.released.wait()
        self.answer()


class MockLlm(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Call)
        self.settings = {"llm_url": f"http://127.0.0.1:{self.server_port}/v1", "llm_model": "mock"}
        self.lock, self.released = threading.Lock(), threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.released.set()
        self.calls, self.open, self.most_open = [], 0, 0
        self.behaviour, self.released = Call.answer, threading.Event()

    def edges(self):
        asked = [call.data for call in self.calls if "broader" in call.data]
        return sorted((data["broader"]["name"], data["narrower"]["name"]) for data in asked)

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class RedisServer:
    def __init__(self, folder):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed (on Debian: apt-get install redis-server)")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.url = folder, f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        assert any("Ready to accept" in line for line in self.process.stdout)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.client.close()
        with self.process:
            self.process.kill()


@pytest.fixture(scope="module")
def shared_llm():
    llm = MockLlm()
    yield llm
    llm.stop()


@pytest.fixture
def llm():
    llm = MockLlm()
    yield llm
    llm.stop()


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path)
    yield server
    server.stop()


@pytest.fixture(params=["folder", "redis"])
def cache(request):
    """The settings for each kind of cache."""
    return {"redis_url": request.getfixturevalue("redis_server").url} if request.param == "redis" else {}


@pytest.fixture
def open_engine(llm, data):
    with ExitStack() as stack:
        yield lambda folder=data, **settings: stack.enter_context(Engine(folder, Settings(**llm.settings | settings)))
