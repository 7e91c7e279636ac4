"""Corrections with `mien people`, and a move to another embedder."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def people(mien, album, index):
    index()
    return lambda *words, **options: mien("people", "a.db", "--json", *words, **options)


def with_a_comment(jpeg):
    return b"\xff\xd8\xff\xfe\x00\x04hi" + jpeg.read_bytes()[2:]


def rows(sql, *values):
    with closing(sqlite3.connect("a.db")) as database:
        return database.execute(sql, values).fetchall()


def test_a_name_reaches_new_photos_and_identify(mien, people, photos, place, index, stored):
    group = stored()["Roy_Moore/0"]["group"]
    [roy] = people("name", group, "Roy").lines
    assert (roy["name"], roy["groups"], roy["faces"]) == ("Roy", [group], 3)
    assert people().lines[0] == roy
    [renamed] = people("rename", "Roy", "Judge Moore").lines
    assert renamed == roy | {"name": "Judge Moore"}
    new = place("album/new.jpg", photos["Roy_Moore"][3])
    assert mien("identify", "a.db", new, "--json").lines[0]["faces"][0]["person"] == roy["person"]
    index()
    assert stored()["album/new"]["name"] == "Judge Moore"


def test_namesakes_stay_apart_until_merged(people, stored):
    groups = [stored()[f"{name}/0"]["group"] for name in ("Roy_Moore", "John_Snow", "Ann_Veneman")]
    first, second = (people("rename", group, "Sam").lines[0]["person"] for group in groups[:2])
    assert f"{first}, {second}" in people("forget", "Sam", status=2).stderr
    assert len(stored("--name", "Sam")) == 6
    [merged] = people("merge", first, second, groups[2]).lines
    assert (merged["person"], merged["faces"]) == (second, 9)


def test_corrections_outlast_moves_edits_and_absence(people, album, photos, place, index, stored):
    faces = stored()
    people("merge", faces["John_Snow/0"]["group"], faces["Ann_Veneman/0"]["group"])
    people("name", faces["Roy_Moore/0"]["group"], "Roy")
    people("detach", faces["Roy_Moore/1"]["id"])

    def check(detached):
        index()
        now = stored()
        assert now[detached]["name"] is None
        assert now["Roy_Moore/0"]["name"] == "Roy"
        assert now["John_Snow/1"]["group"] == now["Ann_Veneman/1"]["group"]

    place("album/new.jpg", photos["Roy_Moore"][3])
    check("Roy_Moore/1")
    Image.open(album / "Roy_Moore/1.jpg").save(album / "Roy_Moore/1.jpg", quality=95)
    check("Roy_Moore/1")
    shutil.copy(album / "Roy_Moore/1.jpg", album / "copy.jpg")
    check("album/copy")
    (album / "copy.jpg").unlink()
    (album / "Roy_Moore/1.jpg").rename("away.jpg")
    (album / "John_Snow").rename("away")
    index()
    place("album/back.jpg", with_a_comment(Path("away.jpg")))
    Path("away").rename(album / "John_Snow")
    check("album/back")


def test_forget_erases_the_bytes_and_lasts(mien, people, album, photos, index, stored):
    names = ["Zebulon Quixote", "Xanthippe Yeats"]
    people("name", stored()["Roy_Moore/0"]["group"], names[0])
    mien("enroll", "a.db", "--name", names[0], photos["Roy_Moore"][3])
    mien("faces", "a.db", "--write-xmp")
    people("rename", *names)
    blobs = rows("SELECT embedding, image FROM faces JOIN crops ON face = id WHERE person NOTNULL")
    traces = [name.encode() for name in names] + [
        blob[len(blob) // 2 :][:32] for row in blobs for blob in row
    ]
    assert all(trace in Path("a.db").read_bytes() for trace in traces[: 2 + 1])
    assert people("forget", names[1]).lines == [{"erased": 4}]

    shutil.copy(photos["Roy_Moore"][3], album / "enrolled.jpg")
    (album / "Roy_Moore").rename(album / "Moved")
    shutil.copy(photos["Roy_Moore"][4], album / "tagged.jpg")
    shutil.copy(album / "Moved/0.jpg.xmp", album / "tagged.jpg.xmp")
    for options in ([], ["--min-score", 0.7]):
        content = b"".join(file.read_bytes() for file in Path().glob("a.db*"))
        assert not any(trace in content for trace in traces)
        index("album", *options)
        assert not stored("--like", photos["Roy_Moore"][0])
    assert len(stored("--like", photos["John_Snow"][0])) == 3


def test_forgetting_follows_an_edit_but_not_a_replacement(people, album, photos, place, index, stored):
    people("forget", stored()["Roy_Moore/0"]["group"])
    folder = album / "Roy_Moore"
    Image.open(folder / "0.jpg").resize((500, 500)).save(folder / "0.jpg")
    place("album/Roy_Moore/rated.jpg", with_a_comment(folder / "1.jpg"))
    shutil.copy(photos["Ann_Veneman"][3], folder / "2.jpg")
    index()
    faces = stored()
    assert faces["Roy_Moore/0"] is faces["Roy_Moore/rated"] is None
    assert faces["Roy_Moore/2"]["group"] == faces["Ann_Veneman/0"]["group"]


def test_part_of_a_person_is_not_forgotten_for_the_whole(people, stored):
    groups = [stored()[f"{name}/0"]["group"] for name in ("Roy_Moore", "John_Snow")]
    for group in groups:
        people("name", group, "Sam")
    assert "only part of person" in people("forget", groups[0], status=2).stderr


def test_corrections_reach_enrolled_portraits(mien, people, album, photos, index, stored):
    mien("enroll", "a.db", "--name", "Roy", album / "Roy_Moore/0.jpg")
    person = people("rename", "Roy", "Judge").lines[0]["person"]
    again = mien("enroll", "a.db", "--name", "Roy", *photos["Roy_Moore"][::3], "--json").lines
    assert {line["faces"][0]["person"] for line in again} == {person}
    other = mien("enroll", "a.db", "--name", "Roy", album / "John_Snow/0.jpg", "--json").lines
    assert other[0]["faces"][0]["person"] != person

    people("detach", stored()["John_Snow/0"]["id"])
    assert mien("identify", "a.db", album / "John_Snow/0.jpg", "--json").lines[0]["faces"][0]["name"] is None


def test_a_refused_correction_changes_nothing(people, stored):
    face = stored()["Roy_Moore/0"]
    before = Path("a.db").read_bytes()
    for words, cause in [
        (["name", 9999, "Ada"], "no person or group 9999"),
        (["name", "Ada", face["group"]], "not the number of a group"),
        (["name", face["group"], " "], "empty"),
        (["name", face["group"], "Ada", "King"], "too many"),
        (["merge", face["group"], "Nobody"], "no one is named Nobody"),
        (["detach", face["id"], 9999], "no face 9999"),
        (["forget"], "too few"),
        (["delete", "Ada"], "no action"),
    ]:
        assert cause in people(*words, status=2).stderr
    assert Path("a.db").read_bytes() == before


def test_moves_to_another_embedder_and_back(mien, people, album, portrait, small_embedder, stored):
    def embeddings():
        return np.array([np.frombuffer(row[0], "<f4") for row in rows("SELECT embedding FROM faces")])

    people("name", stored()["Roy_Moore/0"]["group"], "Roy")
    faces, before = stored(), embeddings()
    assert (
        "built with mobilefacenet"
        in mien("index", "a.db", "album", "--embedder", small_embedder, status=2).stderr
    )
    album.rename("away")
    mien("reembed", "a.db", "--embedder", small_embedder)
    assert embeddings().shape == (len(before), 8)
    assert mien("identify", "a.db", portrait, "--json").lines[0]["faces"][0]["name"] == "Roy"
    mien("reembed", "a.db", "--embedder", "mobilefacenet")
    assert stored() == faces
    assert (embeddings() * before).sum(axis=1).min() > 0.95
