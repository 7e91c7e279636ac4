"""The coarse-to-fine search of large photos, and their partial decoding, beside the full search."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import large_photos
from large_photos import cosines_of

ORIENTATION_TAG = 0x0112


@pytest.fixture(scope="module", params=["enlarged", "mosaics"])
def labels(request, shared, tmp_path_factory):
    sources, folder = large_photos.wider_labels(shared), tmp_path_factory.mktemp("large").resolve() / "photos"
    if request.param == "mosaics":
        return large_photos.write_mosaics(sources, folder, 6)
    return large_photos.write_phone_photos(dict(list(sources.items())[::2]), folder)


def faces_of(result):
    return {Path(line["file"]): line["faces"] for line in result.lines}


def test_nearly_all_faces_of_the_full_search_are_found(mien, device, labels, tmp_path, report):
    folder, options = next(iter(labels)).parent, ["--json", "--device", device]
    full = faces_of(mien("embed", folder, *options))
    mien("index", tmp_path / "a.db", folder, *options)
    coarse = large_photos.compare(full, large_photos.indexed_faces(tmp_path / "a.db"), labels)
    for size, share in (48, 0.985), (32, 0.95):
        real = [each for each in coarse if each.is_labelled and each.score >= 0.7 and each.size >= size]
        report(
            f"{len(cosines_of(real))} of {len(real)} from {size} px, cosine {np.median(cosines_of(real)):.4f}"
        )
        assert len(cosines_of(real)) >= share * len(real) > 50
        assert np.median(cosines_of(real)) >= 0.99

    stated = large_photos.compare(full, faces_of(mien("embed", folder, "--min-face", 40, *options)), labels)
    real = [each for each in stated if each.is_labelled and each.score >= 0.7 and each.size >= 42]
    assert len(cosines_of(real)) == len(real)


@pytest.fixture(scope="module")
def party(lfw):
    """A large picture of six people, whose faces measure 50 to 900 pixels, and their portraits."""
    portraits = [sorted(folder.iterdir())[0] for folder in sorted(lfw.iterdir())[:6]]
    canvas = Image.new("RGB", (2800, 2000), "grey")
    places = [
        (0, 0, 2000),
        (2000, 0, 800),
        (2000, 800, 440),
        (2500, 900, 280),
        (2100, 1400, 180),
        (2690, 1890, 110),
    ]
    for portrait, (left, top, side) in zip(portraits, places, strict=True):
        canvas.paste(Image.open(portrait).resize((side, side)), (left, top))
    return canvas, portraits


def test_every_way_of_saving_a_large_photo_gives_the_same_names(mien, device, party, tmp_path):
    canvas, portraits = party
    for portrait in portraits:
        mien("enroll", tmp_path / "a.db", "--name", portrait.parent.name, portrait)
    folder = tmp_path / "photos"
    folder.mkdir()
    canvas.save(folder / "0.png", compress_level=0)
    ways = [
        {"subsampling": 0},
        {"subsampling": 1},
        {"restart_marker_blocks": 7},
        {"optimize": True},
        {"progressive": True},
    ]
    for number, options in enumerate(ways):
        canvas.save(folder / f"way{number}.jpg", quality=95, **options)
    canvas.convert("L").save(folder / "grey.jpg", quality=95)
    for orientation in range(1, 9):
        stored = canvas.copy()
        stored.getexif()[ORIENTATION_TAG] = {6: 8, 8: 6}.get(orientation, orientation)
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = orientation
        ImageOps.exif_transpose(stored).save(folder / f"turned{orientation}.jpg", quality=95, exif=exif)
    (folder / "trailer.jpg").write_bytes(
        (folder / "way0.jpg").read_bytes() + b"\xff\xd8 a motion photo's clip"
    )

    lines = mien("identify", tmp_path / "a.db", folder, "--json", "--device", device).lines
    truth = {face["name"]: face["box"] for face in lines[0]["faces"] if face["name"]}
    assert len(truth) == len(portraits)
    for line in lines:
        named = {face["name"]: face["box"] for face in line["faces"] if face["name"]}
        assert named.keys() == truth.keys(), line["file"]
        assert all(large_photos.overlap(box, truth[name]) > 0.8 for name, box in named.items()), line["file"]


def test_a_damaged_large_photo_fails_as_in_a_full_search(mien, party, tmp_path):
    canvas, portraits = party
    mien("enroll", tmp_path / "a.db", portraits[0])
    canvas.save(tmp_path / "whole.jpg")
    whole, folder = (tmp_path / "whole.jpg").read_bytes(), tmp_path / "photos"
    folder.mkdir()
    (folder / "cut-off.jpg").write_bytes(whole[: len(whole) // 2])
    (folder / "holed.jpg").write_bytes(whole[:20_000] + whole[120_000:])
    (folder / "no-end-marker.jpg").write_bytes(whole[:-2])
    errors = [
        [line.get("error") for line in mien(*command, folder, "--json", status=1).lines]
        for command in (["detect"], ["identify", tmp_path / "a.db"])
    ]
    assert errors[0] == errors[1]
    assert [error is not None for error in errors[1]] == [True, True, False]


def test_a_smallest_face_of_one_asks_for_the_full_search(mien, shared, party, tmp_path):
    canvas = Image.new("RGB", (2000, 1500), "grey")
    canvas.paste(Image.open(party[1][0]).resize((32, 32), Image.Resampling.LANCZOS), (900, 700))
    canvas.save(tmp_path / "far.jpg", quality=95)
    mien("enroll", tmp_path / "a.db", party[1][0])
    (face,) = mien("detect", tmp_path / "far.jpg", "--json").lines[0]["faces"]
    (line,) = mien("identify", tmp_path / "a.db", tmp_path / "far.jpg", "--min-face", 1, "--json").lines
    assert [each["box"] for each in line["faces"]] == [face["box"]]


def test_names_in_a_sidecar_hold_whichever_way_a_plain_backdrop_is_decoded(mien, party, tmp_path):
    """Its grain decides the hash that ties a sidecar to its picture."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for seed, portrait in enumerate(party[1][:3]):
        grain = np.random.default_rng(seed).normal(200, 2 + seed, (1500, 2000)).astype(np.uint8)
        canvas = Image.fromarray(grain).convert("RGB")
        canvas.paste(Image.open(portrait).resize((500, 500)), (750, 500))
        canvas.save(folder / f"{seed}.jpg", quality=92)
    mien("index", tmp_path / "whole.db", folder, "--precision", "float32")
    for number, line in enumerate(mien("faces", tmp_path / "whole.db", "--json").lines):
        mien("people", tmp_path / "whole.db", "name", line["faces"][0]["group"], f"Person {number}")
    mien("faces", tmp_path / "whole.db", "--write-xmp")
    mien("index", tmp_path / "partial.db", folder)
    names = [line["faces"][0]["name"] for line in mien("faces", tmp_path / "partial.db", "--json").lines]
    assert names == ["Person 0", "Person 1", "Person 2"]
