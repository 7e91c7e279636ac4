"""A running `mien serve`, and the ways in which tests talk to it."""

import contextlib
import json
import socket
import subprocess
import tempfile
import time
from urllib.parse import urlsplit

import requests

KEY = "0b5c9a52-7d5e-4f0e-9c3b-5a1d2e3f4a5b"


def wait_until(condition, seconds=120):
    """Returns the condition's first true value. The wait is long, since the machine may be busy."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Server:
    """Starts the command on a free port of loopback, and waits until it is ready."""

    def __init__(self, mien, *arguments, key=KEY, command="serve"):
        self.messages = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = mien.start(
            *(command, "--listen", "127.0.0.1:0", "--json", *arguments),
            env={"MIEN_API_KEY": key},
            stderr=self.messages,
        )
        first = self.process.stdout.readline()
        assert first, self.log()
        announced = json.loads(first)
        self.address = announced["url"]
        self.key = key or announced["key"] or ""
        self.port = urlsplit(self.address).port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.session = requests.Session()
        self.session.trust_env = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        was_running = self.process.poll() is None
        try:
            assert not was_running or self.stop() == 0, self.log()
        finally:
            self.kill()
            self.session.close()
            self.process.stdout.close()
            self.messages.close()

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)

    def kill(self):
        self.process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)

    def log(self):
        self.messages.seek(0)
        return self.messages.read().decode()

    def send(self, method, path, status=200, headers=None, **options):
        """A path with no slash in front is below /mien/v1. A header that is None is left out."""
        response = self.session.request(
            method,
            self.origin + (path if path.startswith("/") else f"/mien/v1/{path}"),
            headers={"x-api-key": self.key} | (headers or {}),
            timeout=300,
            **options,
        )
        assert status in (None, response.status_code), f"{response.status_code}: {response.text[:500]}"
        return response

    def get(self, path, status=200, **query):
        return self.send("GET", path, status, params=query).json()

    def post(self, path, picture=None, status=200, **query):
        return self.send("POST", path, status, params=query, data=picture and picture.read_bytes()).json()

    def correct(self, action, status=200, **body):
        return self.send("POST", f"corrections/{action}", status, json=body).json()

    def index(self):
        """Waits for a run that began after this call."""
        for _ in range(2):
            runs = self.post("indexing")["runs"]
            wait_until(lambda runs=runs: self.get("indexing")["runs"] > runs)
        return self.get("indexing")

    def connect(self, text=b""):
        """A bare connection, on which `text` has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=120)
        connection.sendall(text)
        return connection

    def head(self, path, *headers, method="POST"):
        """The bytes of a request up to its body, with the key."""
        lines = [f"{method} /mien/v1/{path} HTTP/1.1", "Host: 127.0.0.1", f"x-api-key: {self.key}", *headers]
        return "\r\n".join([*lines, "", ""]).encode()

    def gauge(self, name):
        lines = self.send("GET", "metrics").text.splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name + " "))


def status_on(connection):
    """Of the next response on a bare connection."""
    with connection.makefile("rb") as reader:
        return int(reader.readline().split()[1])
