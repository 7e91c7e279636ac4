"""Asking `mien faces` who is where and when, and making albums of the answers."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

TAKEN = {
    "2019/roy.jpg": ("2019:12:31 23:59:59", ["Roy_Moore"]),
    "2020/both.jpg": ("2020:01:01 00:00:00", ["Roy_Moore", "John_Snow"]),
    "2020/john.jpg": ("2020:05:17 14:30:00", ["John_Snow"]),
    "2020 more/roy.jpg": ("2021:02:03 04:05:06", ["Roy_Moore", "Ann_Veneman"]),
    "nobody.jpg": (None, []),
}


@pytest.fixture
def ask(mien, shared, photos, index, tmp_path):
    for name, (taken, people) in TAKEN.items():
        picture, exif = Image.new("RGB", (500, 250)), Image.Exif()
        for place, person in enumerate(people):
            picture.paste(Image.open(photos[person][1]), (250 * place, 0))
        if taken:
            exif.get_ifd(0x8769)[0x9003] = taken
        Path("album", name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(f"album/{name}", exif=exif)
    os.utime("album/nobody.jpg", (0, datetime(2015, 6, 7).timestamp()))
    for person in ("Roy_Moore", "John_Snow"):
        mien("enroll", "a.db", "--name", person.partition("_")[0], photos[person][0])
    assert "found Roy (3), John (2)" in mien("index", "a.db", "album").stderr

    def ask(*words):
        paths = mien("faces", "a.db", "--paths", *words).stdout.splitlines()
        return [str(Path(path).relative_to(tmp_path / "album")) for path in paths]

    return ask


def test_together_without_when_and_where(mien, ask):
    assert ask("--with", "Roy", "--with", "john") == ["2020/both.jpg"]
    assert ask("--with", "Roy", "--without", "John") == ["2019/roy.jpg", "2020 more/roy.jpg"]
    assert ask("--without", "Roy", "--without", "John") == ["nobody.jpg"]
    assert ask("--since", 2020, "--until", 2020) == ["2020/both.jpg", "2020/john.jpg"]
    assert ask("--until", "2019-12-31") == ["2019/roy.jpg", "nobody.jpg"]
    assert ask("--since", "2020-05-17 14:30", "--with", "John") == ["2020/john.jpg"]
    assert ask("--under", "album/2020/") == ["2020/both.jpg", "2020/john.jpg"]
    Path("link").symlink_to("album")
    assert ask("link/2020/both.jpg", "album/2020", "./album/2019") == [
        "2019/roy.jpg",
        "2020/both.jpg",
        "2020/john.jpg",
    ]

    def names(*words):
        return [
            sorted(face["name"] for face in photo["faces"] if face["name"])
            for photo in mien("faces", "a.db", "--json", *words).lines
        ]

    assert names("album/2020/both.jpg") == [["John", "Roy"]]
    assert names("--name", "Roy", "--with", "John") == [["Roy"]]
    assert names("--like", "album/2019/roy.jpg", "--under", "album/2020") == [["Roy"]]


def test_pages_follow_each_other(ask, tmp_path):
    pages = [ask("--limit", 2)]
    while pages[-1]:
        pages.append(ask("--limit", 2, "--after", tmp_path / "album" / pages[-1][-1]))
    assert [path for page in pages for path in page] == sorted(TAKEN)
    assert [len(page) for page in pages] == [2, 2, 1, 0]


def test_a_wrong_question_is_explained(mien, ask):
    for words, cause in {
        "--name Roy --name John": "--with",
        "--with Ray": "Roy",
        "--since 2021-02-30": "not a date",
        "--since 17.5.2020": "not a date",
        "--since 2021 --until 2020": "is after",
        "--under elsewhere": "is indexed",
        "--copy": "--export",
        "--paths --json": "plain lines",
    }.items():
        assert cause in mien("faces", "a.db", *words.split(), status=2).stderr


def test_dates_come_from_sidecars_too(ask, index, place):
    description = (
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="1999-08"/>'
    )
    rdf = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{description}</rdf:RDF>'
    place("album/2020/john.jpg.xmp", rdf.encode())
    taken = {"photoTakenTime": {"timestamp": str(int(datetime(1999, 8, 9).timestamp()))}}
    place("album/nobody.jpg.json", json.dumps(taken).encode())
    index()
    assert ask("--since", "1999-08", "--until", "1999-08") == ["2020/john.jpg", "nobody.jpg"]


def test_a_gallery_of_format_2_answers_before_and_after_its_upgrade(ask, index):
    with closing(sqlite3.connect("a.db")) as database:
        for table in (
            "dates",
            "attributes",
            "scenes",
            "hidden",
            "group_refusals",
            "history_rows",
            "history",
            "group_means",
        ):
            database.execute(f"DROP TABLE {table}")
        database.execute("ALTER TABLE past_faces DROP COLUMN drawn_on")
        database.executescript(
            "DROP INDEX photos_by_group; DROP INDEX photos_by_size; PRAGMA user_version = 2"
        )
    before = Path("a.db").read_bytes()
    assert ask("--since", 2020, "--with", "Roy") == ["2020 more/roy.jpg", "2020/both.jpg"]
    assert Path("a.db").read_bytes() == before
    assert index() == {"unchanged": 5}
    Path("album").rename("away")
    assert ask("--since", 2020, "--with", "Roy") == ["2020 more/roy.jpg", "2020/both.jpg"]


def test_an_album_replaces_nothing_and_is_not_indexed(mien, ask, index, place):
    export = ("faces", "a.db", "--with", "Roy", "--export", "album/best")
    assert "3 files added" in mien(*export).stderr
    assert {path.name: path.resolve().parent.name for path in Path("album/best").glob("*.jpg")} == {
        "roy.jpg": "2019",
        "roy-2.jpg": "2020 more",
        "both.jpg": "2020",
    }
    assert "3 there already" in mien(*export).stderr
    assert index() == {"unchanged": 5}

    place("copies/both.jpg", b"mine")
    Path("album/2019/roy.jpg").unlink()
    for counts in ("2 files added", "2 there already"):
        result = mien(*export[:-1], "copies", "--copy", status=1)
        assert counts in result.stderr
        assert "2019/roy.jpg: the file is missing" in result.stderr
    assert Path("copies/both.jpg").read_bytes() == b"mine"
    assert Path("copies/both-2.jpg").read_bytes() == Path("album/2020/both.jpg").read_bytes()


def test_stored_embeddings_are_those_of_embed(mien, ask):
    (stored,) = mien("faces", "a.db", "album/2019", "--embeddings", "--json").lines
    (fresh,) = mien("embed", "album/2019", "--json").lines
    assert np.dot(stored["faces"][0]["embedding"], fresh["faces"][0]["embedding"]) > 0.9999
    assert "embedding_127" in mien("faces", "a.db", "--embeddings", "--csv").stdout


def test_attributes_are_stored_with_faces(mien, album, index):
    index()
    mien("train", "attribute", "album", "--output", "who.safetensors")
    assert index("album/Roy_Moore", "--attribute", "who.safetensors") == {"changed": 3}
    assert index("album/Roy_Moore", "--attribute", "who.safetensors") == {"unchanged": 3}
    photos = mien("faces", "a.db", "--json").lines
    labels = [photo["faces"][0].get("attributes", {}).get("who", {}).get("label") for photo in photos]
    assert labels == [None] * 6 + ["Roy_Moore"] * 3
    rows = mien("faces", "a.db", "--csv", "--attribute", "who").stdout.splitlines()
    assert "attributes_who_label" in rows[0]
    assert len({row.count(",") for row in rows}) == 1
