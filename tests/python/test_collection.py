"""Questions and corrections through the module."""

import datetime
from pathlib import Path

import pytest

import mien


@pytest.fixture
def collection(shared, album):
    collection = mien.Collection("a.db")
    collection.index(album, exclude="Ann*")
    for folder in ("Roy_Moore", "John_Snow"):
        face = collection.faces(under=album / folder / "0.jpg")[0][0]
        collection.name(face.group, folder.partition("_")[0])
    return collection


def test_questions(collection, album, photos, place):
    def folders(**query):
        return [Path(photo.file).parent.name for photo in collection.faces(**query)]

    assert folders(with_="Roy") == folders(without=["John"]) == ["Roy_Moore"] * 3
    assert folders(with_=collection.find("Roy").person, since=datetime.date(2000, 1, 1), max_files=1) == [
        "Roy_Moore"
    ]
    assert folders(with_=["Roy", "John"]) == folders(until=1999) == []
    assert collection.faces(who="Roy", embeddings=True)[0][0].embedding.shape == (128,)
    assert collection.export_album("out", with_="John", copy=True) == mien.ExportSummary(3, 0, [])
    place("more/a.jpg", photos["Roy_Moore"][3])
    assert [(someone.name, someone.faces) for someone in collection.index("more").found] == [("Roy", 1)]


def test_corrections_and_undo(collection, album):
    before = collection.people()
    first, second, _ = (photo[0].id for photo in collection.faces(who="Roy"))
    assert collection.move(first, "John").faces == 4
    collection.reject([second])
    assert collection.hide("John").hidden
    assert "John" in [someone.name for someone in collection.hidden_people()]
    assert not collection.unhide("John").hidden
    assert collection.add(album / "Roy_Moore/0.jpg", (5, 5, 30, 30), "Ghost").name == "Ghost"
    assert [group.name for group in collection.unname("Roy")] == [None]
    assert all(isinstance(each, mien.Suggestion) for each in collection.suggest())
    assert [collection.undo() for _ in range(6)] == ["unname", "add", "unhide", "hide", "reject", "move"]
    assert collection.people() == before


def test_dismissing_and_the_order_by_date(collection):
    collection.dismiss("John", "Roy")
    assert collection.undo() == "dismiss"
    with pytest.raises(mien.Error, match="one person"):
        collection.dismiss(["Roy"], "Roy")
    by_path, by_date = (
        [photo.file for photo in collection.faces(newest_first=flag)] for flag in (False, True)
    )
    assert by_date != by_path == sorted(by_date)
