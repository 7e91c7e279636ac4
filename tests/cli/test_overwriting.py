"""No command destroys a file that it did not make."""

from pathlib import Path

import pillow_heif
import pytest
from PIL import Image

from videos import ffmpeg

TRAIN = ["train", "eigenfaces", "album", "--output"]


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*TRAIN, "other.db"], "gallery"),
        ([*TRAIN, "a.safetensors", "--picture", "album/Roy_Moore/0.jpg"], "is an input"),
        ([*TRAIN, "photo.jpg"], "this is a picture"),
        ([*TRAIN, "a.safetensors", "--picture", "other.db"], "gallery"),
        (["train", "attribute", "album", "--output", "other.db", "--force"], "gallery"),
        (["faces", "a.db", "--html", "other.db"], "gallery"),
        (["faces", "a.db", "--html", "clip.y4m"], "this is a video"),
        (["track", "clip.y4m", "--mot", "a.db-journal"], "SQLite"),
        (["track", "clip.y4m", "--mot", "other.db"], "gallery"),
        (["track", "clip.y4m", "--mot", "detector.bin", "--detector", "detector.bin"], "is an input"),
        (["track", "clip.y4m", "--mot", "model.onnx"], "this is a model"),
        (["track", "clip.y4m", "--mot", "out.mp4", "--output", "./out.mp4"], "two results"),
        (["blur", "photo.jpg", "hard-link.jpg", "--force"], "is an input"),
    ],
)
def test_refusals(mien, shared, album, clip, gallery, portrait, place, arguments, cause):
    for name in ("a.db", "other.db"):
        place(name, gallery)
    for name in ("detector.bin", "model.onnx"):
        place(name, shared / "models/yunet_n_dynamic.onnx")
    Path("hard-link.jpg").hardlink_to(place("photo.jpg", portrait))
    before = everything()
    assert cause in mien(*arguments, status=2).stderr
    assert everything() == before


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tiff", "heic"])
@pytest.mark.parametrize("tag", ["model", "date"])
def test_a_camera_s_photo_is_replaced_only_by_force(mien, portrait, kind, tag):
    exif = Image.Exif()
    if tag == "model":
        exif[0x0110] = "Box camera"
    else:
        exif.get_ifd(0x8769)[0x9003] = "2020:01:02 03:04:05"
    image = Image.open(portrait)
    (pillow_heif.from_pillow(image) if kind == "heic" else image).save(f"b.{kind}", exif=exif.tobytes())
    Path(f"b.{kind}").rename("b.jpg")  # It is known by its content.
    before = everything()
    assert "--force" in mien("blur", portrait, "b.jpg", status=2).stderr
    assert everything() == before
    mien("blur", portrait, "b.jpg", "--force")
    mien("blur", portrait, "b.jpg", "--style", "fill")  # It is now mien's own.
    assert Image.open("b.jpg").getpixel((125, 125)) == (0, 0, 0)


@pytest.mark.parametrize("command", [["blur", "in", "out"], ["detect", "in", "--draw", "out"]])
def test_so_is_one_in_an_output_folder(mien, cases, portrait, place, command):
    place("in/a.jpg", portrait)
    original = place("out/a.jpg", cases / "raw-only/photos/a.DNG").read_bytes()
    assert "--force" in mien(*command, status=2).stderr
    assert Path("out/a.jpg").read_bytes() == original
    mien(*command, "--force")
    mien(*command)
    assert Image.open("out/a.jpg").size == (250, 250)


@pytest.mark.usefixtures("_needs_ffmpeg")
@pytest.mark.parametrize("name", ["b.mp4", "b.mkv"])
def test_so_is_a_camera_s_video(mien, clip, name):
    ffmpeg("-i", clip, "-metadata", "creation_time=2020-01-02T03:04:05Z", name)
    Path("a" + name).write_bytes(Path(name).read_bytes())
    before = everything()
    assert "--force" in mien("blur", "a" + name, name, status=2).stderr
    assert "--force" in mien("track", clip, "--output", name, status=2).stderr
    assert everything() == before
    mien("blur", "a" + name, name, "--force")
    mien("blur", "a" + name, name)
    assert everything() != before


def test_what_replaces_a_private_file_is_private(mien, portrait, place):
    place("out.jpg", portrait).chmod(0o600)
    mien("blur", portrait, "out.jpg")
    assert Path("out.jpg").stat().st_mode & 0o777 == 0o600


def test_mot_text_can_go_to_a_redirected_standard_output(mien, clip):
    with Path("out.txt").open("ab") as file:
        mien("track", clip, "--mot", "/dev/fd/1", "--summary", "--json", stdout=file)
    assert Path("out.txt").read_text().count(",-1,-1,-1\n") == 30
