"""`mien watch` with a webhook and with Mosquitto."""

import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from home_servers import MOSQUITTO, Broker, Subscriber
from watching import SECRET, TcpCamera, eventually, watching

needs_mosquitto = pytest.mark.skipif(
    not MOSQUITTO, reason="mosquitto and mosquitto-clients are not installed"
)


@pytest.fixture
def door():
    with TcpCamera() as camera:
        yield camera


@pytest.fixture
def hook():
    """It answers with its `status`, and keeps what it has accepted."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), server.status
            if status == 200:
                server.events.append(event)
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.events = 200, []
        server.address = f"http://127.0.0.1:{server.server_port}/api/webhook/{SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_a_webhook_gets_each_event_once_it_is_back(mien, gallery, portrait, door, hook, tmp_path):
    hook.status = 404
    with watching(mien, gallery, door.address, "--webhook", hook.address, "--snapshots", tmp_path) as watcher:
        watcher.wait_for_error("refuses event")
        hook.status = 503
        door.show(portrait)
        watcher.wait_for_error("status 503")
        hook.status = 200
        eventually(lambda: hook.events)
        watcher.stop()
    assert base64.b64decode(hook.events[0].pop("jpeg")) == Path(hook.events[0]["snapshot"]).read_bytes()
    assert hook.events == watcher.events()[1:]
    assert watcher.story() == [("arrived", "Roy_Moore"), ("left", "Roy_Moore")]


@needs_mosquitto
def test_a_broker_gets_each_event_once_also_after_its_restart(
    mien, gallery, portrait, stranger, door, tmp_path
):
    with Broker(tmp_path) as broker:
        broker.start()
        with Subscriber(broker) as heard:
            broker.stop()
            options = ["--mqtt", broker.address, "--snapshots", tmp_path / "seen"]
            with watching(mien, gallery, f"door={door.address}", *options) as watcher:
                door.show(portrait)
                arrival = watcher.wait_for("arrived")
                broker.start()
                assert eventually(lambda: heard.payloads("mien/door/snapshot")) == [
                    Path(arrival["snapshot"]).read_bytes()
                ]
                heard.settle()
                broker.stop()
                door.show(portrait, stranger)
                watcher.wait_for("arrived", 2)
                broker.start()
                eventually(lambda: len(set(heard.payloads("mien/door/snapshot"))) == 2)
                people = json.loads(heard.payloads("mien/door/people")[-1])
                assert people == {"count": 2, "names": ["Roy_Moore"], "strangers": 1}
                command = ["mosquitto_sub", *broker.client_options, "-t", "#", "-v", "--retained-only"]
                retained = subprocess.run([*command, "-W", "2"], capture_output=True).stdout
                assert b"mien/door/status online" in retained
                assert b"Roy" not in retained
                assert b"JFIF" not in retained
                watcher.stop()
            eventually(lambda: heard.payloads("mien/status")[-1] == b"offline")
    sent = [event | {"event_type": event["event"]} for event in watcher.events()]
    assert [json.loads(payload) for payload in heard.payloads("mien/door/event")] == sent
    assert json.loads(heard.payloads("mien/door/people")[-1])["count"] == 0


@needs_mosquitto
def test_home_assistant_discovers_the_cameras_whenever_it_starts(mien, gallery, door, tmp_path):
    with Broker(tmp_path) as broker:
        broker.start()
        options = [f"door={door.address}", "--mqtt", f"{broker.address}/home/faces"]
        with Subscriber(broker) as heard, watching(mien, gallery, *options) as watcher:
            eventually(lambda: heard.payloads("home/faces/door/event"))
            published = {message.topic: message.payload for message in heard.messages}
            configs = {
                topic: json.loads(text)
                for topic, text in published.items()
                if topic.endswith("/config") and text
            }
            assert sorted(topic.split("/")[1] for topic in configs) == [
                *["binary_sensor"] * 2,
                "event",
                "sensor",
            ]
            assert len({config["unique_id"] for config in configs.values()}) == len(configs)
            for config in configs.values():
                assert config["state_topic"] in published
                assert {published[source["topic"]] for source in config["availability"]} == {b"online"}

            broker.publish("homeassistant/status", "online")
            eventually(lambda: all(len(heard.payloads(topic)) == 2 for topic in configs))
            broker.publish("home/faces/status", "offline", "-r")  # As the late will of an earlier run does.
            eventually(lambda: heard.payloads("home/faces/status")[-2:] == [b"offline", b"online"])
            door.is_up = False
            eventually(lambda: heard.payloads("home/faces/door/status")[-1] == b"offline")
            watcher.process.kill()
            eventually(lambda: heard.payloads("home/faces/status")[-1] == b"offline")
    assert not any(SECRET.encode() in message.topic.encode() + message.payload for message in heard.messages)


@needs_mosquitto
@pytest.mark.parametrize(
    ("password", "certified", "is_trusted", "failure"),
    [
        (f"{SECRET}%3A@/", "IP:127.0.0.1", True, None),
        (SECRET, "IP:127.0.0.1", True, "not authorised"),
        (f"{SECRET}%3A@/", "IP:127.0.0.1", False, "certificate verify failed"),
        (f"{SECRET}%3A@/", "DNS:elsewhere.invalid", True, "host name verification failed"),
    ],
)
def test_tls_and_passwords(mien, gallery, door, tmp_path, password, certified, is_trusted, failure):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "certificate.pem", "users"))
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    request += [
        "-subj",
        "/CN=broker",
        "-addext",
        f"subjectAltName={certified}",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(request, check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "ada", f"{SECRET}:@/"], check=True)
    with Broker(tmp_path, [f"keyfile {key}", f"certfile {certificate}", f"password_file {users}"]) as broker:
        address = f"mqtts://ada:{password}@127.0.0.1:{broker.port}"
        trust = {"SSL_CERT_FILE": certificate if is_trusted else None}
        with watching(mien, gallery, door.address, "--mqtt", address, env=trust) as watcher:
            watcher.wait_for_error("cannot be reached")
            broker.start()
            watcher.wait_for_error(failure or "the MQTT broker is back")
            watcher.wait_for("connected")
            watcher.stop()
    assert ("1 event never reached" in watcher.errors[-1]) == bool(failure)
