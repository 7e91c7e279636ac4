"""`mien train attribute`, `mien classify` and `--attribute`."""

import csv
import io
import os
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def people(photos, place):
    """Three photos each of three people, under people/."""
    for name, own in photos.items():
        for photo in own[:3]:
            place(f"people/{name}/{photo.name}", photo)
    return Path("people")


@pytest.fixture
def train(mien, people):
    def train(*options, data=people, output="who.safetensors", status=0):
        return mien("train", "attribute", data, "--output", output, *options, status=status)

    return train


def labels_of(result, name="who"):
    return [
        max(line["faces"], key=lambda face: face["box"][2])["attributes"][name]["label"]
        for line in result.lines
    ]


@pytest.mark.parametrize("kind", ["picture", "face", "embedding"])
def test_every_input_learns_its_lessons(mien, train, people, kind):
    [line] = train("--input", kind, "--json").lines
    assert (line["labels"], line["accuracy"]) == (["Ann_Veneman", "John_Snow", "Roy_Moore"], 1)
    assert line["confusion"] == [[3, 0, 0], [0, 3, 0], [0, 0, 3]]
    assert len(line["curve"]) == 100
    result = mien("classify", "who.safetensors", people, "--json")
    assert labels_of(result) == [label for label in line["labels"] for _ in range(3)]
    face = result.lines[0]["faces"][0]
    assert "embedding" not in face
    assert (face["box"] == [0, 0, 250, 250]) == (kind == "picture")


def test_embeddings_generalise_and_need_their_embedder(mien, train, photos, small_embedder):
    train("--input", "embedding")
    assert labels_of(
        mien("classify", "who.safetensors", *(own[3] for own in photos.values()), "--json")
    ) == list(photos)
    refused = mien("classify", "who.safetensors", "people", "--embedder", small_embedder, status=2)
    assert "embeddings of mobilefacenet" in refused.stderr


def test_other_commands_take_several_models(mien, train, gallery, portrait):
    train()
    train("--input", "picture", "--size", "16x16", output="scene.safetensors")
    models = ["--attribute", "who.safetensors", "--attribute", "scene.safetensors"]
    for command in (["detect"], ["embed"], ["identify", gallery], ["enroll", "new.db"]):
        result = mien(*command, portrait, *models, "--json")
        assert labels_of(result) == labels_of(result, "scene") == ["Roy_Moore"]
        assert len(result.lines[0]["faces"][0]["landmarks"]) == 5
    [row] = csv.DictReader(io.StringIO(mien("detect", portrait, *models, "--csv").stdout))
    assert (row["attributes_scene_label"], row["pose_direction"]) == ("Roy_Moore", "straight")
    assert "Roy_Moore" in mien("detect", portrait, *models, "--draw", "drawn").stdout.splitlines()[1].split()
    assert "rename one" in mien("detect", portrait, *models[:2], *models[:2], status=2).stderr


def test_a_seed_repeats_a_run_on_any_number_of_threads(train):
    def model(*options):
        train("--epochs", 5, *options)
        return Path("who.safetensors").read_bytes()

    assert model("--seed", 3, "--threads", 1) == model("--seed", 3, "--threads", 2) != model("--seed", 4)


def test_tests_are_evaluated_but_not_learnt_from(train, photos, place):
    train("--tune", "--hidden", 12, "--epochs", 10)
    alone = Path("who.safetensors").read_bytes()
    place("more/Roy_Moore/a.jpg", photos["Roy_Moore"][3])
    place("more/Nobody/b.jpg", photos["John_Snow"][3])
    options = ["--test", "more", "--test", "people", "--curve", "curve.png", "--picture", "units.png"]
    result = train("--tune", "--hidden", 12, "--epochs", 10, *options, "--json", status=1)
    assert [(line["role"], line["faces"], line["skipped"]) for line in result.lines] == [
        ("train", 9, 0),
        ("test", 1, 1),
        ("test", 9, 0),
    ]
    assert "no training picture has the label Nobody" in result.stderr
    assert result.lines[0]["hidden"] == [12]
    assert Path("who.safetensors").read_bytes() == alone
    assert Image.open("units.png").size == (8 * 32, 2 * 32)
    assert Image.open("curve.png").getcolors(16) is None


def test_labels_stay_text(mien, train, people):
    names = ['=1+1, "50%"', os.fsdecode(b"caf\xe9"), "한국"]
    for folder, name in zip(sorted(people.iterdir()), names, strict=True):
        folder.rename(people / name)
    assert "a row for each true label" in train().stdout
    assert set(labels_of(mien("classify", "who.safetensors", people, "--json"))) == set(names)
    assert "\"'=1+1" in mien("classify", "who.safetensors", people, "--csv").stdout


def test_thin_or_unreadable_data_is_named(train, people, place, blank):
    place("people/Rare/one.jpg", next(people.glob("*/*")))
    place("people/John_Snow/empty.jpg", b"")
    place("people/John_Snow/blank.png", blank)
    errors = train(status=1).stderr
    assert all(part in errors for part in ("Rare has only one picture", "empty.jpg", "no face was found"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--learning-rate", "1e6"], "diverged"),
        (["--learning-rate", "1e38", "--momentum", "0.99"], "diverged"),
        (["--label-field", "2", "--test", "nowhere"], "nowhere"),
        (["--label-field", "9"], "no part 9"),
        (["--momentum", "1"], "momentum"),
        (["--hidden", "5,5,5"], "1 or 2"),
        (["--hidden", "5000"], "1024"),
        (["--size", "32"], "32x30"),
        (["--size", "9999x9999"], "pixels"),
        (["--input", "embedding", "--shifts"], "shifted"),
        (["--components", "5"], "does not apply"),
        (["--curve", "who.safetensors"], "two results"),
    ],
)
def test_a_refusal_leaves_the_old_model(train, place, options, cause):
    old = place("who.safetensors", b"old")
    assert cause in train(*options, status=2).stderr
    assert old.read_bytes() == b"old"


def test_one_label_and_the_wrong_kind_of_model_are_refused(mien, train, people, place, portrait):
    place("one/yes/a.jpg", portrait)
    assert "at least 2 labels" in train(data="one", status=2).stderr
    assert "does not apply" in mien("train", "gabor", people, "--output", "m", "--epochs", 3, status=2).stderr
    mien("train", "gabor", people, "--output", "gabor.safetensors")
    assert "not a classifier" in mien("classify", "gabor.safetensors", portrait, status=2).stderr
