"""`mien track` and `mien blur`: what goes in, what comes out, and what goes wrong."""

import contextlib
import csv
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from videos import HEADER, ffmpeg, files_here, probe, times_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")


def test_every_output_tells_the_same_story(mien, clip, gallery):
    lines = mien("track", clip, "--gallery", gallery, "--json", "--mot", "tracks.txt").lines
    assert [(line["frame"], line["time"]) for line in lines] == [(index, index / 25) for index in range(30)]
    faces = [face for line in lines for face in line["faces"]]
    assert [face["track"] for face in faces] == [1] * 30
    assert [face["name"] for face in faces] == [None] * 3 + ["Roy_Moore"] * 27
    middles = [face["box"][0] + face["box"][2] / 2 for face in faces]
    assert middles == pytest.approx(middles[0] + 2 * np.arange(30), abs=5)

    mot = np.loadtxt("tracks.txt", delimiter=",")
    assert mot[:, :2].tolist() == [[index + 1, 1] for index in range(30)]
    assert mot[:, 2:6] == pytest.approx(np.add([face["box"] for face in faces], [1, 1, 0, 0]), abs=0.011)
    rows = list(csv.DictReader(io.StringIO(mien("track", clip, "--gallery", gallery, "--csv").stdout)))
    assert [float(row["box_x"]) for row in rows] == [face["box"][0] for face in faces]
    assert mien("track", clip, "--gallery", gallery).stdout.splitlines()[1].split() == [
        "1",
        "Roy_Moore",
        "0",
        "29",
        "0",
        "1.16",
    ]
    assert mien("track", clip, "--gallery", gallery, "--only", "John_Snow", "--summary", "--json").lines == []


def test_a_seed_repeats_a_run_from_any_source(mien, clip, frames):
    def run(source, *options, **more):
        return mien("track", source, "--json", *options, **more).stdout

    ffmpeg("-i", clip, "-c:v", "ffv1", "-pix_fmt", "yuv420p", "clip.mkv")
    assert (
        run(clip)
        == run("-", "--threads", 1, stdin=clip.read_bytes(), env={"PATH": ""})
        != run(clip, "--seed", 1)
    )
    assert run("clip.mkv") == run("-", stdin=Path("clip.mkv").read_bytes())
    Path("frames").mkdir()
    for index, frame in enumerate(frames):
        frame.save(f"frames/{index}.png")
    places = [json.loads(line)["faces"][0]["box"][0] for line in run("frames").splitlines()]
    assert places == pytest.approx(places[0] + 2 * np.arange(30), abs=6)


def test_frames_that_are_searched_ahead_give_what_one_at_a_time_gives(mien, clip, gallery, place):
    """One thread searches no frame ahead. The clip is long enough for covering to overlap the search."""
    long = place("long.y4m", HEADER + 3 * clip.read_bytes()[len(HEADER) :])

    def outcome(threads):
        options = ["--gallery", gallery, "--json", "--threads", threads]
        tracks = mien("track", long, "--detect-interval", 1, "--start-frame", 3, *options)
        moments = mien("blur", long, "out.y4m", "--except", "Roy_Moore", *options)
        assert len(tracks.lines) == 87
        assert "clear" in {line["doubt"] for line in moments.lines}
        return tracks.stdout, moments.stdout, Path("out.y4m").read_bytes()

    assert outcome(1) == outcome(0)


def test_a_start_box_keeps_its_framing_and_cascades_need_no_network(mien, clip):
    options = ["--start-frame", 5, "--start-box", "60,40,150,180", "--json", "--detector", "haar"]
    lines = mien("track", clip, *options, env={"MIEN_MODELS": "nowhere"}).lines
    assert (lines[0]["frame"], lines[0]["faces"][0]["box"]) == (5, [60, 40, 150, 180])
    last = lines[-1]["faces"][0]
    assert last["box"] == pytest.approx([108, 40, 150, 180], abs=12)


@pytest.mark.parametrize("command", ["track", "blur"])
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
def test_the_output_plays_like_the_input(mien, clip, command, pixels):
    uneven = [
        "-vf",
        "transpose=1,settb=1/90000,setpts=(N+N*N/17)/25/TB",
        "-fps_mode",
        "passthrough",
        "-enc_time_base:v",
        "1/90000",
    ]
    ffmpeg(
        "-i",
        clip,
        "-f",
        "lavfi",
        "-i",
        "sine=d=3",
        *uneven,
        "-pix_fmt",
        pixels,
        "-colorspace",
        "bt709",
        "plain.mp4",
    )
    tags = ["-metadata:s:v", "rotate=90", "-metadata", "comment=Roy Moore"]
    ffmpeg("-i", "plain.mp4", "-c", "copy", *tags, "in.mp4")
    if not any("side_data_list" in stream for stream in probe("in.mp4", "stream_side_data")["streams"]):
        ffmpeg("-display_rotation", 90, "-i", "plain.mp4", "-c", "copy", *tags[2:], "in.mp4")
    mien(command, "in.mp4", *(["--output"] if command == "track" else []), "out.mp4")

    assert times_of("out.mp4") == pytest.approx(times_of("in.mp4"), abs=1e-3)
    before, after = (
        probe(name, "format=duration:stream=pix_fmt,color_space") for name in ("in.mp4", "out.mp4")
    )
    assert float(after["format"]["duration"]) == pytest.approx(float(before["format"]["duration"]), abs=0.05)
    assert (after["streams"][0]["pix_fmt"], after["streams"][0]["color_space"]) == (pixels, "bt709")
    assert ffmpeg("-i", "out.mp4", "-vn", "-f", "md5", "-") == ffmpeg("-i", "in.mp4", "-vn", "-f", "md5", "-")
    assert b"Roy Moore" not in Path("out.mp4").read_bytes()
    original, result = (
        np.array(
            Image.open(
                io.BytesIO(
                    ffmpeg(
                        "-i", name, "-frames:v", 1, "-pix_fmt", "gray", "-f", "image2pipe", "-c:v", "png", "-"
                    )
                )
            ),
            int,
        )
        for name in ("in.mp4", "out.mp4")
    )
    assert result.shape == (256, 320)
    assert np.abs(result - original)[:, :24].mean() < 2 < np.abs(result - original)[50:200, 70:180].mean()


@pytest.mark.parametrize("name", ["out.webm", "out.avi", "out.mkv"])
def test_other_containers_and_odd_sizes(mien, clip, name):
    ffmpeg(
        "-i",
        clip,
        "-f",
        "lavfi",
        "-i",
        "sine=d=1",
        "-vf",
        "crop=255:201",
        "-c:v",
        "ffv1",
        "-c:a",
        "aac",
        "in.mkv",
    )
    mien("blur", "in.mkv", name)
    video, sound = probe(name, "stream=width,codec_type")["streams"]
    assert (video["width"], sound["codec_type"], len(probe(name, "packet=stream_index")["packets"]) > 30) == (
        255,
        "audio",
        True,
    )


def test_blur_changes_nothing_but_the_face(mien, clip, frames):
    mien("blur", "-", "out.y4m", stdin=clip.read_bytes())
    first = np.frombuffer(Path("out.y4m").read_bytes().split(b"FRAME\n")[1], np.uint8)[: 320 * 256].reshape(
        256, 320
    )
    rows, columns = np.nonzero(first != frames[0])
    assert 20 < rows.min() < 60 < 190 < rows.max() < 235
    assert 30 < columns.min() < 75 < 175 < columns.max() < 220
    assert files_here() == ["clip.y4m", "out.y4m"]


def test_photos_lose_their_faces_and_their_metadata(mien, gallery, photos, stranger, place):
    exif = Image.Exif()
    exif[0x010E] = "Ann Veneman"
    Image.open(stranger).save(place("in/a/tagged.jpg", b""), exif=exif)
    place("in/roy.jpg", photos["Roy_Moore"][0])
    place("in/bad.jpg", b"")
    result = mien("blur", "in", "out", "--gallery", gallery, "--except", "Roy_Moore", "--json", status=1)
    assert [bool(line.get("faces")) for line in result.lines] == [True, False, False]
    assert b"Veneman" not in Path("out/a/tagged.jpg").read_bytes()
    assert mien("compare", "in/roy.jpg", "out/roy.jpg", "--json").lines[0]["similarity"] > 0.95
    mien("blur", "in/roy.jpg", "one.png", "--style", "fill")
    assert Image.open("one.png").crop((90, 80, 160, 180)).getbbox() is None


@pytest.mark.parametrize("command", ["track", "blur"])
@pytest.mark.parametrize("kind", ["y4m", "mp4", "mkv"])
def test_a_cut_off_video_leaves_no_output(mien, clip, place, command, kind):
    ffmpeg("-i", clip, "-g", 1, *(["-movflags", "faststart"] if kind == "mp4" else []), f"whole.{kind}")
    whole = Path(f"whole.{kind}").read_bytes()
    short = place(f"short.{kind}", whole[: len(whole) * 2 // 3])
    before = files_here()
    result = mien(
        command,
        short,
        *(["--mot", "tracks.txt", "--output"] if command == "track" else []),
        "out.mp4",
        status=2,
    )
    assert f"short.{kind}: the video is cut off" in result.stderr
    assert files_here() == before


@pytest.mark.parametrize("name", ["out.y4m", "out.mp4"])
def test_a_full_disk_keeps_the_old_output(mien, clip, place, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    old = place(name, b"old")
    assert "cannot be written" in mien("blur", clip, name, status=2, preexec_fn=limit_files).stderr
    assert (old.read_bytes(), len(files_here())) == (b"old", 2)


def test_a_dying_or_missing_ffmpeg_is_named(mien, clip, place):
    ffmpeg("-i", clip, "clip.mp4")
    assert "apt-get install ffmpeg" in mien("track", "clip.mp4", status=2, env={"PATH": ""}).stderr
    dying = f'#!/bin/sh\n{shutil.which("ffmpeg")} "$@" | head -c 500000\nkill -9 $$\n'
    place("bin/ffmpeg", dying.encode()).chmod(0o755)
    path = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    assert "signal 9" in mien("track", "clip.mp4", "--output", "out.y4m", status=2, env=path).stderr
    assert "signal 9" in mien("blur", clip, "out.mp4", status=2, env=path).stderr
    assert files_here() == ["bin", "clip.mp4", "clip.y4m"]


def test_the_window_gets_the_labelled_frames(mien, clip, place):
    place("bin/ffplay", b"#!/bin/sh\ncat > shown.mkv\n").chmod(0o755)
    mien("track", clip, "--window", env={"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"})
    assert times_of("shown.mkv") == pytest.approx(np.arange(30) / 25)


def test_a_live_source_drops_and_counts_what_is_too_fast(mien, clip):
    frames = clip.read_bytes()[len(HEADER) :]
    result = mien("track", "-", "--live", "--detect-interval", 1, "--json", stdin=HEADER + 10 * frames)
    assert result.lines[-1]["frame"] == 299
    assert f"{300 - len(result.lines)} more were dropped" in result.stderr


def open_files(process):
    """Each file that the process holds open, with its status."""
    files = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append((link.readlink(), link.stat()))
    return files


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(
    "arguments",
    [
        ["blur", "long.y4m", "out.mp4"],
        ["track", "long.y4m", "--output", "out.y4m", "--mot", "out.txt", "--detect-interval", 1],
    ],
)
def test_an_interruption_leaves_nothing_behind(mien, clip, place, arguments, sent):
    place("long.y4m", HEADER + 40 * clip.read_bytes()[len(HEADER) :])
    with mien.start(*arguments) as process:
        while sum(path.parent == Path.cwd() for path, _ in open_files(process)) < 3:
            time.sleep(0.01)
        process.send_signal(sent)
        assert process.wait(60) == -sent
    assert files_here() == ["clip.y4m", "long.y4m"]


def test_piped_video_is_kept_in_a_private_file_with_no_name(mien, clip):
    with mien.start("blur", "-", "out.mp4", stdin=subprocess.PIPE) as process:
        process.stdin.write(clip.read_bytes())
        process.stdin.flush()
        (spool,) = (
            status for path, status in open_files(process) if path.parent == Path.cwd() and status.st_size
        )
        assert (spool.st_nlink, spool.st_mode & 0o777, files_here()) == (0, 0o600, ["clip.y4m"])
        process.kill()
    ffmpeg("-i", clip, "-f", "lavfi", "-i", "sine=d=1", "sound.mp4")
    mien("blur", "-", "out.mp4", stdin=Path("sound.mp4").read_bytes())
    assert len(probe("out.mp4", "stream=index")["streams"]) == 2
    assert files_here() == ["clip.y4m", "out.mp4", "sound.mp4"]


@pytest.mark.parametrize("command", ["track", "blur"])
def test_memory_does_not_grow_with_length(mien, clip, place, command):
    def peak(repeats):
        video = place("long.y4m", HEADER + repeats * clip.read_bytes()[len(HEADER) :])
        process = mien.start(
            command,
            video,
            *(["--output"] if command == "track" else []),
            "out.y4m",
            "-q",
            launcher=["time", "-f", "%M"],
        )
        return int(process.communicate()[1].split()[-1])

    assert peak(60) < 1.1 * peak(6)  # Six repeats are enough to fill every queue.


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["blur", "clip.y4m", "./clip.y4m"], "would be replaced"),
        (["track", "clip.y4m", "--output", "link.y4m"], "would be replaced"),
        (["track", "clip.y4m", "--mot", "clip.y4m"], "would be replaced"),
        (["blur", "clip.y4m", "out.nothing"], "extension"),
        (["blur", "clip.y4m", "nowhere/out.mp4"], "cannot be written"),
        (["blur", "clip.y4m", "out.mp4", "--except", "Ada"], "a gallery is needed"),
        (["blur", "clip.y4m", "out.mp4", "--gallery", "GALLERY", "--except", "Ada"], "nobody named Ada"),
        (["track", "clip.y4m", "--start-frame", "30"], "the last is 29"),
        (["track", "clip.y4m", "--start-box", "400,0,50,50"], "outside the frame"),
        (["track", "clip.y4m", "--start-box", "1,2,3"], "four numbers"),
        (["track", "clip.y4m", "--particles", "100000"], "4096"),
        (["track", "clip.y4m", "clip.y4m", "--output", "out.mp4"], "for one video"),
        (["track", "-", "-"], "only one of the videos"),
        (["track", "clip.y4m", "--nvenc"], "nothing to encode"),
        (["blur", "clip.y4m", "out.webm", "--nvenc"], "NVENC cannot write this format"),
        (["track", "notes.txt"], "no video"),
        (["track", "huge.y4m"], "limit"),
        (["track", "gone.mp4"], "no such file"),
    ],
)
def test_refusals(mien, clip, gallery, place, arguments, cause):
    Path("link.y4m").symlink_to(clip)
    place("notes.txt", b"\x01 no frames here")
    place("huge.y4m", b"YUV4MPEG2 W99999 H99999\nFRAME\n")
    before = clip.read_bytes(), files_here()
    assert cause in mien(*(gallery if word == "GALLERY" else word for word in arguments), status=2).stderr
    assert (clip.read_bytes(), files_here()) == before


def test_an_animated_gif_is_blurred_as_a_video(mien, frames):
    first, *rest = frames[:5]
    first.save("moving.gif", save_all=True, append_images=rest, duration=40)
    mien("blur", "moving.gif", "out.mkv")
    assert len(times_of("out.mkv")) == 5
