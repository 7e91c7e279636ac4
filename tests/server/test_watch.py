"""`mien watch`: its events, its gallery and its snapshots."""

import json
import os
import shutil
import socket
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from watching import SECRET, TcpCamera, eventually, watching

ROY, JOHN = "Roy_Moore", "John_Snow"


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def door():
    with TcpCamera() as camera:
        yield camera


def test_a_stay_is_one_arrival_and_one_departure(mien, gallery, photos, stranger, door):
    roy = photos[ROY]
    with watching(mien, gallery, f"door={door.address}", "--absence", 4) as watcher:
        watcher.wait_for("connected", camera="door")
        shown = time.time()
        door.show(roy[2])
        arrival = watcher.wait_for("arrived")
        assert shown - 0.01 <= datetime.fromisoformat(arrival["time"]).timestamp() <= time.time()
        assert (arrival["name"], arrival["snapshot"], arrival["similarity"] > 0.4) == (ROY, None, True)
        door.show()
        door.wait_for_frames(3)
        door.show(stranger, roy[3])  # Another face is in his place, and he looks different.
        assert watcher.wait_for("arrived", 2)["name"] is None
        door.show(None, stranger)
        assert watcher.wait_for("left")["visit"] == arrival["visit"]
        watcher.stop()
    assert watcher.story() == [("arrived", ROY), ("arrived", None), ("left", ROY), ("left", None)]
    assert [event.get("reason") for event in watcher.events(event="left")] == [None, "stopped"]
    assert len({event["id"] for event in watcher.events()}) == len(watcher.lines)
    assert not list(Path().iterdir())


def test_the_gallery_is_followed_from_its_making_to_its_deletion(mien, photos, door):
    door.show(photos[ROY][0])
    with watching(mien, "new.db", door.address, "--snapshots", "seen") as watcher:
        first = Path(watcher.wait_for("arrived", camera="camera1")["snapshot"])
        assert [path.stat().st_mode & 0o777 for path in (first, first.parent)] == [0o600, 0o700]
        mien("enroll", "new.db", "--name", "Roy", first, "--preset", "accurate")
        second = Path(watcher.wait_for("named")["snapshot"])
        assert list(first.parent.iterdir()) == [second]
        mien("people", "new.db", "rename", "Roy", 'R. "M"')
        watcher.wait_for("named", 2)
        mien("people", "new.db", "forget", 'R. "M"')
        watcher.wait_for("named", 3)
        assert not list(Path("seen").iterdir())

        mien("enroll", "new.db", "--name", "Again", photos[ROY][1])
        watcher.wait_for("named", 4)
        mien("reembed", "new.db", "--preset", "fast")
        watcher.wait_for("arrived", name="Again")
        for file in Path().glob("new.db*"):
            file.unlink()
        watcher.wait_for("arrived", 2, name=None)
        watcher.stop()
    assert list(Path("seen").glob("*.person*"))  # A gallery that is away has forgotten nobody.
    assert "has snapshots" in mien("watch", "typo.db", door.address, "--snapshots", "seen", status=2).stderr
    names = ["Roy", 'R. "M"', None, "Again"]
    assert watcher.story(visit=1)[:5] == [("arrived", None), *(("named", name) for name in names)]


def test_nobody_is_named_who_could_be_either_of_two(mien, photos, door):
    shutil.copy(photos[ROY][0], "a.jpg")
    subprocess.run(["ffmpeg", "-v", "error", "-i", "a.jpg", "-q:v", "2", "b.jpg"], check=True)
    mien("enroll", "twins.db", "--name", "A", "a.jpg")
    mien("enroll", "twins.db", "--name", "B", "b.jpg")
    door.show(photos[ROY][1])
    with watching(mien, "twins.db", door.address) as watcher:
        assert watcher.wait_for("arrived")["name"] is None


def test_old_snapshots_and_those_of_forgotten_people_are_deleted(mien, gallery, place, door):
    kept = ["20200101T000000Z.door.1.stranger.jpg", "20200101T000000Z.door.2.person1.jpg", "holiday.jpg"]
    for name in [*kept, "20200101T000000Z.door.3.stranger.jpg", "20200101T000000Z.door.4.person99.jpg"]:
        path = place(f"seen/{name}", b"jpeg")
        if "door.3" in name or name == "holiday.jpg":
            os.utime(path, (0, time.time() - 25 * 3600))
    with watching(mien, gallery, door.address, "--snapshots", "seen", "--keep-days", 1) as watcher:
        watcher.wait_for("connected")
    assert sorted(path.name for path in Path("seen").iterdir()) == kept


def test_a_camera_that_fails_is_reported_once_and_holds_up_no_other(mien, gallery, photos, door):
    door.is_up = False
    door.show(photos[JOHN][2])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stalled = f"hall=rtsp://ada:{SECRET}@127.0.0.1:{silent.getsockname()[1]}/"
        with watching(mien, gallery, f"door={door.address}", stalled) as watcher:
            watcher.wait_for("lost", camera="door")
            door.is_up = True
            watcher.wait_for("arrived")
            door.is_up = False
            watcher.wait_for("lost", 2, camera="door")
            door.is_up = True
            watcher.wait_for("connected", 2)
            assert watcher.wait_for("lost", camera="hall")["reason"] == "no frame has come for 10 s"
            watcher.stop()
    kinds = [event["event"] for event in watcher.events(camera="door")]
    assert kinds == ["lost", "connected", "arrived", "lost", "connected", "left"]


def test_a_file_is_played_once(mien, gallery, pair):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-loop", "1", "-i", pair, "-t", "3", "-r", "10", "a=b.mkv"], check=True
    )
    events = mien("watch", gallery, "./a=b.mkv", "--device", "cpu").lines
    told = sorted((event["event"], event["name"]) for event in events[1:])
    assert told == [("arrived", JOHN), ("arrived", ROY), ("left", JOHN), ("left", ROY)]


def test_a_file_that_is_no_video_is_an_error(mien, gallery, place):
    assert "the file cannot be played" in mien("watch", gallery, place("a.mp4", b"text"), status=2).stderr


def test_a_closed_output_ends_it(mien, gallery, door, portrait):
    with mien.start("watch", gallery, door.address) as process:
        assert json.loads(process.stdout.readline())["event"] == "connected"
        process.stdout.close()
        door.show(portrait)
        assert eventually(process.poll)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("g.db", "too few"),
        ("{0} {0}", "gallery before the cameras"),
        (f"g.db ada:{SECRET}@host/live", "camera1: the camera is no file"),
        ("g.db a+b={0}", "the name of camera 1"),
        ("g.db a={0} a={0}", "two cameras are named a"),
        ("g.db" + " {0}" * 65, "1 to 64"),
        ("g.db {0} --absence 0", "must be positive"),
        ("g.db {0} --keep-days -1", "must be positive"),
        ("g.db {0} --csv", "no CSV"),
        ("g.db {0} --webhook {0}", "http:// or https://"),
        ("g.db {0} --mqtt {0}", "mqtt:// or mqtts://"),
        (f"g.db {{0}} --mqtt mqtt://ada:{SECRET}", "a port from 1"),
        (f"g.db {{0}} --mqtt mqtt://ada:{SECRET}@", "takes a host"),
        ("g.db {0} --mqtt mqtt://127.0.0.1:{1}/a/#", "takes a prefix"),
    ],
)
def test_usage_errors(mien, door, words, cause):
    result = mien("watch", *words.format(door.address, door.server.getsockname()[1]).split(), status=2)
    assert (cause in result.stderr, SECRET in result.stderr) == (True, False)
    assert not list(Path().iterdir())
