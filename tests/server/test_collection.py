"""The routes of an indexed collection: listings, pictures, corrections and events."""

import io
import itertools
import json
import shutil
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from servers import wait_until
from videos import ffmpeg, probe


def photo_at(server, ending):
    return next(photo for photo in server.get("photos")["photos"] if photo["file"].endswith(ending))


def main_face(server, ending):
    return max(photo_at(server, ending)["faces"], key=lambda face: face["box"][2])


def picture_at(server, path, **query):
    return Image.open(io.BytesIO(server.send("GET", path, params=query).content))


def all_pages(server, path, **query):
    photos, page = [], {"next": None}
    while True:
        page = server.get(path, after=page["next"], **query)
        photos += page["photos"]
        if page["next"] is None:
            return photos


def test_listings_are_the_commands(mien, family):
    def without(keys, objects):
        return [{key: value for key, value in each.items() if key not in keys} for each in objects]

    family.correct("name", group=main_face(family, "Roy_Moore/0.jpg")["group"], name="Roy")
    assert (
        without({"number", "hidden"}, family.get("people")["people"])
        == mien("people", "a.db", "--json").lines
    )
    printed = mien("faces", "a.db", "--json").lines
    assert without({"photo", "taken", "video"}, all_pages(family, "photos", limit=2)) == printed
    paged = [face["id"] for photo in all_pages(family, "faces", limit=4) for face in photo["faces"]]
    assert sorted(paged) == sorted(face["id"] for photo in printed for face in photo["faces"])
    for question, words in (({"with": "Roy"}, ["--with", "Roy"]), ({"without": "Roy"}, ["--without", "Roy"])):
        wanted = mien("faces", "a.db", "--paths", *words).stdout.splitlines()
        assert [photo["file"] for photo in all_pages(family, "photos", limit=2, **question)] == wanted

    groups = family.get("people", kind="groups", offset=1, portraits="true")
    assert groups["total"] == 2
    (group,) = groups["people"]
    assert family.get(f"faces/{group['portrait']}")["faces"][0]["group"] == group["number"]


def test_photos_come_newest_first_in_pages(mien, family, album):
    files = sorted(album.rglob("*.jpg"))
    years = dict(zip(map(str, files), (2011, 2019, 2003, 2019, 2020, 2001, 2019, 2015, 2007), strict=True))
    for file, year in years.items():
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"{year}:05:17 14:30:00"
        Image.open(file).save(file, exif=exif, quality=95)
    family.index()
    photos = all_pages(family, "photos", order="newest", limit=2)
    assert [photo["taken"] for photo in photos] == [
        f"{year}-05-17T14:30:00" for year in sorted(years.values(), reverse=True)
    ]
    assert [photo["file"] for photo in photos] == mien(
        "faces", "a.db", "--newest-first", "--paths"
    ).stdout.splitlines()
    assert {photo["file"] for photo in photos} == set(years)
    some = all_pages(family, "photos", order="newest", limit=1, under=album / "John_Snow", since=2002)
    assert [photo["taken"][:4] for photo in some] == ["2020", "2019"]


def test_people_appear_during_a_long_run_and_end_up_grouped_as_well(mien, serve, lfw):
    def pairs_in(photos):
        groups = {}
        for photo in photos:
            for index, face in enumerate(photo["faces"]):
                groups.setdefault(face["group"], []).append((photo["file"], index))
        return {pair for faces in groups.values() for pair in itertools.combinations(sorted(faces), 2)}

    server = serve(lfw, "--threads", 1)
    wait_until(lambda: server.get("people", kind="groups")["total"] > 0)
    assert server.get("indexing")["runs"] == 0
    server.index()
    early = pairs_in(all_pages(server, "photos", limit=1000))
    at_the_end = pairs_in(mien("index", "b.db", lfw, "--json").lines)
    assert 2 * len(early & at_the_end) / (len(early) + len(at_the_end)) > 0.97


def test_search_by_a_picture(family, photos):
    found = family.post("search", photos["John_Snow"][4])["photos"]
    assert {Path(photo["file"]).parent.name for photo in found} == {"John_Snow"}
    similarities = [photo["faces"][0]["similarity"] for photo in found]
    assert similarities == sorted(similarities, reverse=True)


def test_an_intruder_is_the_least_likely_face(family):
    group = main_face(family, "Roy_Moore/0.jpg")["group"]
    intruder = main_face(family, "Ann_Veneman/1.jpg")["id"]
    family.correct("move", faces=[intruder], who=f"group:{group}")
    ranked = family.get(f"people/{group}/faces")["faces"]
    listed = family.get("faces", who=f"group:{group}", embeddings="true")["photos"]
    vectors = {face["id"]: np.array(face["embedding"]) for photo in listed for face in photo["faces"]}
    assert ranked[0]["id"] == intruder
    for face in ranked:
        others = sum(vectors.values()) - vectors[face["id"]]
        assert face["similarity"] == pytest.approx(
            vectors[face["id"]] @ others / np.linalg.norm(others), abs=1e-4
        )


def test_every_correction_changes_the_listing_and_undo_restores_it(family):
    def listing():
        return (
            family.get("photos", with_hidden="true"),
            family.get("people"),
            family.get("people", kind="hidden"),
        )

    roy, john, ann = (
        main_face(family, f"{name}/0.jpg") for name in ("Roy_Moore", "John_Snow", "Ann_Veneman")
    )
    steps = [
        ("name", {"group": roy["group"], "name": "Roy"}),
        ("rename", {"who": "Roy", "name": "R. Moore"}),
        ("merge", {"who": [f"group:{john['group']}", "R. Moore"]}),
        ("move", {"faces": [john["id"]], "who": "John"}),
        ("detach", {"faces": [roy["id"]]}),
        (
            "add",
            {"photo": photo_at(family, "Roy_Moore/1.jpg")["photo"], "box": [2, 2, 40, 40], "who": "John"},
        ),
        ("reject", {"faces": [ann["id"]]}),
        ("hide", {"who": "John"}),
        ("unhide", {"who": "John"}),
        ("unname", {"who": "R. Moore"}),
    ]
    before = []
    for action, body in steps:
        before.append(listing())
        family.correct(action, **body)
        assert listing() != before[-1], action
    for action, _ in reversed(steps):
        assert family.correct("undo")["undone"] == action
    assert listing() == before[0]
    family.correct("undo", 404)


@pytest.mark.parametrize("is_named", [False, True])
def test_a_dismissed_suggestion_stays_away(mien, family, is_named):
    first, second = (main_face(family, f"Roy_Moore/{number}.jpg") for number in (0, 1))
    # Two groups of one person, as grouping leaves them when it is in doubt.
    family.correct("move", faces=[first["id"]], who="Twin")
    with sqlite3.connect("a.db") as database:
        database.execute("DELETE FROM refusals")
        database.execute("UPDATE face_groups SET settled = 1")
        if not is_named:
            database.execute("UPDATE faces SET person = NULL")
            database.execute("UPDATE face_groups SET person = NULL")
    (suggestion,) = family.get("suggestions")["suggestions"]
    numbers = [f"#{suggestion[side]['number']}" for side in ("from", "into")]
    assert f"#{second['group']}" in numbers
    family.correct("dismiss", others=numbers[:1], who=numbers[1])
    assert family.get("suggestions")["suggestions"] == []
    mien("people", "a.db", "undo")
    assert family.get("suggestions")["suggestions"] == [suggestion]
    assert "kept" in mien("people", "a.db", "dismiss", *reversed(numbers)).stderr
    assert family.get("suggestions")["suggestions"] == []


def test_a_client_that_missed_a_change_overwrites_nothing(family):
    group = main_face(family, "Roy_Moore/0.jpg")["group"]
    step = family.correct("name", group=group, name="Roy", current_name="")["step"]
    assert "is Roy now" in family.correct("name", 409, group=group, name="Other", current_name="")["error"]
    family.correct("undo", step=step)
    assert family.correct("name", group=group, name="Moore")["step"] != step
    family.correct("undo", 409, step=step)
    assert [person["name"] for person in family.get("people", kind="named")["people"]] == ["Moore"]


def test_forgetting_takes_the_pictures_too(family):
    face = main_face(family, "Roy_Moore/0.jpg")
    family.correct("name", group=face["group"], name="Roy")
    reply = family.send("POST", "corrections/forget", json={"who": "Roy"})
    assert (reply.json()["erased"], reply.headers["clear-site-data"]) == (3, '"cache"')
    family.index()
    for path in ("", "/crop", "/portrait"):
        family.get(f"faces/{face['id']}{path}", 404)


def test_previews_are_upright_and_portraits_frame_the_face(serve, pair, place):
    upright = Image.open(pair).resize((3000, 1500), Image.LANCZOS)
    exif = Image.Exif()
    exif[0x0112] = 6
    Path("album").mkdir()
    upright.rotate(90, expand=True).save("album/turned.jpg", exif=exif, quality=95)
    upright.save("album/other.tiff")
    server = serve("album")
    server.index()

    def assert_close(picture, expected):
        assert np.abs(np.int16(picture) - np.int16(expected.resize(picture.size, Image.BOX))).mean() < 4

    for photo in server.get("photos")["photos"]:
        for size in (16, 301, 1600, 4096):
            preview = picture_at(server, f"photos/{photo['photo']}/preview", size=size)
            assert preview.width == min(size, 3000)
            if size > 16:
                assert_close(preview, upright)
        face = photo["faces"][0]
        x, y, width, height = face["box"]
        side = 1.7 * max(width, height)
        left, top = x + width / 2 - side / 2, max(y + height / 2 - 0.56 * side, 0)
        portrait = picture_at(server, f"faces/{face['id']}/portrait", size=200)
        assert portrait.size == (200, 200)
        assert_close(portrait, upright.crop((left, top, left + side, top + side)))
    shutil.move("album", "away")  # As when a drive is unplugged.
    assert picture_at(server, f"faces/{face['id']}/portrait").size == (112, 112)
    assert photo["file"] in server.get(f"photos/{photo['photo']}/preview", 404)["error"]


def test_files_come_whole_in_ranges_and_as_an_album(family, album):
    photo = photo_at(family, "John_Snow/1.jpg")
    content = Path(photo["file"]).read_bytes()
    path = f"photos/{photo['photo']}/file"
    assert family.send("GET", path).content == content
    for wanted, part in (
        ("5-9", content[5:10]),
        ("100-", content[100:]),
        ("-7", content[-7:]),
        ("0-999999999", content),
    ):
        assert family.send("GET", path, 206, {"range": f"bytes={wanted}"}).content == part
    family.send("GET", path, 416, {"range": f"bytes={len(content)}-"})

    archive = zipfile.ZipFile(io.BytesIO(family.send("GET", "album").content))
    assert archive.testzip() is None
    assert sorted(map(archive.read, archive.namelist())) == sorted(
        file.read_bytes() for file in album.rglob("*.jpg")
    )
    assert {"0.jpg", "0-2.jpg", "0-3.jpg"} < set(archive.namelist())
    chosen = zipfile.ZipFile(
        io.BytesIO(family.send("GET", "album", params={"photo": photo["photo"]}).content)
    )
    assert chosen.namelist() == ["1.jpg"]


def test_an_enrolled_pictures_name_is_never_taken_for_a_path(family, photos, place):
    secret = place("secret.txt", b"not a photo")
    upload = {"image": (str(secret), photos["Roy_Moore"][4].read_bytes())}
    face = family.send("POST", "enroll?name=Roy", files=upload).json()["faces"][0]
    assert picture_at(family, f"faces/{face['id']}/portrait").size == (112, 112)
    assert b"not a photo" not in family.send("GET", "album").content
    family.post("sidecars")
    assert [file.name for file in secret.parent.glob("secret*")] == ["secret.txt"]


def test_sidecars(family, album):
    family.correct("name", group=main_face(family, "Roy_Moore/0.jpg")["group"], name="Roy")
    assert family.post("sidecars", **{"with": "Roy"}) == {
        "written": 3,
        "unchanged": 0,
        "failed": 0,
        "failures": [],
    }
    read = subprocess.run(
        ["exiftool", "-s3", "-RegionName", album / "Roy_Moore/0.jpg.xmp"], capture_output=True, check=True
    )
    assert read.stdout == b"Roy\n"


def test_a_scene_of_a_video_has_a_portrait_and_plays_in_any_browser(serve, portrait):
    Path("album").mkdir()
    fade = "pad=320:256,fade=in:st=3:d=0.04"
    ffmpeg(
        "-loop", 1, "-t", 6, "-i", portrait, "-vf", fade, "-c:v", "mpeg2video", "-q:v", 2, "album/clip.mts"
    )
    server = serve("album")
    server.index()
    (video,) = server.get("photos")["photos"]
    (face,) = video["faces"]
    assert video["video"]
    assert face["start"] == pytest.approx(3, abs=0.6)
    roomy = picture_at(server, f"faces/{face['id']}/portrait")
    assert roomy.width > 112
    assert np.mean(roomy) > 50
    for form, codec in (("mp4", "h264"), ("webm", "vp8")):
        Path(f"scene.{form}").write_bytes(
            server.send("GET", f"faces/{face['id']}/clip?format={form}").content
        )
        streams = probe(f"scene.{form}", "stream=codec_name,pix_fmt")["streams"]
        assert [(stream["codec_name"], stream["pix_fmt"]) for stream in streams] == [(codec, "yuv420p")]


def test_folders_are_kept_current_and_events_tell_of_it(mien, family, album, photos, place):
    with family.send("GET", "events", stream=True) as stream:
        lines = stream.iter_lines(chunk_size=1)

        def next_event(name):
            next(line for line in lines if line == f"event: {name}".encode())
            return json.loads(next(lines).removeprefix(b"data: "))

        revision = next_event("gallery")["revision"]
        mien("people", "a.db", "name", main_face(family, "Roy_Moore/0.jpg")["group"], "Roy")
        assert next_event("gallery")["revision"] > revision

        place("album/broken.jpg", b"\xff\xd8 not a picture")
        place("new.jpg", photos["Roy_Moore"][4]).rename(album / "new.jpg")
        (album / "John_Snow/0.jpg").unlink()
        status = wait_until(
            lambda: (event := next_event("indexing"))["state"] == "idle" and event["failed"] and event
        )
    assert [Path(failure["file"]).name for failure in status["failures"]] == ["broken.jpg"]
    family.index()
    assert main_face(family, "new.jpg")["name"] == "Roy"
    assert len(family.get("photos")["photos"]) == 9
    assert family.log().count("broken.jpg") == 1
