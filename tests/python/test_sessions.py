"""Objects that share a session, callers that share batches, pages of faces, and kinds of error."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import mien


def test_objects_in_a_session_load_each_model_once(shared, portrait, tmp_path):
    """The weights are spoilt after the first use, in a way that only loading them again would find."""
    detector = tmp_path / "detector.onnx"
    shutil.copyfile(shared / "models/yunet_n_dynamic.onnx", detector)
    options = {"session": mien.Session(device="cpu", threads=1), "detector": detector}
    (expected,) = mien.Engine(**options).detect(portrait)
    stamp = detector.stat()
    detector.write_bytes(bytes(stamp.st_size))
    os.utime(detector, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    assert mien.Gallery("a.db", **options).enroll("Ada", portrait).face.box == expected.box
    collection = mien.Collection("b.db", **options)
    assert collection.index(portrait).added == 1
    assert collection.faces(like=portrait)[0][0].box == expected.box
    with pytest.raises(mien.Error, match=r"detector\.onnx"):
        mien.Engine(detector=detector).detect(portrait)


def test_a_session_loads_a_model_again_when_its_file_changes(shared, portrait, tmp_path):
    detector = tmp_path / "detector.onnx"
    shutil.copyfile(shared / "models/yunet_n_dynamic.onnx", detector)
    options = {"session": mien.Session(), "detector": detector}
    assert mien.Engine(**options).detect(portrait)
    detector.write_bytes(b"no network")
    with pytest.raises(mien.Error, match=r"detector\.onnx"):
        mien.Engine(**options).detect(portrait)


def test_objects_in_a_session_keep_their_own_options(portrait):
    session = mien.Session()
    assert mien.Engine(session=session).detect(portrait)
    assert not mien.Engine(session=session, min_face=240).detect(portrait)


def test_concurrent_callers_get_what_they_would_get_alone(photos, blank):
    gallery = mien.Gallery("a.db", device="cpu")
    for name in ("Roy_Moore", "John_Snow"):
        gallery.enroll(name, photos[name][0])
    pictures = [*photos["Roy_Moore"], *photos["John_Snow"], blank, "missing.jpg"]
    calls = [(picture, top) for picture in pictures for top in (0, 2)] * 2

    def identify(call):
        try:
            return list(gallery.identify(call[0], top=call[1]))
        except mien.Error as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(identify, calls)) == [identify(call) for call in calls]


@pytest.mark.parametrize("who", [None, "Ada"])
def test_pages_hold_every_face_once(photos, who):
    collection = mien.Collection("a.db")
    collection.index([*photos["Roy_Moore"], *photos["John_Snow"]])
    collection.name(collection.people()[0].groups[0], "Ada")
    everything = sorted(face.id for photo in collection.faces(who=who) for face in photo)
    pages = [[0]]
    while pages[-1]:
        page = collection.faces(who=who, after=pages[-1][-1], limit=2)
        pages.append(sorted(face.id for photo in page for face in photo))
    assert len(everything) > 2
    assert pages[1:-1] == [everything[first : first + 2] for first in range(0, len(everything), 2)]


def test_a_crop_is_a_picture_of_its_face(portrait, engine):
    collection = mien.Collection("a.db")
    collection.index(portrait)
    crop = collection.crop(collection.faces()[0][0].id)
    assert Image.open(io.BytesIO(crop)).size == (112, 112)
    assert engine.compare(crop, portrait).similarity > 0.8


def test_errors_have_kinds(portrait, engine):
    mien.Gallery("a.db").enroll("Ada", portrait)
    calls = {
        "bad input": [lambda: engine.detect(b"no picture"), lambda: mien.Engine(min_score=2)],
        "not found": [
            lambda: engine.detect("missing.jpg"),
            lambda: engine.compare(portrait, "missing.jpg"),
            lambda: mien.Gallery("a.db").enroll("Ada", "missing.jpg"),
            lambda: mien.Gallery.open("missing.db"),
            lambda: mien.Collection("a.db").forget("Bob"),
            lambda: mien.Collection("a.db").crop(99),
        ],
        "conflict": [
            lambda: mien.Gallery("a.db").enroll("Bob", portrait),
            lambda: mien.Collection("a.db").write_html("a.db"),
        ],
        "resource": [lambda: mien.Session(device="cuda:99")],
    }
    for kind, failing in calls.items():
        for call in failing:
            with pytest.raises(mien.Error) as raised:
                call()
            assert raised.value.kind == kind, raised.value
