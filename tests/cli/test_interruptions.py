"""Whatever befalls `mien index`, it ends as an undisturbed run does."""

import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

import home_movies
from old_galleries import format_of, reduce_to_format_2


def content(mien, gallery):
    """Each face with its name, its times and the first face of its group, since handles may differ."""
    with closing(sqlite3.connect(gallery, timeout=30)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    firsts = {}
    return [
        (
            photo["file"],
            face["box"],
            face["name"],
            (face.get("start"), face.get("end")),
            firsts.setdefault(face["group"], (photo["file"], face["box"])),
        )
        for photo in mien("faces", gallery, "--json").lines
        for face in photo["faces"]
    ]


@dataclass
class Scene:
    folders: list
    start: Path  # A gallery of the first folder, with corrections.
    before: list
    after: list
    seconds: float


@pytest.fixture(scope="module")
def scene(mien, lfw, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    folders = [lfw / "Roy_Moore", lfw / "John_Snow", *sorted(lfw.iterdir())[:40]]
    start, end = folder / "start.db", folder / "end.db"
    photos = mien("index", start, folders[0], "--json").lines
    mien("people", start, "name", photos[0]["faces"][0]["group"], "Roy")
    mien("people", start, "detach", photos[1]["faces"][0]["id"])
    shutil.copy(start, end)
    began = time.monotonic()
    mien("index", end, *folders, "--threads", 1)
    return Scene(folders, start, content(mien, start), content(mien, end), time.monotonic() - began)


def is_killed(mien, command, seconds):
    """Kills a command after so long. If it ends sooner, it must have succeeded."""
    with mien.start(*command) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


def test_fifty_kills(mien, scene):
    moments = random.Random(7)
    names = {(file, tuple(box)): name for file, box, name, *_ in scene.before}
    kills = 0
    shutil.copy(scene.start, "a.db")
    while kills < 50:
        command = ("index", "a.db", *scene.folders, "--threads", 1)
        killed = is_killed(mien, command, moments.uniform(0, 0.6 * scene.seconds))
        now = content(mien, "a.db")
        assert names.items() <= {(file, tuple(box)): name for file, box, name, *_ in now}.items()
        if killed:
            kills += 1
        else:
            assert now == scene.after
            shutil.copy(scene.start, "a.db")
    mien("index", "a.db", *scene.folders)
    assert content(mien, "a.db") == scene.after


@pytest.mark.usefixtures("_needs_ffmpeg")
def test_fifty_kills_while_a_gallery_is_upgraded_and_reads_videos(mien, scene, photos):
    """Each round begins with format 2. Its upgrade is killed, and then every run until one finishes."""
    Path("videos").mkdir()
    for number, (name, own) in enumerate(photos.items()):
        seen = [home_movies.Appearance(name, own[2], number, 0, 2)]
        home_movies.render(seen, Path(f"videos/{number}.mp4"), 2, 240, rate=4)
    shutil.copy(scene.start, "old.db")
    reduce_to_format_2("old.db")
    upgrade = ("index", "a.db", scene.folders[0])
    command = (*upgrade, "videos", "--videos", "--threads", 2)
    shutil.copy("old.db", "a.db")
    began = time.monotonic()
    mien(*command)
    seconds, after = time.monotonic() - began, content(mien, "a.db")
    assert len(after) == len(scene.before) + len(photos)

    moments, kills = random.Random(19), Counter()
    while kills.total() < 50 or not kills["upgrade"]:
        shutil.copy("old.db", "a.db")
        for _ in range(3):
            with mien.start(*upgrade) as process:
                while process.poll() is None and not Path("a.db-journal").exists():
                    time.sleep(1e-4)
                time.sleep(moments.uniform(0, 1e-3))
                process.kill()
            assert content(mien, "a.db") == scene.before
            if format_of("a.db") > 2:
                break
            assert process.returncode == -signal.SIGKILL
            Path("a.db-journal").unlink(missing_ok=True)  # One that was never valid stays behind.
            kills["upgrade"] += 1
        while is_killed(mien, command, moments.uniform(0, seconds) if kills.total() < 50 else None):
            kills["videos"] += 1
            faces = [face[:2] + face[3:4] for face in content(mien, "a.db")]
            assert len(scene.before) <= len(faces)
            assert all(face in [whole[:2] + whole[3:4] for whole in after] for face in faces)
        assert content(mien, "a.db") == after


def test_a_full_disk(mien, scene):
    def leave_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, [scene.start.stat().st_size + 200_000] * 2)

    shutil.copy(scene.start, "a.db")
    assert "a.db: " in mien("index", "a.db", *scene.folders, status=2, preexec_fn=leave_little_room).stderr
    assert all(face in content(mien, "a.db") for face in scene.before)
    mien("index", "a.db", *scene.folders)
    assert content(mien, "a.db") == scene.after


@pytest.mark.parametrize("shares", [(slice(None), slice(None)), (slice(None, 20), slice(20, None))])
def test_two_writers_beside_a_reader(mien, scene, portrait, shares):
    shutil.copy(scene.start, "a.db")
    writers = [mien.start("index", "a.db", *scene.folders[share], "--threads", 1) for share in shares]
    while any(writer.poll() is None for writer in writers):
        assert mien("identify", "a.db", portrait, "--json").lines[0]["faces"][0]["name"] == "Roy"
        assert mien("people", "a.db", "--json").lines[0]["name"] == "Roy"
    assert [writer.communicate()[1] for writer in writers if writer.returncode != 0] == []
    assert content(mien, "a.db") == scene.after
