"""Which files a folder stands for, and what becomes of bad ones."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def search(mien):
    """The JSON lines for some inputs, without the cost of a network."""
    return lambda *inputs, **options: mien("detect", "--detector", "none", "--json", *inputs, **options).lines


def files(lines):
    return [line["file"] for line in lines]


def test_folders_are_searched_in_sorted_order(search, blank, place):
    names = ["in/B.PNG", "in/a/deep/z.Jpeg", "in/a/y.png", "in/b.png", "in/bare", "in/download.tmp"]
    for name in ["last.png", *reversed(names)]:
        place(name, blank)
    assert files(search("last.png", "in/", "last.png")) == ["last.png", *names, "last.png"]


def test_clutter_is_skipped_unless_it_is_named(search, blank, place):
    clutter = ["._a.png", ".hidden.png", ".cache/a.png", "@eaDir/a.png/thumb.jpg", "Thumbs.db", "clip.THM"]
    for name in ["a.png", *clutter]:
        place(f"in/{name}", blank)
    for name in ["desktop.ini", "a.png.xmp", "clip.mp4", "notes", "README.md"]:
        place(f"in/{name}", b"P1 is not a picture")
    place("in/empty", b"")
    os.mkfifo("in/pipe.jpg")
    Path("in/device.jpg").symlink_to(os.devnull)
    assert files(search("in")) == ["in/a.png"]
    assert files(search("in/._a.png", "in/.cache")) == ["in/._a.png", "in/.cache/a.png"]
    assert "not a JPEG" in search("in/README.md", place("text.md", b"text"), status=2)[1]["error"]


def test_links_are_followed_but_not_in_circles(search, blank, place):
    for name in ["in/a/1.png", "in/b/2.png", "elsewhere/3.png", "unrelated.png"]:
        place(name, blank)
    links = {"a/to-b": "../b", "b/to-a": "../a", "here": ".", "up": "..", "knot": "knot"}
    links |= {"far": "../elsewhere", "far-again": "../elsewhere", "link.png": "a/1.png"}
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    Path("elsewhere/back").symlink_to("../in")
    assert files(search("in")) == ["in/a/1.png", "in/b/2.png", "in/far/3.png", "in/link.png"]


def test_bad_files_are_reported_in_order_and_the_rest_is_done(mien, portrait, place):
    place("in/1-empty.jpg", b"")
    place("in/2-good.jpg", portrait)
    Path("in/3-dangling.jpg").symlink_to("gone.jpg")
    place("in/4-cut.jpg", portrait.read_bytes()[:4000])
    place("in/5-text.png", b"not a picture")
    place("in/6-good.jpg", portrait)
    Path("in/7-knot.jpg").symlink_to("7-knot.jpg")
    result = mien("detect", "in", "missing.jpg", "--json", "--quiet", status=1)

    assert files(result.lines) == [*sorted(map(str, Path("in").iterdir())), "missing.jpg"]
    failed = [line for line in result.lines if "good" not in line["file"]]
    assert all(list(line) == ["file", "error"] for line in failed)
    assert failed[0]["error"] == "the file is empty"
    assert result.stderr.splitlines() == [f"mien: {line['file']}: {line['error']}" for line in failed]
    assert [len(line["faces"]) for line in result.lines if line not in failed] == [1, 1]


def test_nothing_done_is_status_2(search):
    Path("empty").mkdir()
    assert search("empty", status=2) == [{"file": "empty", "error": "the folder holds no pictures"}]
    assert files(search("gone.jpg", "", status=2)) == ["gone.jpg", ""]


def test_an_unreadable_folder_is_reported(search, blank, place):
    place("in/open/a.png", blank)
    Path("in/locked").mkdir(mode=0)
    # Root reads everything, unless it gives up the right to.
    launcher = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if subprocess.run([*launcher, "test", "!", "-r", "in/locked"], check=False).returncode != 0:
        pytest.skip("no folder is unreadable for this user")
    locked, readable = search("in", status=1, launcher=launcher)
    assert locked["file"] == "in/locked"
    assert "the folder cannot be read" in locked["error"]
    assert "faces" in readable


def test_odd_names_are_opened_and_come_back_from_json(search, blank, place):
    names = [
        "--json",
        "-dash.png",
        "[a,b]",
        "two words.png",
        "café.png",
        "사진 🙂.png",
        'a"b\\c.png',
        "a\nb\x1b.png",
    ]
    not_utf8 = [b"caf\xe9.png", b"\xc0\xaf.png", b"\xed\xa0\x80.png", b"\xf4\x90\x80\x80.png", b"cut\xe2\x82"]
    names += map(os.fsdecode, not_utf8)
    for name in names:
        place(name, blank)
    assert files(search("--", *names)) == names
    assert files(search(".")) == sorted((f"./{name}" for name in names), key=os.fsencode)
