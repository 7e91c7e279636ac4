"""What `blur` covers and what it lists, on the shared clips and on generated ones with exact truth."""

import functools

import cv2
import numpy as np
import pytest

import street_clips

CLIPS = {
    "David": "otb/david/david.webm",
    "Girl": "otb/girl/img",
    "video_01": "multiface-video/video_01.mp4",
    "video_02": "multiface-video/video_02.mp4",
}


@pytest.fixture(scope="module")
def filled(mien, device, tmp_path_factory):
    """A video's copy with black covers, and its list."""

    @functools.cache
    def filled(video, *options):
        output = tmp_path_factory.mktemp("filled") / "out.y4m"
        return output, mien(
            "blur", video, output, "--style", "fill", "--json", "--device", device, *options
        ).lines

    return filled


@pytest.fixture(scope="module")
def heads(lfw):
    return sorted(lfw.glob("*/*"))


def check_coverage(least, far, report):
    report(f"at least {least.min():.1%} of each face; {far.mean():.2%} of the picture far from any")
    assert np.flatnonzero(least < 0.9).tolist() == []
    assert far.mean() < 0.01


@pytest.mark.parametrize(
    ("name", "labels", "first"), [("David", "david/gt.txt", 299), ("Girl", "girl/groundtruth_rect.txt", 0)]
)
def test_a_real_face_is_covered_and_little_else(filled, shared, report, name, labels, first):
    rows = [
        line.replace(",", " ").split() for line in (shared / "data/otb" / labels).read_text().splitlines()
    ]
    truth = [[np.array(row, float) - [1, 1, 0, 0]] for row in rows]
    video = shared / "data" / CLIPS[name]
    check_coverage(*street_clips.coverage(video, filled(video)[0], truth, first), report)


@pytest.mark.parametrize(
    ("kind", "options"), [*((kind, ()) for kind in street_clips.KINDS), ("edges", ("--shape", "ellipse"))]
)
def test_a_generated_face_is_covered_and_little_else(filled, heads, tmp_path, report, kind, options):
    video = tmp_path / "clip.y4m"
    truth = street_clips.write_clip(video, street_clips.clip(kind, heads, np.random.default_rng(7)))
    check_coverage(*street_clips.coverage(video, filled(video, *options)[0], truth), report)


@pytest.mark.parametrize("name", CLIPS)
def test_the_list_is_short_and_ranked(filled, shared, report, name):
    output, moments = filled(shared / "data" / CLIPS[name])
    video = cv2.VideoCapture(str(output))
    frames, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
    spanned = {frame for each in moments for frame in range(each["first_frame"], each["last_frame"] + 1)}
    report(f"{len(moments)} moments span {len(spanned) / frames:.1%} of the frames")
    assert len(moments) <= max(5, 12 * frames / rate / 60)
    assert len(spanned) < frames / 10
    assert [each["risk"] for each in moments] == sorted((each["risk"] for each in moments), reverse=True)
    assert all(
        each["first_frame"] <= each["frame"] <= each["last_frame"] and each["width"] > 0 for each in moments
    )


@pytest.mark.parametrize(
    ("kind", "first", "end"),
    [("leaves", 20, 60), ("fast", 25, 55), ("pan", 45, 75), ("leaves", 0, 40), ("leaves", 40, 80)],
)
def test_a_stretch_without_detections_is_covered_or_listed_first(
    filled, heads, tmp_path, report, kind, first, end
):
    def erased(frames):
        for index, (picture, boxes) in enumerate(frames):
            for box in boxes if first <= index < end else []:
                picture[street_clips.within(box, box[2] / 2)] = (60, 110, 70)
            yield picture, boxes

    video = tmp_path / "clip.y4m"
    truth = street_clips.write_clip(video, erased(street_clips.clip(kind, heads, np.random.default_rng(8))))
    output, moments = filled(video)
    is_covered = street_clips.coverage(video, output, truth)[0][first:end].min() >= 0.9
    is_listed = any(first <= each["frame"] < end for each in moments[:3])
    report(f"covered: {is_covered}; among the first three: {is_listed}")
    assert is_covered or is_listed
