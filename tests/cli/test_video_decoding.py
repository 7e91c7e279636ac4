"""Video on a GPU: NVDEC must give what ffmpeg's decoding gives, and NVENC works or says why not."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from videos import ffmpeg, files_here, probe, times_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")

HANDED_OVER = "not the GPU"
X265 = ["-c:v", "libx265", "-x265-params", "log-level=none"]
UNEVEN = [
    "-vf",
    "settb=1/90000,setpts=(N+N*N/17)/25/TB",
    "-fps_mode",
    "passthrough",
    "-enc_time_base",
    "1/90000",
]


@pytest.fixture(scope="module")
def _needs_nvdec(mien):
    gpu = next(line for line in mien("devices", "--json").lines if line["name"].startswith("cuda"))
    if not gpu["available"] or "video is decoded on the CPU" in gpu["description"]:
        (pytest.fail if os.environ.get("MIEN_TEST_NEEDS_GPU") else pytest.skip)(gpu["description"])


@pytest.fixture
def wrap_ffmpeg(place):
    """The environment in which these shell lines run before ffmpeg does."""

    def wrap_ffmpeg(lines):
        place("bin/ffmpeg", f'#!/bin/bash\n{lines}\nexec {shutil.which("ffmpeg")} "$@"\n'.encode()).chmod(
            0o755
        )
        return {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}

    return wrap_ffmpeg


@pytest.fixture
def run_both_ways(mien, wrap_ffmpeg, _needs_nvdec):
    """Checks that a command gives the same when ffmpeg will not demux for NVDEC, and returns its result."""

    def run_both_ways(*arguments, output="out.y4m"):
        outcomes = []
        for env in ({}, wrap_ffmpeg("[[ $* == *mp4toannexb* ]] && exit 1")):
            result = mien(*arguments, output, "--device", "cuda", "--json", env=env, status=None)
            outcomes.append((result, Path(output).read_bytes() if result.status == 0 else None))
        (ours, our_file), (theirs, their_file) = outcomes
        assert (ours.status, our_file == their_file) == (theirs.status, True)
        assert ours.status != 0 or (ours.stdout == theirs.stdout and HANDED_OVER in theirs.stderr)
        return ours

    return run_both_ways


@pytest.fixture
def encode(clip):
    """The clip, with some colour."""

    def encode(name, *options):
        ffmpeg("-i", clip, "-vf", "format=yuv420p,geq=lum(X\\,Y):100+X/4:150-Y/4", "colour.y4m")
        ffmpeg("-i", "colour.y4m", *options, name)
        return name

    return encode


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open-groups.mp4", ["-x264-params", "open-gop=1:keyint=8"]),
        ("full-range.mov", ["-pix_fmt", "yuvj420p", "-colorspace", "bt709", "-vf", "crop=318:250"]),
        ("uneven.mp4", UNEVEN),
        ("anamorphic.ts", ["-c:v", "libx264", "-vf", "scale=240:256"]),
        ("hevc.ts", [*X265, "-g", 8]),
        ("deep.mkv", [*X265, "-pix_fmt", "yuv420p10le", "-colorspace", "bt2020nc"]),
    ],
)
def test_nvdec_gives_the_tracks_and_frames_of_ffmpeg(run_both_ways, encode, gallery, name, options):
    result = run_both_ways("track", encode(name, *options), "--gallery", gallery, "--output")
    assert HANDED_OVER not in result.stderr
    assert (len(result.lines), result.lines[-1]["faces"][0]["name"]) == (30, "Roy_Moore")


def test_nvdec_follows_an_edit_list_and_a_rotation(run_both_ways, encode):
    encode("sideways.mp4", "-vf", "transpose=1")
    ffmpeg("-ss", 0.2, "-i", "sideways.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "in.mp4")
    if "side_data_list" not in probe("in.mp4", "stream_side_data")["streams"][0]:
        ffmpeg("-display_rotation", 90, "-ss", 0.2, "-i", "sideways.mp4", "-c", "copy", "in.mp4")
    result = run_both_ways("track", "in.mp4", "--detect-interval", 1, "--mot", output="tracks.txt")
    assert (HANDED_OVER in result.stderr, len(result.lines), bool(result.lines[-1]["faces"])) == (
        False,
        25,
        True,
    )
    assert HANDED_OVER not in run_both_ways("blur", "in.mp4").stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("interlaced/clip.mts", "interlaced"),
        ("shape-change/clip.ts", "a packet is damaged"),
        ("dv-ntsc/clip.avi", "dvvideo"),
        ("timestamp-jump/clip.ts", ""),
        ("held-last-frame/clip.mp4", ""),
    ],
)
def test_rare_files_give_the_same_whoever_decodes_them(run_both_ways, cases, name, cause):
    result = run_both_ways("track", cases / name, "--output")
    assert (result.status, cause in result.stderr) == (0, True)


def test_ffmpeg_takes_over_where_the_size_changes(run_both_ways, encode):
    encode("a.ts", "-c:v", "libx264")
    encode("b.ts", "-c:v", "libx264", "-vf", "scale=160:256")
    Path("list.txt").write_text("file a.ts\nfile b.ts\n")
    ffmpeg("-f", "concat", "-i", "list.txt", "-c", "copy", "both.ts")
    result = run_both_ways("track", "both.ts", "--output")
    assert (len(result.lines), "size or format changes" in result.stderr) == (60, True)


def test_h264_of_10_bits_gives_the_same_on_any_gpu(run_both_ways, encode):
    assert run_both_ways("track", encode("deep.mp4", "-pix_fmt", "yuv420p10le"), "--output").status == 0


@pytest.mark.usefixtures("_needs_nvdec")
def test_a_last_frame_is_still_held(mien, cases):
    mien("blur", cases / "held-last-frame/clip.mp4", "out.mp4", "--device", "cuda")
    assert float(probe("out.mp4", "format=duration")["format"]["duration"]) == pytest.approx(10.96, abs=0.05)


@pytest.mark.parametrize("fault", ["cut off", "overwritten"])
def test_a_damaged_file_is_still_refused(run_both_ways, encode, place, fault):
    whole = bytearray(Path(encode("whole.mp4", "-g", 10, "-movflags", "faststart")).read_bytes())
    key = [
        packet for packet in probe("whole.mp4", "packet=pos,size,flags")["packets"] if "K" in packet["flags"]
    ][1]
    middle = int(key["pos"]) + int(key["size"]) // 3
    whole[middle : middle + 400] = np.random.default_rng(0).bytes(400)
    result = run_both_ways(
        "track",
        place("bad.mp4", bytes(whole[: middle if fault == "cut off" else None])),
        "--mot",
        output="tracks.txt",
    )
    assert (result.status, "cut off or damaged" in result.stderr) == (2, True)


@pytest.mark.usefixtures("_needs_nvdec")
def test_several_videos_give_what_each_gives_alone(mien, encode, clip):
    options = ["--detect-interval", 1, "--device", "cuda", "--json"]
    names = [encode("a.mp4"), encode("b.mkv", *X265), str(clip)]
    lines = mien("track", *names, *options).lines
    for name in names:
        own = [
            {key: line[key] for key in ("frame", "time", "faces")} for line in lines if line["file"] == name
        ]
        assert own == mien("track", name, *options).lines


@pytest.mark.parametrize("command", [["blur"], ["track", "--output"]])
def test_nvenc_works_or_says_why_not(mien, clip, command):
    result = mien(command[0], clip, *command[1:], "out.mp4", "--nvenc", status=None)
    if result.status == 0:
        assert len(times_of("out.mp4")) == 30
    else:
        assert ("out.mp4: NVENC cannot be used" in result.stderr, result.status) == (True, 2)
        assert files_here() == ["clip.y4m"]


@pytest.mark.parametrize(("pixels", "encoder"), [("yuv420p", "h264_nvenc"), ("yuv420p10le", "hevc_nvenc")])
def test_nvenc_is_asked_of_ffmpeg(mien, encode, wrap_ffmpeg, pixels, encoder):
    """A software encoder stands in for it."""
    swap = 'set -- "${@/h264_nvenc/libx264}"; set -- "${@/hevc_nvenc/libx265}"; set -- "${@/#p4/ultrafast}"'
    env = wrap_ffmpeg(f'echo "$*" >> calls.txt; {swap}')
    mien("blur", encode("in.mkv", "-c:v", "ffv1", "-pix_fmt", pixels), "out.mp4", "--nvenc", env=env)
    assert f"-c:v {encoder} " in Path("calls.txt").read_text()
    assert probe("out.mp4", "stream=pix_fmt")["streams"][0]["pix_fmt"] == pixels
    assert times_of("out.mp4") == pytest.approx(times_of("in.mkv"))
