"""Face regions in and out, with exiftool as the oracle."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")

# What turns a displayed picture into the stored one, by EXIF orientation.
TO_STORED = {
    1: None,
    2: Image.FLIP_LEFT_RIGHT,
    3: Image.ROTATE_180,
    4: Image.FLIP_TOP_BOTTOM,
    5: Image.TRANSPOSE,
    6: Image.ROTATE_90,
    7: Image.TRANSVERSE,
    8: Image.ROTATE_270,
}


def exiftool(*arguments):
    return subprocess.check_output(["exiftool", "-q", *map(str, arguments)])


def regions_in(*files):
    return [
        entry.get("RegionInfo") for entry in json.loads(exiftool("-json", "-struct", "-RegionInfo", *files))
    ]


def names_in(file):
    regions = (regions_in(file)[0] or {}).get("RegionList", [])
    return [
        region["Name"] for region in regions if isinstance(region, dict)
    ]  # An empty list is given as text.


def tag(target, name, others=""):
    area = "{X=0.5,Y=0.5,W=0.45,H=0.5,Unit=normalized}"
    regions = f"{{Name={name},Type=Face,Area={area}}}{others}"
    exiftool("-overwrite_original", f"-RegionInfo={{RegionList=[{regions}]}}", target)


def as_stored(picture, orientation):
    return picture.transpose(TO_STORED[orientation]) if orientation > 1 else picture


def test_regions_round_trip_in_all_orientations(mien, portrait):
    name = 'O\'Neil "<b>" & 김민준'
    shown = Image.new("RGB", (480, 320))
    shown.paste(Image.open(portrait), (10, 60))
    files = [Path(f"{orientation}.jpg") for orientation in TO_STORED]
    for orientation, file in zip(TO_STORED, files, strict=True):
        exif = Image.Exif()
        exif[0x112] = orientation
        as_stored(shown, orientation).save(file, exif=exif, quality=95)
    originals = [file.read_bytes() for file in files]
    photos = mien("index", "a.db", ".", "--json").lines
    mien("people", "a.db", "name", photos[0]["faces"][0]["group"], name)
    assert "8 sidecars written" in mien("faces", "a.db", "--write-xmp").stderr

    infos = regions_in(*(f"{file}.xmp" for file in files))
    for orientation, photo, info in zip(TO_STORED, photos, infos, strict=True):
        x, y, width, height = photo["faces"][0]["box"]
        mask = Image.new("L", shown.size)
        mask.paste(255, tuple(map(round, (x, y, x + width, y + height))))
        mask = as_stored(mask, orientation)
        left, top, right, bottom = mask.getbbox()
        [region] = info["RegionList"]
        assert (region["Name"], region["Type"]) == (name, "Face")
        assert (info["AppliedToDimensions"]["W"], info["AppliedToDimensions"]["H"]) == mask.size
        pixels = [region["Area"][key] * side for key, side in zip("XYWH", mask.size * 2, strict=True)]
        assert pixels == pytest.approx(
            [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], abs=1
        )

    for file in files:  # One to a gallery, so that no name can come from another photo.
        assert mien("index", f"{file}.db", file, "--json").lines[0]["faces"][0]["name"] == name
    assert "0 sidecars written, 8 up to date" in mien("faces", "a.db", "--write-xmp").stderr
    assert [file.read_bytes() for file in files] == originals


def test_takes_over_names_and_keeps_the_rest_of_a_sidecar(mien, album, index, stored):
    tag(album / "Roy_Moore/0.jpg", "Roy")
    sidecar = album / "John_Snow/0.xmp"
    tag(sidecar, "John", ",{Name=Rex,Type=Pet,Area={X=0.1,Y=0.1,W=0.1,H=0.1}}")
    exiftool("-overwrite_original", "-Rating=4", sidecar)
    index()
    assert [face["name"] for face in stored().values()] == [None] * 3 + ["John"] * 3 + ["Roy"] * 3

    mien("people", "a.db", "rename", "John", "Secretary Snow")
    mien("people", "a.db", "detach", stored()["Roy_Moore/0"]["id"])
    mien("faces", "a.db", "--write-xmp")
    assert sorted(names_in(sidecar)) == ["Rex", "Secretary Snow"]
    assert exiftool("-s3", "-Rating", sidecar).strip() == b"4"
    assert names_in(album / "Roy_Moore/0.jpg.xmp") == []
    assert not list(album.glob("Ann_Veneman/*.xmp"))
    before = stored()
    assert index() == {"unchanged": 9}
    assert stored() == before


def test_a_new_tag_wins_and_an_old_one_does_not(mien, album, index, stored):
    sidecar = album / "Roy_Moore/0.jpg.xmp"
    index()
    tag(sidecar, "Roy")
    assert index() == {"changed": 1, "unchanged": 8}
    mien("people", "a.db", "rename", "Roy", "Judge")
    sidecar.touch()
    index()
    assert stored()["Roy_Moore/0"]["name"] == "Judge"
    tag(sidecar, "His twin")
    mien("faces", "a.db", "--write-xmp")
    assert names_in(sidecar) == ["His twin"]
    index()
    assert [stored()[f"Roy_Moore/{number}"]["name"] for number in range(2)] == ["His twin", "Judge"]


def test_a_damaged_sidecar_is_reported_and_left_alone(mien, album, place, index, stored):
    sidecar = place("album/Roy_Moore/0.jpg.xmp", b"<x:xmpmeta><unclosed")
    assert index(status=1) == {"added": 9, "failed": 1}
    mien("people", "a.db", "name", stored()["Roy_Moore/0"]["group"], "Roy")
    (album / "Roy_Moore/1.jpg").write_bytes(b"another photo")
    errors = mien("faces", "a.db", "--write-xmp", status=1).stderr
    assert "0.jpg.xmp" in errors
    assert "1.jpg: the photo has changed" in errors
    assert sidecar.read_bytes() == b"<x:xmpmeta><unclosed"
    assert names_in(album / "Roy_Moore/2.jpg.xmp") == ["Roy"]


def test_a_mended_tag_renames_the_group_that_rested_on_it(mien, album, index, stored):
    for name in ("Ryo", "Roy"):
        tag(album / "Roy_Moore/0.jpg.xmp", name)
        index()
    assert [
        (line["name"], line["faces"]) for line in mien("people", "a.db", "--json").lines if line["name"]
    ] == [("Roy", 3)]


def test_a_lost_sidecar_revives_no_old_tag(mien, album, index, stored):
    tag(album / "Roy_Moore/0.jpg", "Wrong")
    index()
    mien("people", "a.db", "name", stored()["Roy_Moore/0"]["group"], "Right")
    mien("faces", "a.db", "--write-xmp")
    shutil.copy(album / "Roy_Moore/0.jpg", album / "copy.jpg")
    (album / "Roy_Moore/0.jpg").rename(album / "moved.jpg")
    index()
    assert {stored()[key]["name"] for key in ("album/copy", "album/moved", "Roy_Moore/1")} == {"Right"}


def test_a_tag_finds_the_right_bearer_of_its_name(mien, album, photos, place, index, stored):
    index()
    groups = [stored()[f"{name}/0"]["group"] for name in photos]
    mien("people", "a.db", "name", groups[0], "Ann")
    people = [
        mien("people", "a.db", "rename", group, "Sam", "--json").lines[0]["person"] for group in groups[:2]
    ]
    tag(place("album/john.jpg", photos["John_Snow"][3]), "Sam")
    tag(album / "Ann_Veneman/0.jpg.xmp", "Ann")
    index()
    assert stored()["album/john"]["person"] == people[1]
    assert stored()["Ann_Veneman/1"]["name"] == "Ann"
