"""Every kind of picture gives the same faces, and every other thing a clear error."""

import io
import os
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

import mien


def test_the_faces_are_the_commands(command, engine, portrait):
    (photo,) = command("embed", portrait, "--json").lines
    faces = engine.embed(portrait)
    assert isinstance(faces, list)
    assert (faces.file, faces.width, faces.height, faces.error) == (str(portrait), 250, 250, None)
    for face, printed in zip(faces, photo["faces"], strict=True):
        assert face.box == pytest.approx(printed["box"], abs=0.06)
        assert np.allclose(face.landmarks, printed["landmarks"], atol=0.06)
        assert np.allclose(face.embedding, printed["embedding"], atol=1e-5)
        assert face.pose.direction == printed["pose"]["direction"]
    assert engine.detect(portrait)[0].embedding is None
    assert pickle.loads(pickle.dumps(faces)) == faces


def test_every_kind_gives_the_same_embedding(engine, portrait, rgb):
    content = portrait.read_bytes()
    roomy = np.zeros((600, 800, 9), np.uint8)
    roomy[1:501:2, 3:753:3, 1:7:2] = rgb
    frozen = rgb.copy()
    frozen.flags.writeable = False
    kinds = [
        str(portrait),
        content,
        bytearray(content),
        memoryview(content),
        io.BytesIO(content),
        Image.open(portrait),
        rgb,
        frozen,
        memoryview(rgb),
        cv2.imread(str(portrait))[:, :, ::-1],
        rgb[::-1, ::-1].copy()[::-1, ::-1],
        np.asfortranarray(rgb),
        rgb.transpose(2, 0, 1).copy().transpose(1, 2, 0),
        roomy[1:501:2, 3:753:3, 1:7:2],
        np.dstack([rgb, rgb[..., :1]]),
    ]
    expected = engine.embed(portrait)
    assert len(expected) == 1
    assert engine.embed(kinds) == [expected] * len(kinds)
    assert engine.embed(rgb) == engine.embed(content) == expected
    assert engine.embed(rgb[..., ::-1]) != expected


def test_grey_is_the_same_in_any_form(engine, rgb):
    grey = rgb[..., 1]
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    forms = [grey, grey[..., None], np.broadcast_to(grey[..., None], rgb.shape), Image.fromarray(grey), deep]
    assert engine.embed(forms) == [engine.embed(np.dstack([grey] * 3))] * len(forms)


def test_any_view_is_read_as_its_copy(engine):
    whole = mien.Engine(detector="none", device="cpu")
    random = np.random.default_rng(9)
    source = random.integers(0, 256, (90, 90, 3), np.uint8)
    views = [
        np.broadcast_to(source[:1], source.shape),
        np.broadcast_to(source[:, :1], source.shape),
        source[:1],
    ]
    for _ in range(20):
        steps = random.choice([-3, -2, -1, 1, 2, 3], 2)
        view = source[random.integers(40) :, random.integers(40) :][
            :: steps[0], :: steps[1], :: random.choice([-1, 1])
        ]
        views.append(view.swapaxes(0, 1) if random.random() < 0.5 else view)
    assert whole.embed(views) == whole.embed([view.copy() for view in views])


def test_a_batch_is_any_collection_of_pictures(engine, portrait, rgb):
    expected = [engine.detect(portrait)] * 2
    for batch in (
        (portrait, rgb),
        (portrait for _ in "ab"),
        np.stack([rgb, rgb]),
        np.array([str(portrait)] * 2),
    ):
        assert engine.detect(batch) == expected
    assert engine.detect([]) == []
    assert engine.detect([portrait]) == expected[:1]


def test_a_bad_picture_raises_alone_and_is_marked_in_a_batch(engine, portrait, caplog):
    with pytest.raises(mien.Error, match=r"absent\.jpg: there is no such file"):
        engine.detect("absent.jpg")
    photos = engine.detect(["absent.jpg", portrait, b"", np.zeros((0, 4, 3), np.uint8)])
    assert [len(photo) for photo in photos] == [0, 1, 0, 0]
    assert [photo.error is None for photo in photos] == [False, True, False, False]
    assert [message.partition(":")[0] for message in caplog.messages] == ["absent.jpg", "bytes 2", "array 3"]


def test_a_name_that_is_not_utf8_survives(engine, portrait, place):
    name = os.fsdecode(b"caf\xe9.jpg")
    with pytest.raises(mien.Error, match=name):
        engine.detect(name)
    place(name, portrait)
    assert engine.detect(name).file == name
    assert mien.find_pictures(".") == [f"./{name}"]


@pytest.mark.parametrize(
    ("picture", "kind", "words"),
    [
        (None, TypeError, "not NoneType"),
        (7, TypeError, "not int"),
        ([["a.jpg"]], TypeError, "not list"),
        (io.StringIO("a"), TypeError, "binary mode"),
        ("a\0.jpg", ValueError, "null"),
        (np.zeros((9, 9, 3)), TypeError, "uint8.*not float64"),
        (np.zeros((9, 9, 3), np.int8), TypeError, "not int8"),
        (np.zeros((3, 9, 9), np.uint8), ValueError, r"\(3, 9, 9\); move the channels last"),
        (np.zeros(9, np.uint8), ValueError, r"not \(9\)"),
        (np.zeros((1, 70_000), np.uint8), mien.Error, "too large"),
    ],
)
def test_what_is_no_picture_is_refused(engine, picture, kind, words):
    with pytest.raises(kind, match=words):
        engine.detect(picture)


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"min_scor": 1}, TypeError, "no option 'min_scor'"),
        ({"min_score": "0.5"}, TypeError, "min_score must be a number"),
        ({"threads": 1.5}, TypeError, "threads must be a whole number"),
        ({"threads": 1 << 40}, TypeError, "in range"),
        ({"precision": "half"}, ValueError, "choose from auto, float32"),
        ({"device": "tpu"}, mien.Error, "no device 'tpu'"),
    ],
)
def test_bad_options_are_refused(options, kind, words):
    with pytest.raises(kind, match=words):
        mien.Engine(**options)
