"""`mien track` on several videos at once."""

import csv
import io
import signal

import pytest

from videos import HEADER, ffmpeg

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")


@pytest.fixture
def names(clip):
    ffmpeg("-i", clip, "-vf", "hflip", "-frames:v", 20, "b.mp4")
    ffmpeg("-i", clip, "-frames:v", 10, "c.mkv")
    return ["clip.y4m", "b.mp4", "c.mkv"]


@pytest.mark.parametrize("interval", [1, 10])
def test_each_has_the_lines_that_it_has_alone(mien, names, gallery, interval):
    options = ["--gallery", gallery, "--detect-interval", interval, "--json"]
    lines = mien("track", *names, *options).lines
    assert len(lines) == 60
    for name in names:
        alone = mien("track", name, *options).lines
        assert [line for line in lines if line["file"] == name] == [{"file": name} | line for line in alone]


def test_tables_and_csv_begin_with_the_file(mien, names):
    result = mien("track", *names)
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["file", "track"],
        *([name, "1"] for name in names),
    ]
    assert "b.mp4: 20 frames" in result.stderr
    header, *rows = csv.reader(io.StringIO(mien("track", *names, "--csv").stdout))
    assert header[:3] == ["file", "frame", "time"]
    alone = list(csv.reader(io.StringIO(mien("track", "c.mkv", "--csv").stdout)))
    assert [header[1:], *(row[1:] for row in rows if row[0] == "c.mkv")] == alone


def test_one_that_fails_does_not_stop_the_others(mien, clip, place):
    place("short.y4m", clip.read_bytes()[:-100])
    result = mien(
        "track", "gone.mp4", "short.y4m", "-", "--json", "--summary", stdin=clip.read_bytes(), status=1
    )
    assert [(line["file"], line.get("error")) for line in result.lines] == [
        ("gone.mp4", "there is no such file"),
        ("short.y4m", "the video is cut off at frame 29"),
        ("-", None),
    ]
    assert "gone.mp4: there is no such file" in result.stderr
    assert mien("track", "gone.mp4", "short.y4m", status=2).stdout == ""


def test_a_signal_ends_them_all(mien, clip, place):
    place("long.y4m", HEADER + 40 * clip.read_bytes()[len(HEADER) :])
    with mien.start("track", *["long.y4m"] * 20, "--detect-interval", 1, "--json") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert len(process.stdout.readlines()) < 1200
        assert process.wait(60) == -signal.SIGTERM
