"""`mien track` on cameras and streams, served on loopback."""

import json
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from videos import ffmpeg, times_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")

SECRET = "hunter2"


@contextmanager
def serving(mien, address, *options):
    """Gives the running program, and the connection that it has opened. `address` has {} for the host."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        with mien.start("track", address.format(f"127.0.0.1:{server.getsockname()[1]}"), *options) as process:
            try:
                with server.accept()[0] as connection:
                    if address.startswith("http"):
                        connection.recv(4096)
                    yield process, connection
            finally:
                process.kill()


def outcome(process, connection=None):
    if connection:
        connection.shutdown(socket.SHUT_WR)
    stdout, stderr = process.communicate(timeout=100)
    assert SECRET.encode() not in stdout + stderr
    return process.returncode, stdout.decode(), stderr.decode()


def encoded(clip, name, *options):
    ffmpeg("-i", clip, *options, name)
    return Path(name).read_bytes()


def test_a_stream_that_we_keep_up_with_loses_nothing(mien, clip):
    ffmpeg("-i", clip, "clip.mkv")
    ffmpeg("-itsscale", 20, "-i", "clip.mkv", "-c", "copy", "slow.mkv")
    with serving(mien, "tcp://{}", "--json") as (process, connection):
        connection.sendall(Path("slow.mkv").read_bytes())
        status, stdout, _ = outcome(process, connection)
    assert (status, [json.loads(line)["frame"] for line in stdout.splitlines()]) == (0, list(range(30)))


def test_a_whole_download_ends_well(mien, clip):
    body = encoded(clip, "clip.ts")
    with serving(mien, "http://{}/clip.ts") as (process, connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        assert outcome(process, connection)[0] == 0


@pytest.mark.parametrize(
    ("address", "header", "container"),
    [
        ("tcp://{}?password=" + SECRET, b"", "mpegts"),
        ("http://ada:" + SECRET + "@{}/live", b"HTTP/1.0 200 OK\r\n\r\n", "mpegts"),
        ("http://ada:" + SECRET + "@{}/live", b"HTTP/1.0 200 OK\r\n\r\n", "mpjpeg"),
    ],
)
def test_a_camera_that_drops_is_an_error_and_its_recording_is_kept(mien, clip, address, header, container):
    body = encoded(clip, "clip.bin", "-f", container)
    with serving(mien, address, "--output", "out.mp4", "--mot", "out.txt") as (process, connection):
        connection.sendall(header + body)
        status, stdout, stderr = outcome(process, connection)
    assert status == 2
    assert stdout.splitlines()[1].split()[0] == "1"  # Frames that a busy machine drops may split the track.
    assert "the stream was lost" in stderr
    assert len(times_of("out.mp4")) == len(Path("out.txt").read_text().splitlines()) > 0


def test_a_camera_that_stalls_is_an_error_after_30_seconds(mien, clip):
    with serving(mien, "tcp://{}", "--json") as (process, connection):
        connection.sendall(encoded(clip, "clip.ts"))
        process.stdout.readline()
        start = time.monotonic()
        status, _, stderr = outcome(process)
    assert (status, "no frame has come for 30 s" in stderr) == (2, True)
    assert time.monotonic() - start < 55  # A second wait would take it past 60.


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize(
    "arguments", [["track"], ["blur", "out.mp4"], ["blur", "out.jpg"], ["detect", "--json"]]
)
def test_no_message_shows_a_password(mien, shared, scheme, arguments):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"{scheme}://ada:{SECRET}@127.0.0.1:{closed.getsockname()[1]}/live?token={SECRET}"
        result = mien(arguments[0], address, *arguments[1:], status=2)
    assert f"{scheme}://" in result.stderr
    assert SECRET not in result.stdout + result.stderr
