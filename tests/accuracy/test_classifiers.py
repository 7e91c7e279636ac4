"""Trained classifiers and the landmark pose on the CMU faces, which Tom Mitchell made and labelled."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from oracles import load_model

PERSON, DIRECTION, EYES = 1, 2, 4


@pytest.fixture
def cmu(shared):
    def pictures(name, ending=".pgm"):
        listed = (shared / f"data/cmu-faces/trainset/all_{name}.list").read_text().split()
        return [shared / "data/cmu-faces/trainset" / path.replace("_4.pgm", ending) for path in listed]

    return pictures


@pytest.fixture
def train(mien, device, tmp_path):
    """Returns the test set's line."""

    def train(lessons, tests, field, *options):
        for name, pictures in (("train", lessons), ("test", tests)):
            (tmp_path / name).write_text("\n".join(map(str, pictures)))
        command = [
            "train",
            "attribute",
            tmp_path / "train",
            "--test",
            tmp_path / "test",
            "--label-field",
            field,
        ]
        result = mien(
            *command, "--output", tmp_path / "model", "--json", "--device", device, *options, status=None
        )
        assert result.status in (0, 1), result.stderr
        return result.lines[1]

    return train


def field_of(path, field):
    return Path(path).stem.split("_")[field - 1]


@pytest.mark.parametrize("ending", ["_4.pgm", "_2.pgm", ".pgm"])
def test_direction_by_default(train, cmu, report, ending):
    split = cmu("train", ending), cmu("test1", ending) + cmu("test2", ending)
    mean = np.mean(
        [train(*split, DIRECTION, "--input", "picture", "--seed", n)["accuracy"] for n in range(5)]
    )
    report(f"{mean:.1%}")
    assert mean >= 0.93


def test_direction_tuned(train, cmu, report):
    split = cmu("train", "_4.pgm"), cmu("test1", "_4.pgm") + cmu("test2", "_4.pgm")
    line = train(*split, DIRECTION, "--input", "picture", "--tune")
    report(f"{line['accuracy']:.1%}")
    assert line["shifts"]
    assert line["accuracy"] >= 0.95


@pytest.mark.parametrize(("field", "kind", "least"), [(EYES, "face", 0.95), (PERSON, "picture", 0.98)])
def test_other_labels(train, cmu, report, field, kind, least):
    line = train(cmu("train"), cmu("test1") + cmu("test2"), field, "--input", kind)
    report(f"{line['accuracy']:.1%} of {line['faces']}; {line['skipped']} without a face")
    assert line["accuracy"] >= least
    assert line["skipped"] <= 0.06 * 347


@pytest.mark.parametrize(
    ("options", "least"), [(["--input", "picture", "--size", "32x30", "--shifts"], 0.75), ([], 0.9)]
)
def test_direction_of_people_left_out(train, cmu, report, options, least):
    pictures = cmu("train") + cmu("test1") + cmu("test2")
    people = sorted({field_of(path, PERSON) for path in pictures})
    right = 0
    for fold in range(4):
        tests = [path for path in pictures if field_of(path, PERSON) in people[fold::4]]
        right += np.trace(
            train([path for path in pictures if path not in tests], tests, DIRECTION, *options)["confusion"]
        )
    report(f"{right / len(pictures):.1%} of all {len(pictures)} pictures")
    assert right >= least * len(pictures)


def test_direction_from_landmarks(mien, device, cmu, report):
    lines = mien("detect", *cmu("train"), *cmu("test1"), *cmu("test2"), "--json", "--device", device).lines
    found = [line for line in lines if line["faces"]]
    right = sum(line["faces"][0]["pose"]["direction"] == field_of(line["file"], DIRECTION) for line in found)
    report(f"{right} right of {len(found)} found in {len(lines)} pictures")
    assert right >= 0.87 * len(lines)


def test_roll_is_clockwise(mien, device, shared, tmp_path):
    upright = Image.open(shared / "data/lfw/images/Roy_Moore/Roy_Moore_0001.jpg")
    for degrees in (0, 25):
        upright.rotate(-degrees, Image.BILINEAR).save(tmp_path / f"{degrees}.png")
    before, after = (
        line["faces"][0]["pose"] for line in mien("detect", tmp_path, "--json", "--device", device).lines
    )
    assert after["roll"] - before["roll"] == pytest.approx(25, abs=6)


@pytest.mark.parametrize("hidden", ["20", "20,10"])
def test_a_model_is_the_documented_function_and_classify_agrees_with_training(
    mien, device, train, cmu, tmp_path, hidden
):
    tests = cmu("test1", "_4.pgm")
    line = train(
        cmu("train", "_4.pgm"), tests, DIRECTION, "--input", "picture", "--hidden", hidden, "--epochs", 20
    )
    metadata, model = load_model(tmp_path / "model")
    for index, path in enumerate(tests):  # The files' own white points differ.
        Image.open(path).save(tmp_path / f"{index:03}.png")
    values = np.array([np.array(Image.open(path), float).ravel() for path in sorted(tmp_path.glob("*.png"))])
    values = (values - values.min(1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True) - model["mean"]
    for layer in range(int(metadata["layers"])):
        values = 1 / (1 + np.exp(-values @ model[f"layer{layer}.weight"].T - model[f"layer{layer}.bias"]))

    lines = mien(
        "classify", tmp_path / "model", *sorted(tmp_path.glob("*.png")), "--json", "--device", device
    ).lines
    given = [each["faces"][0]["attributes"]["model"] for each in lines]
    assert [each["label"] for each in given] == [metadata[f"label{unit}"] for unit in values.argmax(1)]
    assert [each["score"] for each in given] == pytest.approx(
        np.clip((values.max(1) - 0.1) / 0.8, 0, 1), abs=1e-3
    )
    right = [each["label"] == field_of(path, DIRECTION) for each, path in zip(given, tests, strict=True)]
    assert np.mean(right) == pytest.approx(line["accuracy"], abs=0.01)
