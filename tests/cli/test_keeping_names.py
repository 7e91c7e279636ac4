"""Whatever happens to files and options, a name stays with its person."""

import itertools
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance, ImageOps

NARROW = [["--min-face", 200], ["--min-score", 0.99], ["--detector", "none"], ["--detector", "haar"]]


@pytest.fixture
def names(mien):
    """The names in each photo of a.db, by its file's name."""

    def names():
        return {
            Path(line["file"]).name: sorted(face["name"] for face in line["faces"] if face["name"])
            for line in mien("faces", "a.db", "--json").lines
        }

    return names


@pytest.fixture
def pair(mien, photos, place, index, stored):
    """album/a.jpg and album/b.jpg, the only photos of Roy and of Ann."""
    place("album/a.jpg", photos["Roy_Moore"][0])
    place("album/b.jpg", photos["Ann_Veneman"][0])
    index()
    for photo, name in (("album/a", "Roy"), ("album/b", "Ann")):
        mien("people", "a.db", "name", stored()[photo]["group"], name)
    return Path("album/a.jpg"), Path("album/b.jpg")


def swap(a, b):
    a.rename("aside")
    b.rename(a)
    Path("aside").rename(b)


@pytest.mark.parametrize("with_sidecar", [False, True])
def test_a_replaced_file_hands_its_name_to_no_one(mien, cases, place, index, stored, names, with_sidecar):
    place("album/a.jpg", cases / "replaced-photo/first.jpg")
    index()
    mien("people", "a.db", "name", stored()["album/a"]["group"], "Bob")
    if with_sidecar:
        mien("faces", "a.db", "--write-xmp")
    place("album/a.jpg", cases / "replaced-photo/second.jpg")
    assert index() == {"changed": 1}
    assert names() == {"a.jpg": []}
    if with_sidecar:
        mien("faces", "a.db", "--write-xmp")
        assert "Bob" not in Path("album/a.jpg.xmp").read_text()
    place("album/back.jpg", cases / "replaced-photo/first.jpg")
    index()
    assert names() == {"a.jpg": [], "back.jpg": ["Bob"]}


@pytest.mark.parametrize("with_sidecars", [False, True])
def test_swapped_and_renumbered_files_keep_their_faces(mien, pair, index, stored, with_sidecars):
    if with_sidecars:
        mien("faces", "a.db", "--write-xmp")  # They stay behind.
    before = stored()
    swap(*pair)
    assert index() == {"moved": 2}
    assert stored() == {"album/a": before["album/b"], "album/b": before["album/a"]}
    pair[1].rename("album/c.jpg")
    pair[0].rename(pair[1])
    assert index() == {"moved": 2}
    assert stored() == {"album/b": before["album/b"], "album/c": before["album/a"]}


def test_a_sidecar_that_mien_wrote_names_no_later_picture(mien, pair, photos, place, index, names):
    mien("faces", "a.db", "--write-xmp")
    pair[0].rename("album/z.jpg")
    index()
    place("album/a.jpg", photos["John_Snow"][0])
    index()
    assert names() == {"a.jpg": [], "b.jpg": ["Ann"], "z.jpg": ["Roy"]}
    Path("a.db").unlink()
    index()
    assert names() == {"a.jpg": [], "b.jpg": ["Ann"], "z.jpg": []}
    sidecar = Path("album/a.jpg.xmp")
    sidecar.write_text(sidecar.read_text().replace("Roy", "John"))  # As another program would correct it.
    index()
    assert names()["a.jpg"] == ["John"]


def test_a_region_that_an_edit_left_over_someone_else_names_no_one(mien, photos, index):
    both = Image.new("RGB", (500, 250))
    for left, person in ((0, "Roy_Moore"), (250, "Ann_Veneman")):
        both.paste(Image.open(photos[person][0]), (left, 0))
    region = "-RegionInfo={RegionList=[{Area={X=0.25,Y=0.5,W=0.2,H=0.5},Name=Roy,Type=Face}]}"
    for image, side in ((both, 0), (ImageOps.mirror(both), 1)):
        image.save("both.jpg")
        subprocess.run(["exiftool", "-q", "-overwrite_original", region, "both.jpg"], check=True)
        index("both.jpg")
        faces = mien("faces", "a.db", "--json").lines[0]["faces"]
        assert [face["box"][0] // 250 for face in faces if face["name"]] == [side]


def test_names_follow_their_faces_when_only_the_orientation_changes(mien, photos, index):
    def left_to_right():
        faces = mien("faces", "a.db", "--json").lines[0]["faces"]
        return sorted((face for face in faces if face["box"][2] > 80), key=lambda face: face["box"])

    both = Image.new("RGB", (500, 250))
    for left, person in ((0, "Roy_Moore"), (250, "Ann_Veneman")):
        both.paste(Image.open(photos[person][0]), (left, 0))
    both.save("both.jpg")
    index("both.jpg")
    for face, name in zip(left_to_right(), ("Roy", "Ann"), strict=True):
        mien("people", "a.db", "name", face["group"], name)
    for orientation, expected in ((2, ["Ann", "Roy"]), (1, ["Roy", "Ann"]), (3, ["Ann", "Roy"])):
        subprocess.run(
            ["exiftool", "-q", "-overwrite_original", f"-Orientation#={orientation}", "both.jpg"], check=True
        )
        index("both.jpg")
        assert [face["name"] for face in left_to_right()] == expected


@pytest.mark.parametrize("options", NARROW)
def test_no_search_option_erases_a_named_or_corrected_face(mien, pair, photos, place, index, options):
    def known():
        lines = mien("faces", "a.db", "--json").lines
        return {
            face["id"]: (face["name"], face["group"])
            for line in lines
            for face in line["faces"]
            if face["id"] in ids
        }

    for number in (1, 2):
        place(f"album/roy{number}.jpg", photos["Roy_Moore"][number])
    index()
    ids = [
        face["id"] for line in mien("faces", "a.db", "--json").lines for face in line["faces"] if face["name"]
    ]
    mien("people", "a.db", "detach", ids[-1])
    before = known()
    assert len(before) == 4
    index("album", *options)
    assert known() == before
    Image.open(pair[1]).resize((240, 240)).save(pair[1])
    index("album", *options)
    assert known() == before
    assert mien("identify", "a.db", photos["Ann_Veneman"][1], "--json").lines[0]["faces"][0]["name"] == "Ann"


def test_a_plain_run_brings_back_a_face_that_an_earlier_release_erased(pair, index, names):
    with closing(sqlite3.connect("a.db")) as database, database:
        database.executescript("""
            PRAGMA foreign_keys = ON;
            INSERT INTO past_faces
              SELECT photos.content, face, x, y, faces.width, faces.height, person, face_group, '', '', NULL
              FROM sightings JOIN faces ON faces.id = face JOIN photos ON photos.id = photo
              WHERE person NOTNULL;
            DELETE FROM faces;
            UPDATE photos SET search = 'min_face=200';""")
    assert index() == {"changed": 2}
    assert names() == {"a.jpg": ["Roy"], "b.jpg": ["Ann"]}
    assert index() == {"unchanged": 2}


def test_an_unmounted_bind_mount_deletes_nothing(mien, pair, portrait, place, index, names):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
        pytest.skip("this machine lets no test mount a folder")
    place("drive/c.jpg", portrait)
    Path("album/mount").mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount --bind drive album/mount && exec "$@"', "sh"]
    assert index(launcher=mount) == {"added": 1, "unchanged": 2}
    assert "mount is missing" in mien("index", "a.db", "album").stderr
    assert names()["c.jpg"] == ["Roy"]
    assert index("album", "--prune") == {"unchanged": 2, "removed": 1}


@pytest.mark.parametrize("is_left_empty", [False, True])
def test_a_root_that_is_gone_is_dropped_on_request(mien, pair, index, names, is_left_empty):
    Path("album").rename("away")
    if is_left_empty:
        Path("album").mkdir()
    assert "--prune" in mien("index", "a.db", "album/", status=2).stderr
    assert index("album/", "--prune") == {"removed": 2}
    assert names() == {}
    mien("index", "a.db", "typo", "--prune", status=2)
    index("away")
    assert names() == {"a.jpg": ["Roy"], "b.jpg": ["Ann"]}


EDITS = [
    lambda image: image.resize((image.width * 9 // 10, image.height * 9 // 10)),
    lambda image: image.crop((8, 8, image.width - 8, image.height - 8)),
    lambda image: ImageEnhance.Brightness(image).enhance(1.1),
    ImageOps.mirror,
]


class Model:
    """A small collection, and what must be true of it. Each file has one person in its middle."""

    def __init__(self, mien, lfw, seed):
        self.mien, self.random, self.made = mien, random.Random(seed), 0
        folders = [folder for folder in sorted(lfw.iterdir()) if len(list(folder.iterdir())) >= 3]
        self.unused = [
            photo for folder in self.random.sample(folders, 8) for photo in sorted(folder.iterdir())[:3]
        ]
        self.random.shuffle(self.unused)
        self.files = {}  # The LFW photo that each path shows.
        self.named, self.detached = set(), set()  # Of those photos.
        Path("album").mkdir()
        for _ in range(6):
            self.add()

    def new_path(self):
        self.made += 1
        return Path(f"album/{self.made}.jpg")

    def some(self, count=1):
        return self.random.sample(sorted(self.files), count)

    def add(self, path=None):
        if self.unused:
            path = path or self.new_path()
            self.files[path] = self.unused.pop()
            shutil.copyfile(self.files[path], path)

    def replace(self):
        self.add(*self.some())

    def move(self):
        (path,) = self.some()
        self.files[path.rename(self.new_path())] = self.files.pop(path)

    def swap(self):
        a, b = self.some(2)
        swap(a, b)
        self.files[a], self.files[b] = self.files[b], self.files[a]

    def renumber(self):
        paths = [self.new_path(), *self.some(3)]
        for target, source in itertools.pairwise(paths):
            self.files[source.rename(target)] = self.files.pop(source)

    def edit(self):
        (path,) = self.some()
        self.random.choice(EDITS)(Image.open(path)).save(path, quality=95)

    def central_faces(self):
        """For each file, the faces over its middle."""
        return {
            Path(line["file"]).relative_to(Path.cwd()): [
                face
                for face in line["faces"]
                if face["landmarks"]
                and all(
                    0 < line[side] / 2 - face["box"][i] < face["box"][i + 2]
                    for i, side in enumerate(("width", "height"))
                )
            ]
            for line in self.mien("faces", "a.db", "--json").lines
        }

    def correct(self):
        (path,) = self.some()
        photo = self.files[path]
        for face in self.central_faces()[path][:1]:
            if face["name"] and self.random.random() < 0.3:
                self.mien("people", "a.db", "detach", face["id"])
                self.named.discard(photo)
                self.detached.add(photo)
            elif photo not in self.detached:
                self.mien("people", "a.db", "name", face["group"], photo.parent.name)
                self.named.add(photo)

    def index_and_check(self):
        self.mien(
            "index", "a.db", "album", *self.random.choice([[], [], [], ["--any-rotation"], *NARROW[:3]])
        )
        faces = self.central_faces()
        assert faces.keys() == self.files.keys()
        for path, photo in self.files.items():
            given = {face["name"] for face in faces[path]} - {None}
            assert given <= {photo.parent.name}, f"{path} has another's name"
            assert given or photo not in self.named, f"{path} has lost its name"
            assert not given or photo not in self.detached, f"{path} is no longer detached"


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_move_no_name_and_lose_none(mien, lfw, seed):
    model = Model(mien, lfw, seed)
    mien("index", "a.db", "album")
    for _ in range(12):
        for _ in range(2):
            model.correct()
        changes = [model.add, model.replace, model.move, model.swap, model.renumber, model.edit, model.edit]
        for change in model.random.choices(changes, k=model.random.randint(0, 3)):
            change()
        model.index_and_check()
