"""Too many, too large, slow and cut-off requests; stopping, and being killed."""

import collections
import contextlib
import http.client
import io
import random
import sqlite3
import struct
import threading
import time
import zlib

import pytest
import requests
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from servers import Server, status_on, wait_until

MIB = 1 << 20


def whole_request(server, path, body):
    return server.head(path, f"Content-Length: {len(body)}") + body


def test_a_large_body_is_refused_before_it_is_sent(known):
    with known.connect(known.head("detect", f"Content-Length: {64 * MIB + 1}")) as connection:
        assert status_on(connection) == 413


def test_a_chunked_body_is_refused_as_it_passes_the_limit(known):
    with known.connect(known.head("detect", "Transfer-Encoding: chunked")) as connection:
        with contextlib.suppress(ConnectionError):
            for _ in range(65):
                connection.sendall(b"100000\r\n" + bytes(MIB) + b"\r\n")
        assert status_on(connection) == 413
    wait_until(lambda: known.gauge("mien_body_bytes") == 0)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "BMP"])
def test_a_small_file_with_too_many_pixels_is_refused_unread(known, form):
    buffer = io.BytesIO()
    Image.new("RGB", (77, 66)).save(buffer, form)
    sizes = {"PNG": ">II", "JPEG": ">HH", "BMP": "<II"}[form]
    own = struct.pack(sizes, *((66, 77) if form == "JPEG" else (77, 66)))
    content = buffer.getvalue().replace(own, struct.pack(sizes, 12_000, 12_000))
    if form == "PNG":
        content = content[:29] + struct.pack(">I", zlib.crc32(content[12:29])) + content[33:]
    for route in ("detect", "identify", "blur", "search"):
        assert "120000000 pixels" in known.send("POST", route, 413, data=content).text


def test_forms_and_json_have_limits(known):
    known.send("POST", "detect", 413, files=[("part", b"x")] * 300)
    known.send("POST", "corrections/reject", 413, json={"faces": [1] * 1_000_002})
    assert "nested" in known.send("POST", "corrections/reject", 400, data="[" * 100_000).text


def test_slow_and_cut_off_uploads_hold_bounded_memory_and_others_are_served(serve, portrait):
    server = serve()
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(server.connect(whole_request(server, "detect", portrait.read_bytes())[:-100]))
            stack.enter_context(server.connect(b"POST /mien/v1/det"))
        large = server.head("detect", f"Content-Length: {61 * MIB}")
        for _ in range(4):
            stack.enter_context(server.connect(large + bytes(60 * MIB)))
        wait_until(lambda: server.gauge("mien_body_bytes") >= 240 * MIB)
        assert status_on(stack.enter_context(server.connect(large))) == 503
        assert len(server.post("detect", portrait)["faces"]) == 1
        assert server.gauge("process_resident_memory_bytes") < 500 * MIB
    wait_until(lambda: server.gauge("mien_body_bytes") == 0 and server.gauge("mien_connections") == 1)


def test_a_flood_gets_429_and_what_was_accepted_succeeds(serve, portrait):
    server = serve()
    server.post("enroll", portrait, name="Roy")
    request = whole_request(server, "identify", portrait.read_bytes())
    with contextlib.ExitStack() as stack:
        # While the gallery is locked no request can finish, so the queue fills however fast the machine is.
        lock = stack.enter_context(contextlib.closing(sqlite3.connect("a.db", isolation_level=None)))
        lock.execute("BEGIN EXCLUSIVE")
        connections = [stack.enter_context(server.connect(request)) for _ in range(600)]
        wait_until(lambda: server.gauge("mien_waiting_requests") == 256)
        assert server.send("POST", "detect", 429, data=b"x").headers["retry-after"] == "1"
        server.get("health")
        lock.execute("ROLLBACK")
        statuses = collections.Counter(map(status_on, connections))
    assert set(statuses) == {200, 429}
    assert statuses[200] > 256


def test_connections_and_streams_have_limits(serve):
    server = serve()
    with contextlib.ExitStack() as stack:
        streams = [
            stack.enter_context(server.connect(server.head("events", method="GET"))) for _ in range(64)
        ]
        assert set(map(status_on, streams)) == {200}
        assert "64 open streams" in server.get("events", 503)["error"]
        for _ in range(840):
            stack.enter_context(server.connect())
        assert status_on(stack.enter_context(server.connect(server.head("health", method="GET")))) == 503
    wait_until(lambda: server.send("GET", "health", None).ok and server.gauge("mien_streams") == 0)


def test_many_requests_leave_memory_flat_and_are_counted(serve, blank):
    server = serve()
    content = blank.read_bytes()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:

        def memory_after(rounds):
            for _ in range(rounds):
                for method, path, body in (
                    ("POST", "identify", content),
                    ("POST", "detect", b"x"),
                    ("GET", "people", None),
                    ("GET", "x", None),
                ):
                    client.request(method, f"/mien/v1/{path}", body, {"x-api-key": server.key})
                    client.getresponse().read()
            return server.gauge("process_resident_memory_bytes")

        warm = memory_after(150)
        assert memory_after(450) < warm + 2 * MIB
    samples = [
        sample
        for family in text_string_to_metric_families(server.send("GET", "metrics").text)
        for sample in family.samples
    ]
    counts = {
        tuple(sample.labels.values()): sample.value
        for sample in samples
        if sample.name == "mien_requests_total"
    }
    assert (
        counts["POST /mien/v1/identify", "200"]
        == counts["POST /mien/v1/detect", "422"]
        == counts["other", "404"]
        == 600
    )


def test_sigterm_lets_accepted_requests_finish(serve, portrait, lfw):
    server = serve(lfw)
    request = whole_request(server, "identify", portrait.read_bytes())
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(server.send("GET", "events", stream=True))
        stack.enter_context(server.connect(request[:-10]))
        connections = [stack.enter_context(server.connect(request)) for _ in range(20)]
        server.get("health")
        assert server.stop() == 0
        assert b"event: indexing" in stream.content
        assert set(map(status_on, connections)) == {200}


def test_every_acknowledged_enrolment_survives_50_kills(mien, portrait, tmp_path):
    """With no detector each noisy picture is a face, so that a kill most often meets a commit."""
    generator = random.Random(0)
    acknowledged = set()

    def enroll_until_killed(server, seed, has_begun):
        noise = random.Random(seed)
        with contextlib.suppress(requests.RequestException):
            while True:
                name = f"{seed}-{noise.random()}"
                picture = b"P5 16 16 255 " + noise.randbytes(256)
                server.send("POST", "enroll", params={"name": name}, data=picture)
                acknowledged.add(name)
                has_begun.set()

    for kill in range(50):
        with Server(mien, tmp_path / "a.db", "--preset", "fast", "--detector", "none") as server:
            has_begun = threading.Event()
            clients = [
                threading.Thread(target=enroll_until_killed, args=(server, 3 * kill + i, has_begun))
                for i in range(3)
            ]
            for client in clients:
                client.start()
            assert has_begun.wait(120)
            time.sleep(generator.uniform(0, 0.04))
            server.kill()
            for client in clients:
                client.join()
    assert len(acknowledged) >= 50
    assert acknowledged <= {person["name"] for person in mien("people", tmp_path / "a.db", "--json").lines}


def test_a_refusal_reaches_a_client_that_first_sends_its_whole_body(known):
    for key, size, status in (("wrong", 20 * MIB, 401), (known.key, 70 * MIB, 413)):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", known.port)) as client:
            client.request("POST", "/mien/v1/detect", bytes(size), {"x-api-key": key})
            assert client.getresponse().status == status


def test_uploads_without_the_key_cannot_crowd_out_the_others(serve, portrait):
    server = serve()
    start = f"POST /v1/vision/face HTTP/1.1\r\nHost: localhost\r\nContent-Length: {64 * MIB}\r\n\r\n".encode()
    with contextlib.ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(server.connect(start + bytes(64 * MIB - 1)))
        wait_until(lambda: server.gauge("mien_body_bytes") == 128 * MIB - 2)
        assert status_on(stack.enter_context(server.connect(start))) == 503
        assert len(server.post("detect", portrait)["faces"]) == 1
