"""--draw."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def drawn(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def draw(mien):
    return lambda *args, **options: mien("detect", "--detector", "none", "--json", *args, **options)


def test_the_box_and_the_name_are_drawn(mien, gallery, portrait):
    Image.open(portrait).save("a.png")
    (face,) = mien("detect", "a.png", "--draw", "boxes", "--json").lines[0]["faces"]
    mien("identify", gallery, "a.png", "--draw", "names")
    original, boxed, named = (
        np.asarray(Image.open(path)) for path in ("a.png", "boxes/a.png", "names/a.png")
    )
    changed = (boxed != original).any(axis=2)
    x, y, _, h = map(round, face["box"])
    assert changed[y : y + h, x - 3 : x + 3].any(axis=1).all()
    assert not changed[y + h + 30 :].any()
    assert (named != original).any(axis=2).sum() > changed.sum()


def test_a_folder_is_mirrored(draw, blank, place):
    for name in ["a.png", "sub/a.png", "b.webp", "b.webp.jpg", "bare"]:
        place(f"in/{name}", blank)
    draw("in", "--draw", "out/new")
    assert drawn("out/new") == ["a.png", "b.webp.2.jpg", "b.webp.jpg", "bare.jpg", "sub/a.png"]
    assert [Image.open(f"out/new/{name}").format for name in ("a.png", "bare.jpg")] == ["PNG", "JPEG"]


def test_equal_names_from_several_inputs_stay_apart(draw, blank, place):
    for name in ["2023/a.png", "2024/a.png", "2025/a.png"]:
        place(name, blank)
    Path("work").mkdir()
    draw("../2023", "../2024/a.png", Path("2025").resolve(), "--draw", "out", cwd="work")
    assert drawn("work/out") == ["2023/a.png", "2024/a.png", "2025/a.png"]


@pytest.mark.parametrize(
    ("source", "folder"), [("in", "in"), ("in/a.png", "in"), ("in", "link"), ("in", "in/sub")]
)
def test_inputs_are_never_overwritten(draw, blank, place, source, folder):
    originals = [place(name, blank) for name in ("in/a.png", "in/sub/a.png")]
    Path("link").symlink_to("in")
    assert "a copy would overwrite this input" in draw(source, "--draw", folder, status=2).stderr
    assert drawn("in") == ["a.png", "sub/a.png"]
    assert [path.read_bytes() for path in originals] == [blank.read_bytes()] * 2


def test_a_folder_of_originals_is_never_hidden(draw, blank, place):
    place("in/sub/b.png", blank)
    assert "the folder holds inputs" in draw("in", "--draw", "in/sub", status=2).stderr
    assert drawn("in") == ["sub/b.png"]


def test_a_second_run_leaves_out_the_copies(draw, blank, place):
    place("in/a.png", blank)
    first = draw("in", "--draw", "in/named").lines
    assert draw("in", "--draw", "in/named").lines == first
    assert draw("in").lines == first
    assert drawn("in") == ["a.png", "named/.mien-drawn", "named/a.png"]


def test_a_copy_that_cannot_be_written_is_reported(draw, blank, place):
    for name in ["in/a.png", "in/sub/b.png", "out/sub"]:
        place(name, blank)
    assert draw("in", "--draw", "out", status=1).stderr.startswith("mien: out/sub: ")
    assert drawn("out") == ["a.png", "sub"]
    assert "the folder cannot be made" in draw("in", "--draw", "out/sub", status=2).stderr
