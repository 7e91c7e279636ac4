"""Moving, hiding, rejecting and adding faces, suggestions, and undo."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def people(mien, album, index):
    index()
    return lambda *words, **options: mien("people", "a.db", "--json", *words, **options)


@pytest.fixture
def named(people, stored):
    """Roy and John have names, and Ann has none. Gives the central faces."""
    for name in ("Roy_Moore", "John_Snow"):
        people("name", stored()[f"{name}/0"]["group"], name.partition("_")[0])
    return stored()


def names_of(faces, folder):
    return [face and face["name"] for key, face in faces.items() if key.startswith(folder)]


def test_a_moved_face_stays_with_its_new_person(people, named, stored, index, place, album):
    result = people("move", named["Roy_Moore/1"]["id"], f"face:{named['Ann_Veneman/0']['id']}", "John")
    assert result.lines[0]["faces"] == 5
    assert "of Roy in" in result.stderr
    place("album/Roy_Moore/3.jpg", album / "Roy_Moore/1.jpg")
    index()
    assert names_of(stored(), "Roy") == ["Roy", "John", "Roy", "John"]
    people("move", named["Roy_Moore/1"]["id"], "Roy")
    index()
    assert names_of(stored(), "Roy") == ["Roy"] * 4


def test_a_name_that_is_taken_away_does_not_come_back(mien, people, named, stored, index, photos, place):
    people("merge", named["Ann_Veneman/0"]["group"], "Roy")
    people("unname", named["Ann_Veneman/0"]["group"])
    mien("enroll", "a.db", "--name", "John", photos["John_Snow"][3])
    people("unname", "John")
    place("album/Ann_Veneman/3.jpg", photos["Ann_Veneman"][3])
    index()
    assert {someone["name"] for someone in people().lines} == {"Roy", None}
    assert names_of(stored(), "Ann") == [None] * 4
    assert "has no name" in people("unname", named["Ann_Veneman/0"]["group"], status=2).stderr


def test_a_hidden_stranger_stays_hidden_in_new_photos(mien, people, named, stored, index, photos, place):
    group = named["Ann_Veneman/0"]["group"]
    people("hide", group)
    place("album/Ann_Veneman/3.jpg", photos["Ann_Veneman"][3])
    index()
    assert group not in [someone["group"] for someone in people().lines]
    hidden = [someone for someone in people("--with-hidden").lines if someone["hidden"]]
    assert [(someone["group"], someone["faces"]) for someone in hidden] == [(group, 4)]
    assert [face for key, face in stored().items() if key.startswith("Ann")] == [None] * 4
    assert len(stored("--name", group)) == 4
    assert all(stored("--with-hidden").values())
    people("unhide", group)
    assert all(stored().values())


def test_what_is_no_face_stays_out_of_copies_too(people, named, stored, index, place, album):
    people("reject", named["Roy_Moore/1"]["id"])
    place("album/Roy_Moore/3.jpg", album / "Roy_Moore/1.jpg")
    index("album", "--any-rotation")
    assert names_of(stored(), "Roy") == ["Roy", None, "Roy", None]
    assert stored()["Roy_Moore/3"] is None


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_a_missed_face_is_added_by_its_box(mien, index, stored, portrait, preset):
    Path("album").mkdir()
    picture = Image.new("RGB", (500, 250), "grey")
    picture.paste(Image.open(portrait))
    picture.save("album/a.png")
    index("album", "--min-score", 0.999, "--preset", preset)
    add = ("people", "a.db", "--json", "add", "album/a.png")
    (face,) = mien(*add, "70,60,110,130", "Roy").lines
    (hidden_one,) = mien(*add, "300,50,80,90").lines
    assert (face["name"], hidden_one["name"], hidden_one["box"]) == ("Roy", None, [300, 50, 80, 90])
    assert mien("identify", "a.db", portrait, "--json").lines[0]["faces"][0]["name"] == "Roy"
    assert f"face {face['id']}" in mien(*add, "70,60,110,130", status=2).stderr
    assert "outside" in mien(*add, "900,60,110,130", status=2).stderr
    index("album", "--min-score", 0.9)
    (photo,) = mien("faces", "a.db", "--json").lines
    assert {each["id"] for each in photo["faces"]} == {face["id"], hidden_one["id"]}


@pytest.mark.parametrize("turned", [False, True])
def test_a_drawn_face_comes_back_with_its_file(mien, index, portrait, place, turned):
    place("album/other.jpg", portrait)
    picture = Image.new("RGB", (500, 500), "grey")
    picture.paste(Image.open(portrait))
    picture.save("album/a.jpg")
    index()
    mien("people", "a.db", "add", "album/a.jpg", "300,50,80,90", "Ghost")
    Path("album/a.jpg").unlink()
    index()
    exif = Image.Exif()
    exif[0x0112] = 3 if turned else 1
    picture.save("album/a.jpg", exif=exif)
    index()
    (photo,) = mien("faces", "a.db", "album/a.jpg", "--json").lines
    named = [(face["name"], face["box"]) for face in photo["faces"] if face["name"]]
    assert named == ([] if turned else [("Ghost", [300, 50, 80, 90])])


def test_suggestions_come_best_first_and_respect_corrections(people, named, stored):
    face = named["Roy_Moore/1"]["id"]
    people("move", face, "Roy M.")
    assert not people("suggest", "Roy").lines
    people("undo")
    with closing(sqlite3.connect("a.db")) as database, database:  # As if grouping had left it alone.
        database.execute("INSERT INTO face_groups VALUES (99, NULL, 1, NULL)")
        database.execute("UPDATE sightings SET face_group = 99 WHERE face = ?", [face])
        database.execute("UPDATE faces SET person = NULL WHERE id = ?", [face])
    rows = people("suggest").lines
    assert (rows[0]["from"], rows[0]["name"], rows[0]["face"]) == (99, "Roy", face)
    assert [row["similarity"] for row in rows] == sorted((row["similarity"] for row in rows), reverse=True)
    people("merge", rows[0]["from"], rows[0]["into"])
    assert stored()["Roy_Moore/1"]["name"] == "Roy"


def test_a_number_can_say_what_it_is(people, named):
    ann = named["Ann_Veneman/2"]
    result = people("name", f"face:{ann['id']}", "Ann")
    assert f"group {ann['group']} (3 faces, as in " in result.stderr
    assert "Ann_Veneman" in result.stderr
    assert "not of a group" in people("hide", f"group:{result.lines[0]['person']}", status=2).stderr
    assert "not the number of a face" in people("detach", f"group:{ann['group']}", status=2).stderr


def state_of(path):
    """Every row but the history's, the counters of ids, and the means, which are made again when needed."""
    with closing(sqlite3.connect(path)) as database:
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'history*'"
        return {
            table: sorted(database.execute(f"SELECT * FROM {table}"), key=repr)
            for (table,) in database.execute(tables).fetchall()
            if table not in ("sqlite_sequence", "group_means")
        }


@pytest.mark.parametrize("seed", range(4))
def test_any_corrections_undone_restore_every_row(mien, people, index, album, photos, place, seed):
    chance = random.Random(seed)
    place("album/copy.jpg", album / "Roy_Moore/1.jpg")
    place("book.vcf", b"BEGIN:VCARD\nFN:Ada\nEMAIL:a@example.org\nPHOTO:album/John_Snow/0.jpg\nEND:VCARD\n")
    mien("enroll", "a.db", "book.vcf", status=None)
    index()
    mien("enroll", "a.db", "--name", "Bob", photos["Ann_Veneman"][3])
    states = [state_of("a.db")]
    for _ in range(30):
        rows = states[-1]
        subjects = [row[0] for row in rows["people"] + rows["face_groups"]]
        who, other = (chance.choice(subjects) for _ in range(2))
        faces = [row[0] for row in chance.sample(rows["faces"], 2)]
        name = chance.choice(["Ada", "Bob", "Cy", "Di"])
        words = chance.choice(
            [
                *(["name", who, name], ["rename", who, name], ["unname", who], ["merge", who, other]),
                *(["move", *faces, name], ["move", faces[0], who], ["detach", *faces], ["reject", faces[0]]),
                *(["hide", who], ["unhide", who], ["add", "album/copy.jpg", "5,5,30,30", name]),
            ]
        )
        if people(*words, status=None).status == 0:
            states.append(state_of("a.db"))
        assert state_of("a.db") == states[-1], words
    assert len(states) > 15
    for before in reversed(states[:-1]):
        people("undo")
        assert state_of("a.db") == before
    assert "no correction to undo" in people("undo", status=2).stderr


def test_undo_still_works_after_an_index(people, named, stored, index, photos, place):
    people("merge", "John", "Roy")
    people("detach", named["Ann_Veneman/0"]["id"])
    for name in photos:
        place(f"album/{name}/3.jpg", photos[name][3])
    shutil.move("album/Roy_Moore/0.jpg", "gone.jpg")
    index()
    assert [people("undo").lines[0]["undone"] for _ in range(3)] == ["detach", "merge", "name"]
    index()
    faces = stored()
    assert (names_of(faces, "Roy"), names_of(faces, "John")) == (["Roy"] * 3, [None] * 4)
    assert len({face["group"] for key, face in faces.items() if key.startswith("Ann")}) == 1


def test_undo_reaches_copies_and_returned_files(people, named, stored, index, album, place):
    people("move", named["Roy_Moore/1"]["id"], named["Roy_Moore/2"]["id"], "Zed")
    place("album/Roy_Moore/3.jpg", album / "Roy_Moore/1.jpg")
    place("album/John_Snow/3.jpg", album / "John_Snow/1.jpg")
    for source, target in (("album/Roy_Moore/2.jpg", "away.jpg"), ("away.jpg", "album/Roy_Moore/2.jpg")):
        shutil.move(source, target)
        index()
    assert "`move` that concerned Zed" in people("undo").stderr
    people("undo")
    index()
    assert (names_of(stored(), "Roy"), names_of(stored(), "John")) == (["Roy"] * 4, [None] * 4)


def test_forgetting_erases_a_person_from_the_history_and_nobody_else(people, stored):
    groups = [stored()[f"{name}/0"]["group"] for name in ("Roy_Moore", "John_Snow", "Ann_Veneman")]
    people("name", groups[2], "Keeper")
    people("name", groups[0], "Firstname")
    people("rename", "Firstname", "Secondname")
    people("name", groups[1], "Thirdname")
    people("merge", "Secondname", "Thirdname")
    people("forget", "Thirdname")
    assert not any(name in Path("a.db").read_bytes() for name in (b"Firstname", b"Secondname", b"Thirdname"))
    assert people("undo").lines == [{"undone": "name"}]
    people("undo", status=2)
    assert not any(someone["name"] for someone in people().lines)

    people("name", groups[2], "Lastname")
    people("unname", "Lastname")
    assert "Undo that first" in people("forget", "lastname", status=2).stderr
    assert f"forgot group {groups[2]} (3 faces" in people("forget", groups[2]).stderr
    assert b"Lastname" not in Path("a.db").read_bytes()
