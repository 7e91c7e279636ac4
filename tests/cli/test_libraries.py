"""What real photo libraries hold besides JPEGs: raw files, JPEG XL, other programs' names, and clutter."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def embedding_of(mien, path):
    return np.array(mien("embed", path, "--json").lines[0]["faces"][0]["embedding"])


def exiftool(*arguments):
    return subprocess.check_output(["exiftool", "-q", "-m", *map(str, arguments)], text=True)


@pytest.mark.parametrize("name", ["raw-only", "raw-jpeg-pair", "jpeg-xl"])
def test_a_shot_is_stored_once(mien, shared, case, index, name):
    case(name)
    assert index("photos") == {"added": 1}
    assert index("photos") == {"unchanged": 1}
    assert [len(photo["faces"]) for photo in mien("faces", "a.db", "--json").lines] == [1]


def test_a_raw_file_gives_way_to_its_jpeg_and_hands_over_the_name(mien, case, index, stored):
    case("raw-jpeg-pair")
    Path("photos/IMG_1.JPG").rename("away.jpg")
    index("photos")
    mien("people", "a.db", "name", stored()["photos/IMG_1"]["group"], "Ada")
    Path("away.jpg").rename("photos/IMG_1.JPG")
    assert index("photos") == {"added": 1, "removed": 1}
    assert stored()["photos/IMG_1"]["name"] == "Ada"


def test_a_raw_file_stands_in_for_a_jpeg_that_is_excluded(mien, case, index):
    case("raw-jpeg-pair")
    assert index("photos", "--exclude", "*.jpg") == {"added": 1}
    assert not mien("faces", "a.db", "--paths").stdout.endswith(".JPG\n")
    assert index("photos") == {"added": 1, "removed": 1}


def test_a_raw_file_is_turned_and_dated_by_its_tags_and_developed_without_a_preview(mien, case, index):
    case("raw-only")
    preview = exiftool("-PreviewImageStart", "-s3", "photos/a.DNG")
    content = Path("photos/a.DNG").read_bytes()
    Path("preview.jpg").write_bytes(content[int(preview) :])
    assert embedding_of(mien, "photos/a.DNG") @ embedding_of(mien, "preview.jpg") > 0.9999
    Path("bare.dng").write_bytes(content[: int(preview)] + bytes(1000) + content[int(preview) + 1000 :])
    assert mien("detect", "bare.dng", "--json").lines[0]["width"] == 125
    assert embedding_of(mien, "bare.dng") @ embedding_of(mien, "preview.jpg") > 0.7

    exiftool("-Orientation#=6", "-DateTimeOriginal=2001:02:03 04:05:06", "-o", "in/a.dng", "photos/a.DNG")
    (face,) = mien("detect", "in", "--any-rotation", "--json").lines[0]["faces"]
    assert 70 < face["pose"]["roll"] < 110
    index("in")
    assert mien("faces", "a.db", "--until", "2001-02-03", "--paths").stdout.endswith("a.dng\n")


def test_jpeg_xl_gives_the_face_of_its_source(mien, shared, portrait, place):
    picture, exif = Image.open(portrait), Image.Exif()
    exif[0x0112] = 6
    picture.crop((0, 0, 220, 250)).transpose(Image.Transpose.ROTATE_90).save(
        "turned.jpg", exif=exif, quality=95
    )
    picture.convert("RGBA").save("alpha.png")
    picture.convert("L").save("grey.png")
    for source in ("turned.jpg", "alpha.png", "grey.png"):
        subprocess.run(["cjxl", source, "a.jxl", "-d", "0", "-e", "1"], check=True, capture_output=True)
        assert embedding_of(mien, "a.jxl") @ embedding_of(mien, source) > 0.99, source
    place("cut.jxl", Path("a.jxl").read_bytes()[:2000])
    assert "cut off" in mien("detect", "cut.jxl", status=2).stderr


@pytest.mark.parametrize("name", ["picasa-ini", "takeout-people"])
def test_names_are_taken_over_and_a_correction_outranks_them(mien, case, index, stored, name):
    case(name)
    index("photos")
    assert stored()["photos/a"]["name"] == "Ada Example"
    mien("people", "a.db", "rename", "Ada Example", "Ada")
    mien("faces", "a.db", "--write-xmp")
    mien("people", "a.db", "detach", stored()["photos/a"]["id"])
    mien("faces", "a.db", "--write-xmp")
    index("photos", "--any-rotation")
    assert stored()["photos/a"]["name"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_picasa_as_windows_saves_it(mien, pair, place, index, encoding):
    place("photos/A b.png", pair)
    ini = [
        "[a b.PNG]",
        "faces=rect64(a6664000d999c000),b;rect64(26664000599ac000),a;rect64(10001000),ffffffffffffffff;junk",
        "[Contacts2]",
        "a=Zoë;z@example.org;",
        "b=이순신;;",
    ]
    place("photos/.picasa.ini", "\r\n".join(ini).encode(encoding))
    index("photos")
    faces = sorted(mien("faces", "a.db", "--json").lines[0]["faces"], key=lambda face: face["box"])
    assert [face["name"] for face in faces] == ["Zoë", "이순신"]


def test_takeouts_file_names_and_its_lack_of_boxes(mien, cases, pair, place, index, stored):
    long = "x" * 30
    for photo, record, people in [
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", ["Namesake"]),
        ("b-edited.jpg", "b.jpg.json", ["Edited"]),
        (f"{long}.jpg", f"{long}.jpg.supplementa.json", ["Long"]),
        ("two names.jpg", "two names.jpg.json", ["One", "Two"]),
        ("two faces.png", "two faces.png.json", ["Three"]),
    ]:
        place(f"in/{photo}", pair if photo.endswith("png") else cases / "takeout-people/photos/a.jpg")
        place(f"in/{record}", json.dumps({"people": [{"name": name} for name in people]}).encode())
    place("in/other.png", pair)
    place("in/other.png.json", b'{"people": 3}\n{"not": "ours"}')
    index("in")
    assert {someone["name"] for someone in mien("people", "a.db", "--json").lines} == {
        "Namesake",
        "Edited",
        "Long",
        None,
    }


def test_people_become_keywords_beside_the_users_own(mien, portrait, place, index, stored):
    place("in/a.jpg", portrait)
    exiftool("-XMP:Subject=beach", "-XMP:TagsList=Places/Beach", "-o", "in/a.jpg.xmp", "in/a.jpg")
    index("in")

    def keywords_after(*words):
        mien("people", "a.db", *words)
        mien("faces", "a.db", "--write-xmp")
        return exiftool("-Subject", "-TagsList", "-s3", "in/a.jpg.xmp").splitlines()

    face = stored()["in/a"]
    assert keywords_after("name", face["group"], "A<da") == ["beach, A<da", "Places/Beach, People/A<da"]
    assert keywords_after("rename", "A<da", "Eve") == ["beach, Eve", "Places/Beach, People/Eve"]
    assert keywords_after("reject", face["id"]) == ["beach", "Places/Beach"]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("*.PNG", 3),
        ("Old", 2),
        ("Old/", 2),
        ("old/deep", 3),
        ("**/Old/**", 2),
        ("*/deep/*", 3),
        ("album/Old", 2),
        ("album", 4),
        ("Ol", 4),
    ],
)
def test_exclude(shared, blank, portrait, place, index, pattern, left):
    place("album/a.png", blank)
    for name in ("b.jpg", "Old/c.jpg", "Old/deep/d.jpg"):
        place(f"album/{name}", portrait)
    assert index("album", "--exclude", pattern) == {"added": left}


def test_excluded_photos_go_only_with_prune(album, index):
    index()
    assert index("album", "--exclude", "Roy*") == {"unchanged": 6}
    assert index("album", "--exclude", "Roy*", "--prune") == {"unchanged": 6, "removed": 3}
