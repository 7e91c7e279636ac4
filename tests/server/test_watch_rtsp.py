"""`mien watch` on H.264 from a real RTSP server."""

import subprocess
import threading
from contextlib import contextmanager

import pytest

from home_servers import MEDIAMTX, RtspServer
from watching import SECRET, Scene, watching

pytestmark = pytest.mark.skipif(
    not MEDIAMTX, reason="MediaMTX is not installed; `./run test` gets it with micromamba"
)


@contextmanager
def publishing(scene, output):
    coding = ["-pix_fmt", "yuv420p", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "5"]
    command = ["ffmpeg", "-v", "error", "-probesize", "32", "-f", "yuv4mpegpipe", "-i", "-", *coding, *output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as ffmpeg:
        feeder = threading.Thread(target=scene.play, args=[ffmpeg.stdin.write, lambda: True])
        feeder.start()
        try:
            yield
        finally:
            ffmpeg.kill()
            feeder.join()


def test_each_arrival_is_reported_once_also_after_the_servers_restart(
    mien, gallery, photos, stranger, tmp_path
):
    scene, roy, john = Scene(), photos["Roy_Moore"][2], photos["John_Snow"][2]
    with RtspServer(tmp_path, SECRET) as server:
        cameras = [
            f"door={server.address('door')}",
            f"locked={server.address('door').replace(SECRET, SECRET * 2)}",
        ]
        with watching(mien, gallery, *cameras, "--absence", 60) as watcher:
            assert "Connection refused" in watcher.wait_for("lost", camera="door")["reason"]
            server.start()
            with publishing(scene, server.output("door")):
                scene.show(roy, stranger)
                watcher.wait_for("arrived", 2)
                server.stop()
                watcher.wait_for("lost", 2, camera="door")
            server.start()
            with publishing(scene, server.output("door")):
                watcher.wait_for("connected", 2)
                scene.wait_for_frames(10)
                scene.show(john, stranger)
                watcher.wait_for("arrived", name="John_Snow")
                watcher.stop()
    assert sorted(str(event["name"]) for event in watcher.events(event="arrived")) == [
        "John_Snow",
        "None",
        "Roy_Moore",
    ]
    assert [event["event"] for event in watcher.events(camera="locked")] == ["lost"]
