"""Videos as phones, camcorders and recorders really write them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from videos import ffmpeg, frames_of, probe, times_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")


def sound_of(path):
    streams = probe(path, "stream=codec_type,channels")["streams"]
    return [stream["channels"] for stream in streams if stream["codec_type"] == "audio"]


@pytest.mark.parametrize(
    ("name", "output", "channels", "notice"),
    [
        ("iphone-spatial-audio/clip.mov", "out.mp4", [2], "is left out"),
        ("iphone-spatial-audio/clip.mov", "out.webm", [2], "is left out"),
        ("dual-mono-audio/clip.mov", "out.mp4", [1, 1], "encoded anew"),
        ("dual-mono-audio/clip.mov", "out.webm", [1, 1], "encoded anew"),
        ("surround-sound/clip.mts", "out.webm", [6], "encoded anew"),
        ("surround-sound/clip.mts", "out.mkv", [6], ""),
        ("surround-sound/clip.mts", "out.gif", [], "is left out"),
    ],
)
def test_sound_that_a_container_cannot_hold_is_converted_or_left_out(
    mien, cases, name, output, channels, notice
):
    result = mien("blur", cases / name, output)
    assert sound_of(output) == channels
    assert notice in result.stderr
    assert ("sound track" in result.stderr) == bool(notice)


def test_pcm_is_not_copied_into_a_transport_stream(mien, cases):
    assert "encoded anew" in mien("blur", cases / "dual-mono-audio/clip.mov", "out.ts").stderr
    assert len(sound_of("out.ts")) == 2


@pytest.mark.parametrize("name", ["dv-ntsc/clip.avi", "held-last-frame/clip.mp4", "timestamp-jump/clip.ts"])
def test_whole_files_of_rare_kinds_are_read(mien, cases, name):
    frames = len(times_of(cases / name))
    assert len(mien("track", cases / name, "--json").lines) == frames
    mien("blur", cases / name, "out.mp4")
    assert len(times_of("out.mp4")) == frames
    assert probe("out.mp4", "stream=pix_fmt")["streams"][0]["pix_fmt"] == "yuv420p"


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_a_last_frame_is_held_as_long_as_it_was(mien, cases, output):
    mien("blur", cases / "held-last-frame/clip.mp4", output)
    assert float(probe(output, "format=duration")["format"]["duration"]) == pytest.approx(10.96, abs=0.05)


def test_so_it_is_when_covering_has_begun_before_the_end_was_seen(mien, clip):
    hold = r"setts=pts=PTS:dts=DTS:duration=if(eq(N\,59)\,100*DURATION\,DURATION)"
    ffmpeg("-stream_loop", 1, "-i", clip, "-pix_fmt", "yuv420p", "-bf", 0, "plain.mp4")
    ffmpeg("-i", "plain.mp4", "-c", "copy", "-bsf:v", hold, "in.mp4")
    mien("blur", "in.mp4", "out.mp4")
    assert float(probe("out.mp4", "format=duration")["format"]["duration"]) == pytest.approx(6.36, abs=0.05)
    assert len(times_of("out.mp4")) == 60


@pytest.mark.parametrize("kind", ["mp4", "mkv", "avi"])
def test_a_file_cut_off_between_two_frames_is_still_refused(mien, clip, place, kind):
    options = ["-movflags", "faststart"] if kind == "mp4" else []
    ffmpeg("-stream_loop", 4, "-i", clip, "-g", 1, *options, f"whole.{kind}")
    end = int(probe(f"whole.{kind}", "packet=pos")["packets"][60]["pos"])
    short = place(f"short.{kind}", Path(f"whole.{kind}").read_bytes()[: end - (8 if kind == "avi" else 0)])
    assert "cut off" in mien("track", short, status=2).stderr


def test_interlaced_video_stays_flagged_or_is_deinterlaced(mien, cases):
    def combing(path):
        rows = np.array(frames_of(path), float)
        return np.abs(np.diff(rows, axis=1)).mean() / np.abs(rows[:, 2:] - rows[:, :-2]).mean()

    source = cases / "interlaced/clip.mts"
    for output in ("out.mp4", "out.y4m", "out.webm"):
        mien("track", source, "--output", output)
        assert len(times_of(output)) == len(times_of(source))
    for output in ("out.mp4", "out.y4m"):
        frame = probe(output, "frame=interlaced_frame,top_field_first")["frames"][0]
        assert (frame["interlaced_frame"], frame["top_field_first"]) == (1, 1)
    assert combing("out.webm") < 0.9 * combing(source)


def test_pixels_that_are_not_square_are_seen_as_displayed(mien, cases):
    mien("enroll", "a.db", cases / "anamorphic/people")
    clip = cases / "anamorphic/clip.mp4"
    faces = [
        face for line in mien("track", clip, "--gallery", "a.db", "--json").lines for face in line["faces"]
    ]
    assert len({face["name"] for face in faces} - {None}) >= 8
    assert np.median([face["box"][0] + face["box"][2] / 2 for face in faces]) == pytest.approx(64, abs=4)
    mien("blur", clip, "out.mp4", "--style", "fill")
    assert probe("out.mp4", "stream=sample_aspect_ratio")["streams"][0]["sample_aspect_ratio"] == "2:1"
    assert max(frame[100:160, 50:78].max() for frame in frames_of("out.mp4")) < 30


def test_frames_keep_their_aspect_when_the_shape_changes(mien, cases):
    clip = cases / "shape-change/clip.ts"
    lines = mien("track", clip, "--json", "--detect-interval", 1).lines
    x, y, width, height = np.int32(lines[-1]["faces"][0]["box"])
    assert len(lines) == 20
    assert 0.6 < width / height < 1
    mien("blur", clip, "out.mp4", "--style", "fill")
    for frame in frames_of("out.mp4")[10:]:
        assert frame[y : y + height, x : x + width].max() < 30
        assert frame[:, :100].max() < 30 < frame[:, 115:205].max()  # Black bars beside the upright picture.


def test_so_do_those_of_a_video_of_odd_size(mien, portrait):
    for name, size in (("a.webm", "641:361"), ("b.webm", "360:640")):
        ffmpeg(
            "-loop",
            1,
            "-i",
            portrait,
            "-frames:v",
            4,
            "-vf",
            f"pad=700:700,format=rgb24,crop={size}:0:0",
            "-pix_fmt",
            "yuv420p",
            "-c:v",
            "libvpx",
            name,
        )
    Path("list.txt").write_text("file a.webm\nfile b.webm\n")
    ffmpeg("-f", "concat", "-i", "list.txt", "-c", "copy", "both.webm")
    *_, width, height = mien("track", "both.webm", "--json", "--detect-interval", 1).lines[-1]["faces"][0][
        "box"
    ]
    assert 0.6 < width / height < 1


@pytest.mark.parametrize("output", ["out.mp4", "out.webm"])
def test_colours_and_their_tags_are_kept(mien, cases, output):
    tags = "stream=pix_fmt,color_space,color_primaries,color_transfer,color_range"
    for name in ("hlg.mp4", "green.mp4"):
        source = cases / "newer-ffmpeg" / name
        mien("blur", source, output)
        before, after = (probe(path, tags)["streams"][0] for path in (source, output))
        assert before.items() <= after.items()
    assert frames_of(output)[0][48, 64] == pytest.approx([29, 188, 59], abs=3)


@pytest.mark.usefixtures("shared")
def test_pictures_keep_their_colours_as_frames(mien, place):
    for number in range(3):
        Image.new("RGB", (128, 96), (29, 188, 59)).save(place(f"frames/{number}.png", b""))
    ffmpeg("-i", "frames/%d.png", "-c:v", "png", "rgb.mov")
    for source in ("frames", "rgb.mov"):
        mien("blur", source, "out.mp4")
        assert frames_of("out.mp4")[0][48, 64] == pytest.approx([29, 188, 59], abs=3)


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(
    "codec",
    [["png"], ["ffv1", "-pix_fmt", "yuva420p"], ["libvpx-vp9", "-pix_fmt", "yuva420p", "-lossless", 1]],
)
def test_what_is_transparent_stays_hidden(mien, codec):
    pixels = np.random.default_rng(0).integers(0, 256, (96, 128, 4), np.uint8)
    pixels[..., 3] = 0
    pixels[:, 64:] = (29, 188, 59, 255)
    Image.fromarray(pixels).save("frame.png")
    ffmpeg("-loop", 1, "-i", "frame.png", "-frames:v", 3, "-c:v", *codec, "alpha.mkv")
    mien("blur", "alpha.mkv", "out.mp4")
    frame = frames_of("out.mp4")[0]
    assert frame[:, :48].max() < 8
    assert frame[48, 96] == pytest.approx([29, 188, 59], abs=4)
