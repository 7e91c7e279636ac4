"""What `mien blur` shows and hides in photos."""

import io
import struct
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin


def pixels(path):
    return np.array(Image.open(path).convert("RGB"), float)


def test_strangers_who_resemble_the_exception_are_covered(mien, cases):
    mien("enroll", "a.db", "--name", "Ada", cases / "except-stranger/ada.jpg")
    arguments = [
        "blur",
        cases / "except-stranger/photos",
        "out",
        "--gallery",
        "a.db",
        "--except",
        "Ada",
        "--json",
    ]
    assert [line["left_clear"] for line in mien(*arguments, "--style", "fill").lines] == [[], [], []]
    assert all(pixels(f"out/{number}.jpg")[90:160, 95:155].max() < 8 for number in range(3))
    lines = mien(*arguments, "--threshold", 0.28).lines
    assert [[face["name"] for face in line["left_clear"]] for line in lines] == [["Ada"]] * 3
    assert "anyone could stay clear" in mien(*arguments, "--threshold", "none", status=2).stderr


def test_every_face_that_stays_clear_is_listed(mien, gallery, photos, stranger):
    roy = photos["Roy_Moore"][2]
    assert "Roy_Moore (0." in mien("blur", roy, "a.jpg", "--gallery", gallery, "--except", "roy_moore").stderr
    assert (
        "a stranger is left clear"
        in mien("blur", stranger, "a.jpg", "--gallery", gallery, "--only", "Roy_Moore").stderr
    )
    assert "left_clear" not in mien("blur", roy, "a.jpg", "--json").lines[0]


def test_a_face_left_clear_is_not_called_no_face(mien, gallery, photos):
    keep_roy = ["--gallery", gallery, "--except", "Roy_Moore"]
    assert mien("blur", photos["Roy_Moore"][0], "a.jpg", *keep_roy).stdout.endswith("  none covered\n")
    Image.new("RGB", (64, 64)).save("blank.png")
    assert mien("blur", "blank.png", "a.jpg", *keep_roy).stdout.endswith("  no face\n")


def test_faces_on_their_side_or_upside_down_are_covered(mien, cases):
    for name in ("blur-sideways", "upside-down-strangers"):
        mien("blur", cases / name / "photos", name, "--style", "fill")
        shown = [path.name for path in Path(name).iterdir() if pixels(path)[95:155, 95:155].max() > 8]
        assert (len(list(Path(name).iterdir())), shown) == (30, [])


def test_videos_in_a_folder_are_reported(mien, portrait, place):
    place("in/a.jpg", portrait)
    place("in/trip/b.MOV", b"frames")
    assert "in/trip/b.MOV: this is a video" in mien("blur", "in", "out", status=1).stderr
    assert [path.name for path in Path("out").iterdir()] == ["a.jpg"]


def save_bmp(image, path):
    """Pillow writes no alpha mask."""
    header = struct.pack("<IiiHHI20x4I52x", 108, *image.size, 1, 32, 3, 0xFF, 0xFF00, 0xFF0000, 0xFF000000)
    body = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes()
    Path(path).write_bytes(b"BM" + struct.pack("<I4xI", 122 + len(body), 122) + header + body)


SAVERS = {
    "a.png": Image.Image.save,
    "grey.png": lambda image, path: image.convert("LA").save(path),
    "a.tiff": Image.Image.save,
    "a.webp": lambda image, path: image.save(path, lossless=True, exact=True),
    "a.avif": lambda image, path: image.save(path, quality=100),
    "a.heic": lambda image, path: pillow_heif.from_pillow(image).save(path, quality=100),
    "a.bmp": save_bmp,
}


@pytest.mark.parametrize("name", SAVERS)
def test_what_is_transparent_stays_hidden(mien, shared, name):
    stored = np.random.default_rng(0).integers(0, 256, (64, 192, 4), np.uint8)
    stored[:, :64, 3] = 0
    stored[:, 64:128], stored[:, 128:] = (55, 55, 55, 128), (55, 55, 55, 255)
    SAVERS[name](Image.fromarray(stored), name)
    mien("blur", name, "out.png")
    shown = pixels("out.png")
    assert shown[:, :56].min() >= 253
    assert [shown[32, 96, 1], shown[32, 160, 1]] == pytest.approx([155, 55], abs=3)


def test_transparency_is_shown_as_pillow_shows_it(mien, shared, cases):
    for path in [
        cases / "blur-transparent/a.png",
        *shared.glob("data/formats/**/*[46]a08.png"),
        *shared.glob("data/formats/**/t[bp]*3p08.png"),
    ]:
        mien("blur", path, "out.png", "--min-score", 1, "--min-face", 1000)
        image = Image.open(path).convert("RGBA")
        expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        assert np.abs(pixels("out.png") - np.array(expected)[..., :3]).max() <= 1


def chroma(image, profile):
    lab = np.array(ImageCms.profileToProfile(image, profile, ImageCms.createProfile("LAB"), outputMode="LAB"))
    return np.hypot(*np.float32(lab[..., 1:].view(np.int8)).T).mean()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tiff", "a.webp", "a.avif", "a.heic"])
def test_a_colour_profile_is_applied(mien, cases, name):
    original = Image.open(cases / "blur-colour-profile/a.jpg")
    profile = original.info["icc_profile"]
    (pillow_heif.from_pillow(original) if name == "a.heic" else original).save(
        name, icc_profile=profile, quality=100
    )
    mien("blur", name, "out.png")
    assert "icc_profile" not in Image.open("out.png").info
    displayed = chroma(Image.open("out.png"), ImageCms.createProfile("sRGB"))
    assert displayed == pytest.approx(
        chroma(original, ImageCms.ImageCmsProfile(io.BytesIO(profile))), rel=0.03
    )


def test_an_hdr_photo_keeps_its_contrast(mien, cases):
    mien("blur", cases / "blur-hdr-photo/a.avif", "out.png", "--min-face", 1000)
    shown, truth = pixels("out.png"), pixels(cases / "blur-hdr-photo/truth.png")
    assert 0.75 < shown.std() / truth.std() < 1.1


@pytest.mark.parametrize(("transfer", "levels"), [(16, [0, 97, 148]), (18, [0, 97, 191])])
def test_hdr_grey_and_white_are_where_bt2408_puts_them(mien, shared, transfer, levels):
    """An 18% grey card, and white, which is dimmed a little to leave room for highlights."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
    Image.fromarray(np.uint8([levels])).convert("RGB").save("a.png", pnginfo=chunks)
    mien("blur", "a.png", "out.png")
    assert pixels("out.png")[0, :, 1] == pytest.approx([0, 100, 240], abs=4)


def test_a_jpeg_that_lacks_its_last_bytes_is_read_with_a_notice(mien, cases, portrait, place):
    Image.open(portrait).save("progressive.jpg", progressive=True)
    place("whole.jpg", portrait)
    Image.open(portrait).save("restarts.jpg", restart_marker_blocks=4)
    short = [
        place(f"short-{name}", Path(name).read_bytes()[:-60]) for name in ("progressive.jpg", "restarts.jpg")
    ]
    for path in [*(cases / "jpeg-cut-short").iterdir(), *short]:
        result = mien("detect", path, "--json")
        assert result.lines[0]["faces"]
        assert f"{path}: the JPEG data ends early" in result.stderr
    for name in ("whole.jpg", "progressive.jpg", "restarts.jpg"):
        whole = Path(name).read_bytes()
        for end in (b"", b"\xff\xd9"):
            assert (
                "cut off"
                in mien("detect", place("cut.jpg", whole[: len(whole) * 7 // 10] + end), status=2).stderr
            )
