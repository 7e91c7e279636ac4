"""However a picture is stored, it gives the same faces."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image


@pytest.fixture
def upright(portrait):
    """Neither square nor symmetrical, so that a wrong turn shows."""
    return Image.open(portrait).crop((40, 0, 240, 250))


def assert_same_faces(lines, pixels, cosine):
    (expected,) = lines[0]["faces"]
    for line in lines:
        (face,) = line["faces"]
        assert (line["width"], line["height"]) == (200, 250), line["file"]
        assert face["box"] == pytest.approx(expected["box"], abs=pixels), line["file"]
        assert np.dot(face["embedding"], expected["embedding"]) > cosine, line["file"]


@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_all_exif_orientations(mien, upright, extension):
    turn = Image.Transpose
    stored_as = [None, turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM]
    stored_as += [turn.TRANSPOSE, turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270]
    for orientation, method in enumerate(stored_as, start=1):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        stored = upright if method is None else upright.transpose(method)
        stored.save(f"{orientation}.{extension}", exif=exif, quality=98)
    lines = mien("embed", ".", "--json").lines
    assert len(lines) == 8
    assert_same_faces(lines, pixels=2, cosine=0.98)


def test_colour_formats(mien, upright):
    upright.save("0.png")
    upright.save("progressive.jpg", quality=98, progressive=True)
    upright.convert("RGBA").save("alpha.png")
    upright.convert("RGBA").save("alpha.webp", lossless=True)
    upright.convert("CMYK").save("cmyk.jpg", quality=98)
    upright.quantize().save("palette.png")
    upright.save("plain.ppm")
    upright.save("png-in-disguise.JPG", format="PNG")
    lines = mien("embed", ".", "--json").lines
    assert len(lines) == 8
    assert_same_faces(lines, pixels=3, cosine=0.95)


def test_grey_formats(mien, upright):
    grey = upright.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    grey.convert("RGB").save("0.png")
    grey.convert("LA").save("alpha.png")
    for name in ("grey.png", "grey.jpg", "grey.pgm"):
        grey.save(name, quality=98)
    for name in ("16-bit.png", "16-bit.pgm"):
        deep.save(name)
    lines = mien("embed", ".", "--json").lines
    assert len(lines) == 7
    assert_same_faces(lines, pixels=2, cosine=0.98)


def test_a_path_standard_input_and_a_pipe_agree(mien, portrait):
    (expected,) = mien("embed", portrait, "--json").lines
    assert mien("embed", "-", "--json", stdin=portrait.read_bytes()).lines == [expected | {"file": "-"}]
    piped = mien("embed", "/dev/stdin", "--json", "--draw", "drawn", stdin=portrait.read_bytes())
    assert piped.lines == [expected | {"file": "/dev/stdin"}]
    assert Path("drawn/stdin.jpg").is_file()


def test_empty_standard_input(mien, shared):
    assert mien("detect", "-", status=2).stderr == "mien: -: the file is empty\n"
