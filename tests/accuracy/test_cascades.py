"""Viola-Jones against OpenCV's, and the eyes against dlib's landmarks."""

import functools
import os
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from oracles import iou, match_boxes

STOCK = Path(os.environ.get("MIEN_CASCADES", "/usr/share/opencv4"))


@pytest.fixture(scope="module")
def stock():
    if not (STOCK / "haarcascades").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the package opencv-data is not installed")
    return lambda name: next(STOCK.glob(f"*/{name}.xml"))


needs_opencv_4 = pytest.mark.skipif(not hasattr(cv2, "CascadeClassifier"), reason="OpenCV 5 has no cascades")
COMMON = ["haarcascade_frontalface_default", "haarcascade_frontalface_alt2", "lbpcascade_frontalface"]


@functools.cache
def opencv_boxes(cascade, photo, step=1.1, neighbors=3, smallest=0):
    grey = cv2.cvtColor(cv2.imread(photo), cv2.COLOR_BGR2GRAY)
    boxes = cv2.CascadeClassifier(str(cascade)).detectMultiScale(
        grey, step, neighbors, minSize=(smallest, smallest)
    )
    return sorted(np.reshape(boxes, (-1, 4)).tolist())


def boxes_of(photo):
    return sorted(face["box"] for face in photo["faces"])


@pytest.mark.parametrize("name", [*COMMON, "haarcascade_eye_tree_eyeglasses"])
@pytest.mark.parametrize("device", ["cuda", "gles"], indirect=True)
def test_the_gpu_finds_the_cpus_faces(mien, shared, stock, device, report, name):
    command = [
        "detect",
        shared / "data/dlib-faces",
        shared / "data/wider-val/images",
        "--detector",
        stock(name),
    ]
    on_gpu, on_cpu = (mien(*command, "--json", "--device", each).lines for each in (device, "cpu"))
    report(f"{sum(len(photo['faces']) for photo in on_gpu)} boxes")
    assert list(map(boxes_of, on_gpu)) == list(map(boxes_of, on_cpu))


@needs_opencv_4
@pytest.mark.parametrize("name", COMMON)
def test_boxes_agree_with_opencvs(mien, shared, stock, device, report, name):
    folders = [shared / "data/dlib-faces", shared / "data/wider-val/images"]
    agreed = equal = ours = theirs = 0
    for photo in mien("detect", *folders, "--detector", stock(name), "--json", "--device", device).lines:
        truth = opencv_boxes(stock(name), photo["file"])
        agreed += match_boxes(boxes_of(photo), truth, 0.9)[0]
        equal += sum(box in truth for box in boxes_of(photo))
        ours += len(photo["faces"])
        theirs += len(truth)
    report(f"{agreed} boxes agree and {equal} are equal, of our {ours} and OpenCV's {theirs}")
    assert agreed >= 0.99 * max(ours, theirs) > 50


@needs_opencv_4
@pytest.mark.parametrize(
    "name",
    [
        "haarcascade_lefteye_2splits",  # Tilted features in trees.
        "haarcascade_eye_tree_eyeglasses",  # Deeper trees.
        "haarcascade_upperbody",  # A window that is not square.
        "haarcascade_frontalcatface_extended",  # Written by a later trainer.
        "lbpcascade_frontalface_improved",
    ],
)
def test_ungrouped_windows_equal_opencvs(mien, shared, stock, device, name):
    options = ["--scale-step", 1.15, "--min-neighbors", 0, "--min-face", 22, "--json", "--device", device]
    photos = mien("detect", shared / "data/dlib-faces", "--detector", stock(name), *options).lines
    assert sum(len(photo["faces"]) for photo in photos) > 0
    for photo in photos:
        window = cv2.CascadeClassifier(str(stock(name))).getOriginalWindowSize()
        # OpenCV holds both sides to the minimum, and we the longer.
        smallest = 22 if window[0] == window[1] else 0
        assert boxes_of(photo) == opencv_boxes(stock(name), photo["file"], 1.15, 0, smallest)


@pytest.mark.parametrize("detector", ["haar", "lbp"])
def test_eyes(mien, shared, stock, device, report, detector):
    folder = shared / "data/dlib-faces"
    photos = mien("detect", folder, "--detector", detector, "--json", "--device", device).lines
    faces = {Path(photo["file"]).name: photo["faces"] for photo in photos}
    errors = []
    for name in ("training", "testing"):
        for image in ElementTree.parse(folder / f"{name}_with_face_landmarks.xml").iter("image"):
            for box in image:
                truth = [int(box.get(key)) for key in ("left", "top", "width", "height")]
                eyes = (
                    np.array([[int(part.get(axis)) for axis in "xy"] for part in box])[36:48]
                    .reshape(2, 6, 2)
                    .mean(1)
                )
                for face in faces[image.get("file")]:
                    if iou(face["box"], truth) > 0.4:
                        worse = np.linalg.norm(face["landmarks"] - eyes, axis=1).max()
                        errors.append(worse / np.linalg.norm(eyes[0] - eyes[1]))
    report(
        f"median error of the worse eye {np.median(errors):.1%} of the eye distance, on {len(errors)} faces"
    )
    assert len(errors) >= 30
    assert np.median(errors) < 0.1


def test_a_gallery_remembers_its_cascade(mien, shared, stock, tmp_path, device, report):
    everyone = (sorted(folder.iterdir()) for folder in sorted((shared / "data/lfw/images").iterdir()))
    firsts, seconds = zip(*(own[:2] for own in everyone if len(own) >= 3), strict=True)
    gallery = tmp_path / "people.db"
    mien("enroll", gallery, *firsts, "--detector", "haar", "--device", device, status=None)
    named = mien("identify", gallery, *seconds, "--json", "--device", device, "--threshold", 0.28).lines
    assert {len(face["landmarks"]) for photo in named for face in photo["faces"]} == {2}
    names = [[face["name"] for face in photo["faces"]] for photo in named]
    right = sum(first.stem in own for first, own in zip(firsts, names, strict=True))
    report(f"{right} of {len(firsts)} are named right")
    assert right >= 0.85 * len(firsts)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</opencv_storage>", "", "the XML is damaged"),
        ("<featureType>HAAR", "<featureType>HOG", "HOG features"),
        ("<width>20", "<width>2000", "its sides must be from 3 to 128"),
        ("<width>20", "<width>12", "reaches outside the 12x20 window"),
        ("0 1 0 4.32", "0 1 99999 4.32", "stage 0: a tree uses feature 99999"),
        ("-1 -2 1 1.30", "1 -2 1 1.30", "stage 0: a tree has a branch that leads nowhere"),
        ("3.5069230198860168e-01", "nan", "not a usable number"),
    ],
)
def test_a_damaged_cascade_is_refused_with_the_cause(mien, stock, tmp_path, old, new, cause):
    cv2.imwrite(str(tmp_path / "dark.png"), np.zeros((30, 30), np.uint8))
    (tmp_path / "bad.xml").write_text(stock("haarcascade_frontalface_alt2").read_text().replace(old, new, 1))
    error = mien("detect", tmp_path / "dark.png", "--detector", tmp_path / "bad.xml", status=2).stderr
    assert "bad.xml" in error
    assert cause in error
