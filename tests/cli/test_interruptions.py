"""Whatever befalls `mien index`, it ends as an undisturbed run does."""

import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest


def content(mien, gallery):
    """Each face with its name and the first face of its group. Handles depend on the order of arrival."""
    with closing(sqlite3.connect(gallery, timeout=30)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    firsts = {}
    return [
        (
            photo["file"],
            face["box"],
            face["name"],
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


def test_fifty_kills(mien, scene):
    moments = random.Random(7)
    names = {(file, tuple(box)): name for file, box, name, _ in scene.before}
    kills = 0
    shutil.copy(scene.start, "a.db")
    while kills < 50:
        with mien.start("index", "a.db", *scene.folders, "--threads", 1) as process:
            try:
                process.wait(moments.uniform(0, 0.6 * scene.seconds))
            except subprocess.TimeoutExpired:
                process.kill()
        now = content(mien, "a.db")
        assert names.items() <= {(file, tuple(box)): name for file, box, name, _ in now}.items()
        if process.returncode == -signal.SIGKILL:
            kills += 1
        else:
            assert (process.returncode, now) == (0, scene.after)
            shutil.copy(scene.start, "a.db")
    mien("index", "a.db", *scene.folders)
    assert content(mien, "a.db") == scene.after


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
