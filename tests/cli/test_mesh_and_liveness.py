"""--mesh and --liveness, in each format, in drawings and along tracks."""

import csv
import io

import numpy as np
import pytest
from PIL import Image


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def live_and_print(shared):
    """Two webcam frames of one person."""
    return [min((shared / "data/nuaa" / kind / "0006").iterdir()) for kind in ("ClientRaw", "ImposterRaw")]


def test_the_mesh_lies_on_the_face(mien, portrait):
    (face,) = mien("detect", portrait, "--mesh", "--json").lines[0]["faces"]
    mesh = np.array(face["mesh"])
    x, y, width, height = face["box"]
    assert mesh.shape == (468, 3)
    assert np.abs(mesh[:, :2].mean(axis=0) - (x + width / 2, y + height / 2)).max() < width / 5
    (row,) = rows(mien("detect", portrait, "--mesh", "--csv"))
    assert [float(row[f"mesh_467_{axis}"]) for axis in "xyz"] == face["mesh"][467]
    assert "468 points" in mien("detect", portrait, "--mesh").stdout


def test_the_mesh_is_drawn(mien, portrait):
    Image.open(portrait).resize((750, 750)).save("a.png")
    (face,) = mien("detect", "a.png", "--mesh", "--draw", "out", "--json").lines[0]["faces"]
    changed = (np.array(Image.open("out/a.png")) != np.array(Image.open("a.png"))).any(axis=2)
    columns, lines, _ = np.int32(np.round(face["mesh"])).T
    assert changed[lines, columns].all()
    assert changed[lines.min() : lines.max(), columns.min() : columns.max()].mean() < 0.2


def test_liveness_in_each_format(mien, gallery, live_and_print):
    words = ["identify", gallery, *live_and_print, "--liveness"]
    live, spoof = (line["faces"][0]["liveness"] for line in mien(*words, "--json").lines)
    assert live > 0.5 > spoof
    plain, extended = rows(mien(*words[:-1], "--csv")), rows(mien(*words, "--csv"))
    assert list(extended[0]) == [*plain[0], "liveness"]
    assert [float(row["liveness"]) for row in extended] == [live, spoof]
    _, first, second = mien(*words).stdout.splitlines()
    assert " live " in first
    assert " spoof " in second
    assert not {"liveness", "mesh", "crop"} & set(mien(*words[:-1], "--json").lines[0]["faces"][0])


def test_a_print_is_drawn_in_red(mien, live_and_print):
    for name, file in zip(("live.png", "print.png"), live_and_print, strict=True):
        Image.open(file).save(name)
    mien("detect", "live.png", "print.png", "--liveness", "--draw", "out")
    red = [
        (np.array(Image.open(f"out/{name}")) == (255, 110, 110)).all(axis=2).sum()
        for name in ("live.png", "print.png")
    ]
    assert red[0] == 0
    assert red[1] > 500


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("side", [1, 3, 900])
def test_liveness_of_a_sliver(mien, side):
    Image.new("RGB", (side, 2), "grey").save("a.png")
    (face,) = mien("detect", "a.png", "--detector", "none", "--liveness", "--json").lines[0]["faces"]
    assert 0 <= face["liveness"] <= 1


def test_a_track_reports_its_liveness(mien, live_and_print, place):
    for folder, file in zip(("live", "print"), live_and_print, strict=True):
        for number in range(3):
            place(f"{folder}/{number}.jpg", file)
    words = ["track", "live", "print", "--liveness"]
    last = {line["file"]: line["faces"][0]["liveness"] for line in mien(*words, "--json").lines}
    assert last["live"] > 0.5 > last["print"]
    for options in (["--csv"], ["--csv", "--summary"]):
        assert {row["file"]: float(row["liveness"]) for row in rows(mien(*words, *options))} == last
