"""`mien index`, as photos come, change, move and go."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image


def test_groups_people_and_names_the_known(mien, album, photos, index, stored):
    mien("enroll", "a.db", "--name", "Roy", photos["Roy_Moore"][3])
    assert index() == {"added": 9}
    faces = stored()
    for name in photos:
        assert len({faces[f"{name}/{number}"]["group"] for number in range(3)}) == 1
    assert [faces[f"{name}/0"]["name"] for name in photos] == ["Roy", None, None]
    assert len({faces[f"{name}/0"]["group"] for name in photos}) == 3

    mien("enroll", "a.db", "--name", "Ann", album / "Ann_Veneman/0.jpg")
    assert [face["name"] for face in stored("--name", "Ann").values()] == ["Ann"] * 3
    assert len(mien("faces", "a.db", "--name", "Ann", "--json").lines) == 3


def test_json_has_every_photo_in_order(mien, album, place, blank):
    place("album/blank.png", blank)
    place("album/empty.jpg", b"")
    first = mien("index", "a.db", "album", "album/John_Snow", "--json", status=1).lines
    found = mien("detect", album, "--json", status=1).lines
    assert [line["file"] for line in first] == [line["file"] for line in found]
    for ours, theirs in zip(first, found, strict=True):
        assert ours.get("error") == theirs.get("error")
        assert [face["box"] for face in ours.get("faces", [])] == [
            face["box"] for face in theirs.get("faces", [])
        ]
    assert mien("index", "a.db", "album", "--json", status=1).lines == first


def test_a_second_run_needs_no_model_and_writes_nothing(album, place, index):
    place("album/cut.jpg", (album / "Roy_Moore/0.jpg").read_bytes()[:2000])
    index(status=1)
    before = Path("a.db").read_bytes()
    assert index(status=1, env={"MIEN_MODELS": "album"}) == {"unchanged": 9, "failed": 1}
    assert Path("a.db").read_bytes() == before
    shutil.copy(album / "Roy_Moore/0.jpg", album / "cut.jpg")
    assert index() == {"added": 1, "unchanged": 9}


def test_notices_every_kind_of_change(mien, album, photos, place, index, stored):
    index()
    mien("people", "a.db", "name", stored()["Roy_Moore/0"]["group"], "Roy")
    before = stored()
    (album / "Roy_Moore/0.jpg").rename(album / "renamed.jpg")
    os.utime(album / "Roy_Moore/1.jpg", (1, 1))
    Image.open(album / "Roy_Moore/2.jpg").resize((400, 400)).save(album / "Roy_Moore/2.jpg")
    shutil.copy(photos["Ann_Veneman"][3], album / "John_Snow/0.jpg")
    (album / "John_Snow/1.jpg").unlink()
    place("album/new.jpg", photos["Roy_Moore"][3])

    assert index() == {"added": 1, "changed": 2, "moved": 1, "unchanged": 5, "removed": 1}
    after = stored()
    assert after["album/renamed"] == before["Roy_Moore/0"]
    assert after["Roy_Moore/2"]["id"] == before["Roy_Moore/2"]["id"]
    assert after["John_Snow/0"]["group"] == before["Ann_Veneman/0"]["group"]
    assert after["album/new"]["name"] == "Roy"
    assert after["John_Snow/2"] == before["John_Snow/2"]
    assert "John_Snow/1" not in after


def test_follows_a_whole_collection_to_a_new_place(album, index, stored):
    index()
    before = stored()
    shutil.copytree(album, "elsewhere", copy_function=shutil.copyfile)
    shutil.rmtree(album)
    assert index("elsewhere", env={"MIEN_MODELS": "."}) == {"moved": 9}
    assert stored() == before


def test_a_missing_drive_deletes_nothing(mien, album, index, stored):
    (album / "John_Snow").rename("drive")
    (album / "John_Snow").symlink_to("../drive")
    index()
    before = stored()
    Path("drive").rename("unplugged")
    assert "John_Snow is missing" in mien("index", "a.db", "album").stderr
    Path("drive").mkdir()  # A mount point with nothing on it.
    assert index() == {"unchanged": 6}
    album.rename("away")
    assert "no such" in mien("index", "a.db", "album", status=2).stderr
    album.mkdir()
    assert "no pictures" in mien("index", "a.db", "album", status=2).stderr
    assert stored() == before


def test_other_folders_and_spoilt_files_keep_their_faces(album, index, stored):
    index()
    before = stored()
    (album / "John_Snow/0.jpg").unlink()
    (album / "Roy_Moore/0.jpg").write_bytes(b"spoilt")
    assert index("album/Roy_Moore", status=1) == {"unchanged": 2, "failed": 1}
    assert stored() == before


def test_a_rotation_search_is_done_once_and_kept(album, portrait, index, stored):
    Image.open(portrait).rotate(180).save(album / "scan.png")
    index()
    assert index("album", "--any-rotation") == {"changed": 10}
    assert index("album", "--any-rotation") == index() == {"unchanged": 10}
    assert stored("--like", portrait)["album/scan"]["similarity"] > 0.95
    assert stored()["album/scan"]["group"] == stored()["Roy_Moore/0"]["group"]


def test_two_faces_of_one_photo_are_two_people(mien, album, photos, index):
    twins = Image.new("RGB", (500, 250))
    for number in range(2):
        twins.paste(Image.open(photos["Roy_Moore"][3 + number]), (250 * number, 0))
    twins.save(album / "twins.png")
    index()
    groups = [face["group"] for face in mien("faces", "a.db", "--json").lines[-1]["faces"]]
    assert len(set(groups)) == len(groups) >= 2


def test_lists_by_likeness(mien, album, photos, index, stored):
    index()
    query = photos["Ann_Veneman"][3]
    alike = stored("--like", query)
    assert sorted(alike) == [f"Ann_Veneman/{number}" for number in range(3)]
    similarities = [face["similarity"] for face in alike.values()]
    assert similarities == sorted(similarities, reverse=True)
    nearest = next(iter(alike))
    compared = mien("compare", query, album / f"{nearest}.jpg", "--json").lines[0]
    assert similarities[0] == pytest.approx(compared["similarity"], abs=1e-3)
    assert list(stored("--like", query, "--top", 1)) == [nearest]
    assert len(stored("--like", query, "--threshold", "none")) == 9


def test_nothing_to_store_makes_no_gallery(mien, shared, place):
    place("album/empty.jpg", b"")
    assert "empty" in mien("index", "a.db", "album", "missing", status=2).stderr
    assert not Path("a.db").exists()
    for command in ("faces", "people"):
        assert "no such gallery" in mien(command, "a.db", status=2).stderr
