"""`mien train eigenfaces` and `mien train gabor`: their inputs, files and refusals."""

import json
from pathlib import Path

import pytest
from PIL import Image

METHODS = ["eigenfaces", "gabor"]


@pytest.fixture
def people(shared, place):
    """Three pictures each of three people, under people/."""
    for person in (1, 2, 3):
        for number in (1, 2, 3):
            place(f"people/s{person}/{number}.pgm", shared / f"data/orl-faces/s{person}/{number}.pgm")
    return Path("people")


@pytest.fixture
def train(mien):
    def train(method, data, *options, status=0):
        command = ["train", method, data, "--detector", "none", "--output", "model.safetensors", "--json"]
        return mien(*command, *options, status=status)

    return train


def counts(result):
    [line] = result.lines
    return line["people"], line["faces"], line["skipped"]


def with_metadata(data, **changes):
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    header["__metadata__"] |= changes
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[start:]


@pytest.mark.parametrize("method", METHODS)
def test_a_model_works_with_every_command(mien, train, people, method):
    assert counts(train(method, people)) == (3, 9, 0)
    model = ["--embedder", "model.safetensors", "--json"]
    [line] = mien("embed", people / "s1/1.pgm", *model).lines
    assert line["faces"][0]["box"] == [0, 0, 92, 112]  # The model remembers its detector.
    assert mien("compare", people / "s1/1.pgm", people / "s1/1.pgm", *model).lines[0]["same"]
    assert not mien("compare", people / "s1/1.pgm", people / "s2/1.pgm", *model).lines[0]["same"]
    mien("enroll", "people.db", people, *model)
    named = mien("identify", "people.db", people, "--json").lines
    assert [line["faces"][0]["name"] for line in named] == ["s1"] * 3 + ["s2"] * 3 + ["s3"] * 3

    train(method, people, "--components", 2)
    assert "another version" in mien("identify", "people.db", people, status=2).stderr


@pytest.mark.parametrize("method", METHODS)
def test_two_photos_are_enough_without_a_network(mien, photos, place, method):
    for name in ("Roy_Moore", "John_Snow"):
        place(f"people/{name}.jpg", photos[name][0])
    offline = {"MIEN_MODELS": "nowhere"}
    trained = mien("train", method, "people", "--detector", "haar", "--output", "model", env=offline)
    assert "threshold is rough" in trained.stderr
    mien("enroll", "people.db", "people", "--embedder", "model", env=offline)
    named = mien("identify", "people.db", "people", "--json", env=offline).lines
    assert [line["faces"][0]["name"] for line in named] == ["John_Snow", "Roy_Moore"]


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("", "{path},{label}\n", "utf-8"),
        ("Label;File Name\r\n", '"{label}";{path}\r\n', "utf-8-sig"),
        ("My faces\n\npath\tlabel\tnote\n", "{path}\t {label} \tsharp, recent\n", "utf-16"),
    ],
)
def test_a_list_gives_the_folders_model(train, people, header, row, encoding):
    train("eigenfaces", people)
    expected = Path("model.safetensors").read_bytes()
    rows = [row.format(path=path, label=path.parent.name) for path in sorted(people.glob("*/*"))]
    Path("list.csv").write_bytes((header + "".join(rows)).encode(encoding))
    train("eigenfaces", "list.csv")
    assert Path("model.safetensors").read_bytes() == expected


def test_a_list_s_paths_all_start_from_one_folder(train, people, place):
    paths = sorted(people.glob("*/*"))
    listed = place("lists/list.csv", "".join(f"{path},{path.parent.name}\n" for path in paths).encode())
    result = train("eigenfaces", listed)
    assert counts(result) == (3, 9, 0)
    assert "start from the working folder" in result.stderr

    for path in paths[1:]:
        place(f"lists/{path}", path)
    result = train("eigenfaces", listed, status=1)
    assert counts(result) == (3, 8, 1)  # The working folder's file of the same name is not taken.
    assert f"lists/{paths[0]}: there is no such file" in result.stderr
    assert "working folder" not in result.stderr


def test_a_row_may_be_a_windows_path_or_a_folder(train, people, place):
    place("odd\\name.pgm", people / "s3/1.pgm")
    rows = ["people\\s1\\1.pgm,Ada", "people/s2,Bo", "odd\\name.pgm,Cy", "rtsp://me:secret@camera/1,Cy"]
    result = train("eigenfaces", place("list.csv", "\n".join(rows).encode()), status=1)
    assert counts(result) == (3, 5, 1)
    assert "secret" not in result.stderr


def test_a_list_in_damaged_utf16_is_refused(train, place):
    cut = place("list.csv", "a.pgm,Ada".encode("utf-16")[:-1])
    assert "list.csv: the file is damaged UTF-16" in train("gabor", cut, status=2).stderr


def test_a_hostile_list_is_refused_quickly(train, place):
    quotes = place("quotes.csv", b" " * 2**20 + b"a" + b'"' * 2**20)
    assert "limit of 10000000 fields" in train("gabor", place("lines.csv", b"\n" * 10**7), status=2).stderr
    assert "no labelled pictures" in train("gabor", quotes, status=2).stderr


def test_bad_rows_are_named_and_the_rest_is_learnt(train, people, place):
    place("empty.pgm", b"")
    rows = ["people/s1/1.pgm,Ada King", "people/s1/2.pgm,Ada\u00a0King", "people/s2/1.pgm,Bo"]
    Path("list.csv").write_text("\n".join([*rows, "people/s3/1.pgm", "gone.pgm,Bo", "empty.pgm,Bo"]))
    result = train("gabor", "list.csv", status=1)
    assert counts(result) == (2, 3, 3)
    assert all(place in result.stderr for place in ("list.csv, line 4", "gone.pgm", "empty.pgm"))


@pytest.mark.parametrize("method", METHODS)
def test_repeats_count_once_and_sizes_may_differ(train, people, place, method):
    place("people/s1/again.pgm", people / "s1/1.pgm")
    Image.open(people / "s2/1.pgm").resize((40, 60)).save(people / "s2/small.png")
    result = train(method, people)
    assert counts(result) == (3, 10, 0)
    assert "repeat" in result.stderr

    place("people/s3/stolen.pgm", people / "s1/1.pgm")
    assert "which is labelled s1" in train(method, people, status=1).stderr


@pytest.mark.parametrize("method", METHODS)
def test_what_cannot_be_learnt_leaves_the_old_model(train, people, place, method):
    old = place("model.safetensors", b"old")
    place("one/s1/1.pgm", people / "s1/1.pgm")
    place("one/s1/2.pgm", people / "s1/2.pgm")
    assert "at least 2 people" in train(method, "one", status=2).stderr
    assert "no labelled pictures" in train(method, place("none.csv", b"path,label\n"), status=2).stderr
    Path("flat").mkdir()
    for grey in (10, 200):
        Image.new("L", (20, 20), grey).save(f"flat/{grey}.png")
    assert "do not differ" in train(method, "flat", status=2).stderr
    assert old.read_bytes() == b"old"


def test_the_picture_shows_the_mean_and_the_eigenfaces(train, people):
    [line] = train("eigenfaces", people, "--components", 3, "--picture", "faces.png").lines
    assert line["dimensions"] == 3
    assert Image.open("faces.png").size == (4 * 92, 112)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-100], "cut off"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: with_metadata(data, version="2"), "upgrade mien"),
        (lambda data: with_metadata(data, width="91"), "damaged"),
        (lambda data: with_metadata(data, format="pt"), "not an embedder"),
    ],
)
def test_a_bad_model_is_refused_by_name(mien, train, people, place, damage, cause):
    train("eigenfaces", people)
    place("bad.safetensors", damage(Path("model.safetensors").read_bytes()))
    error = mien("embed", people, "--embedder", "bad.safetensors", status=2).stderr
    assert "bad.safetensors" in error
    assert cause in error
