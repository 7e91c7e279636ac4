"""Tracking and blurring, on the clips of Wu, Lim and Yang's benchmark and on a generated one."""

import cv2
import numpy as np
import pytest

import crowd
from oracles import iou

DAVIDS_FIRST_FRAME = 299
TEMPLATE = np.float32([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])


def read_frames(path):
    video = cv2.VideoCapture(str(path))
    frames = []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    return frames


@pytest.fixture(scope="module")
def otb(shared):
    """Each clip, its first frame with a true box, and those boxes, counted from 0."""
    folder = shared / "data/otb"
    return {
        "David": (
            folder / "david/david.webm",
            DAVIDS_FIRST_FRAME,
            np.loadtxt(folder / "david/gt.txt", delimiter=",") - [1, 1, 0, 0],
        ),
        "Girl": (folder / "girl/img", 0, np.loadtxt(folder / "girl/groundtruth_rect.txt") - [1, 1, 0, 0]),
    }


@pytest.mark.parametrize(("options", "least"), [([], 0.68), (["--plain"], 0.35)])
def test_success_on_david_and_girl(mien, device, otb, report, options, least):
    areas = []
    for name, (clip, first, truth) in otb.items():
        start = ["--start-frame", first, "--start-box", ",".join(map(str, truth[0]))]
        result = mien("track", clip, *start, "--json", "--device", device, *options)
        assert [line["frame"] for line in result.lines] == list(range(first, first + len(truth)))
        boxes = [
            next((face["box"] for face in line["faces"] if face["track"] == 1), None) for line in result.lines
        ]
        overlaps = np.array([iou(box, true) if box else 0 for box, true in zip(boxes, truth, strict=True)])
        areas.append(np.mean(overlaps[:, None] > np.linspace(0, 1, 21)))
        detections = int(result.stderr.split(", ")[-1].split()[0])
        report(f"{name} {areas[-1]:.3f}, with detection in {detections} of {len(truth)} frames")
        assert detections <= len(truth) / 3
    assert np.mean(areas) >= least


@pytest.fixture(scope="module")
def crowd_clip(mien, shared, tmp_path_factory):
    """The clip, its truth, and a gallery of six of its eight people, from other photos."""
    folder = tmp_path_factory.mktemp("crowd")
    everyone = (sorted(person.iterdir()) for person in sorted((shared / "data/lfw/images").iterdir()))
    people = {photos[0].parent.name: photos for photos in [own for own in everyone if len(own) >= 3][:8]}
    for name in list(people)[:6]:
        mien("enroll", folder / "people.db", "--name", name, *people[name][1:3])
    truths = crowd.write_crowd(folder / "crowd.y4m", {name: photos[0] for name, photos in people.items()})
    return folder / "crowd.y4m", truths, folder / "people.db"


def test_a_crowd_keeps_its_tracks_and_names(mien, device, crowd_clip, report):
    clip, truths, gallery = crowd_clip
    lines = mien("track", clip, "--gallery", gallery, "--json", "--device", device).lines
    named = [(face, truths[line["frame"]]) for line in lines for face in line["faces"] if face["name"]]
    assert len({face["name"] for face, _ in named}) == 6
    for face, frame in named:
        assert any(truth.name == face["name"] and iou(face["box"], truth.box) > 0.3 for truth in frame)
    before, after = (
        {face["track"] for line in part for face in line["faces"]}
        for part in (lines[: crowd.CUT], lines[crowd.CUT :])
    )
    assert not before & after
    assert not any(face["name"] for face in lines[crowd.CUT]["faces"])  # No name comes from one frame.
    scores = crowd.idf1(truths, lines)
    report(f"IDF1 {scores.idf1:.3f}; {len(named)} boxes with names")
    assert scores.idf1 >= 0.95


def black_share(frame, box):
    x, y, w, h = np.round(box).astype(int)
    return np.mean(frame[max(y, 0) : y + h, max(x, 0) : x + w].max(2) < 4)


@pytest.mark.parametrize("option", ["--except", "--only"])
def test_one_person_is_treated_apart(mien, device, crowd_clip, tmp_path, report, option):
    clip, truths, gallery = crowd_clip
    output = tmp_path / "out.y4m"
    mien(
        "blur",
        clip,
        output,
        "--style",
        "fill",
        "--gallery",
        gallery,
        option,
        "Ann_Veneman",
        "--device",
        device,
    )
    hers, others = [], []
    for frame, faces in zip(read_frames(output), truths, strict=True):
        for truth in (truth for truth in faces if truth.visible > 0.9):
            core = np.r_[truth.box[:2] + 0.2 * truth.box[2:], 0.6 * truth.box[2:]]
            (hers if truth.name == "Ann_Veneman" else others).append(black_share(frame, core))
    covered, clear = (others, hers) if option == "--except" else (hers, others)
    report(f"clear in {np.mean(np.less(clear, 0.2)):.1%} of {len(clear)} boxes")
    assert min(covered) > 0.99
    assert np.mean(np.less(clear, 0.2)) >= 0.9


@pytest.mark.parametrize(
    ("clip", "style"),
    [
        ("otb/david/david.webm", "blur"),
        ("otb/girl/img", "pixelate"),
        ("multiface-video/video_01.mp4", "blur"),
        ("multiface-video/video_02.mp4", "blur"),
    ],
)
def test_no_covered_face_matches_its_original(mien, device, shared, tmp_path, report, clip, style):
    source = shared / "data" / clip
    mien("blur", source, tmp_path / "out.y4m", "--style", style, "--device", device)
    originals = (
        [cv2.imread(str(path)) for path in sorted(source.iterdir())]
        if source.is_dir()
        else read_frames(source)
    )
    pairs = list(zip(originals, read_frames(tmp_path / "out.y4m"), strict=True))[1::8]
    for folder in ("frames", "crops"):
        (tmp_path / folder).mkdir()
    for index, (original, _) in enumerate(pairs):
        cv2.imwrite(str(tmp_path / f"frames/{index:04}.png"), original)
    for index, line in enumerate(mien("detect", tmp_path / "frames", "--json", "--min-face", 32).lines):
        for number, face in enumerate(line["faces"]):
            matrix, _ = cv2.estimateAffinePartial2D(np.float32(face["landmarks"]), TEMPLATE, method=cv2.LMEDS)
            for side, frame in enumerate(pairs[index]):
                cv2.imwrite(
                    str(tmp_path / f"crops/{index:04}-{number}-{side}.png"),
                    cv2.warpAffine(frame, matrix, (112, 112)),
                )
    lines = mien("embed", tmp_path / "crops", "--detector", "none", "--json").lines
    vectors = np.array([line["faces"][0]["embedding"] for line in lines])
    cosines = (vectors[::2] * vectors[1::2]).sum(1)
    # No threshold is under 0.28. Dark or hidden faces reach that with any smooth picture, even a black one.
    suspects = np.flatnonzero(cosines >= 0.28)
    report(f"{len(suspects)} of {len(cosines)} faces reach 0.28, at most {cosines.max():.2f}")
    assert len(cosines) >= 20
    assert np.median(cosines) < 0.28
    for index in suspects:
        pair = [line["file"] for line in lines[2 * index : 2 * index + 2]]
        assert not mien("compare", *pair, "--detector", "none", "--device", device, "--json").lines[0]["same"]
