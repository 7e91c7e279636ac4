"""`mien blur` by way of a plan, its exceptions without a gallery, and its check of the result."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from videos import ffmpeg, files_here, frames_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")
LEFT, RIGHT = np.s_[95:165, 100:150], np.s_[95:165, 350:400]


@pytest.fixture
def talk(pair):
    """Roy_Moore on the left, and John_Snow on the right."""
    ffmpeg("-loop", 1, "-i", pair, "-frames:v", 20, "-pix_fmt", "yuv420p", "talk.y4m")
    return "talk.y4m"


def plan():
    return json.loads(Path("plan.json").read_text())


def edit_plan(**members):
    Path("plan.json").write_text(json.dumps(plan() | members))


def left_track():
    return min(plan()["tracks"], key=lambda track: track["boxes"][0][1])


def black_sides(path):
    frames = np.array(frames_of(path))
    return [float((frames[:, *side] < 8).mean()) for side in (LEFT, RIGHT)]


@pytest.mark.parametrize(
    ("video", "options"),
    [
        ("data/multiface-video/video_01.mp4", ["--shape", "ellipse", "--soft-edge", "--margin", 0.1]),
        ("data/formats/video/h265_aac.mp4", ["--style", "pixelate"]),
        ("cases/held-last-frame/*.mp4", []),
    ],
)
def test_a_saved_plan_renders_the_same_bytes(mien, shared, video, options):
    video = min(shared.glob(video))
    first = mien("blur", video, "first.mp4", "--save-plan", "plan.json", "--json", *options)
    again = mien(
        "blur", video, "again.mp4", "--plan", "plan.json", "--json", "--check-interval", 0, "--models", "none"
    )
    assert Path("again.mp4").read_bytes() == Path("first.mp4").read_bytes()
    assert again.lines == first.lines


def test_a_plan_holds_only_what_the_manual_says_and_keeps_exceptions(mien, talk, gallery):
    options = ["--gallery", gallery, "--except", "Roy_Moore", "--style", "fill"]
    mien("blur", talk, "first.y4m", "--save-plan", "plan.json", *options)
    manual = (Path(__file__).parents[2] / "docs/redaction.md").read_text()
    example = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert plan().keys() == example.keys()
    assert all(track.keys() == example["tracks"][0].keys() for track in plan()["tracks"])
    assert "Roy" not in Path("plan.json").read_text()
    mien("blur", talk, "again.y4m", "--plan", "plan.json")
    assert Path("again.y4m").read_bytes() == Path("first.y4m").read_bytes()
    assert black_sides("again.y4m") == pytest.approx([0, 1], abs=0.02)


def test_a_track_or_a_portrait_keeps_a_speaker_clear(mien, talk, portrait):
    mien("blur", talk, "all.y4m", "--save-plan", "plan.json", "--style", "fill")
    speaker = left_track()["id"]
    for options in (
        ["--plan", "plan.json", "--except-track", speaker],
        ["--style", "fill", "--except-track", speaker],
        ["--style", "fill", "--except-photo", portrait],
    ):
        lines = mien("blur", talk, "out.y4m", "--json", *options).lines
        assert [(line["doubt"], line["track"], line["last_frame"]) for line in lines] == [
            ("clear", speaker, 19)
        ]
        assert black_sides("out.y4m") == pytest.approx([0, 1], abs=0.02)
    assert lines[0]["name"] == portrait.name


def test_an_unclear_exception_is_refused(mien, talk, pair, blank, portrait, gallery):
    twins = Image.new("RGB", (500, 250))
    twins.paste(Image.open(portrait))
    twins.paste(Image.open(portrait).transpose(Image.Transpose.FLIP_LEFT_RIGHT), (250, 0))
    twins.save("twins.png")
    for options, cause in (
        (["--except-track", 9], "there is no track 9"),
        (["--except-photo", blank], "no face"),
        (["--except-photo", "twins.png"], "several people"),
        (["--except-photo", portrait, "--gallery", gallery, "--except", "Roy_Moore"], "not both"),
        (["--except-photo", pair, "--plan", "plan.json"], "already says who is covered"),
        (["--margin", -0.5], "margin"),
        (["--save-plan", talk], talk),
    ):
        assert cause in mien("blur", talk, "out.y4m", *options, status=2).stderr
    assert files_here() == [talk, "twins.png"]


def test_the_check_reports_a_face_that_an_edit_has_uncovered(mien, talk):
    assert mien("blur", talk, "out.y4m", "--save-plan", "plan.json", "--json").lines == []
    left, tracks = left_track(), plan()["tracks"]
    edit_plan(tracks=[track | {"boxes": track["boxes"][: 8 if track == left else None]} for track in tracks])
    (line,) = mien("blur", talk, "out.y4m", "--plan", "plan.json", "--json").lines
    assert (line["doubt"], line["first_frame"], line["last_frame"]) == ("visible", 10, 15)
    assert line["x"] < 125 < line["x"] + line["width"]
    assert (
        "is not searched" in mien("blur", talk, "out.y4m", "--plan", "plan.json", "--models", "none").stderr
    )


def test_a_plan_as_editors_save_it_gives_the_same(mien, talk):
    mien("blur", talk, "first.y4m", "--save-plan", "plan.json")
    text = json.dumps(plan(), indent=2, sort_keys=True).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        Path("edited.json").write_bytes(text.encode(encoding))
        mien("blur", talk, "again.y4m", "--plan", "edited.json")
        assert Path("again.y4m").read_bytes() == Path("first.y4m").read_bytes()


def test_a_wrong_or_damaged_plan_is_refused_with_the_cause(mien, talk, clip, pair):
    mien("blur", talk, "first.y4m", "--save-plan", "plan.json")
    good, text, track = plan(), Path("plan.json").read_text(), left_track()
    assert (
        "made for another file, talk.y4m"
        in mien("blur", clip, "out.y4m", "--plan", "plan.json", status=2).stderr
    )
    assert "for a video" in mien("blur", pair, "out.png", "--plan", "plan.json", status=2).stderr
    for damaged, cause in (
        (text[: len(text) // 2], "damaged"),
        ("[" * 100_000, "nested"),
        ("{}", "not a plan"),
        (good | {"version": 2}, "version 2"),
        (good | {"times": good["times"] + [9]}, "it has 20 frames, and the plan has 21"),
        (good | {"times": good["times"][:-1], "tracks": []}, "more frames"),
        (good | {"video": good["video"] | {"width": 9}}, "made for 9x250"),
        (good | {"tracks": [track, track]}, "two tracks"),
        (good | {"tracks": [track | {"coverd": False}]}, "coverd"),
        (good | {"tracks": [track | {"covered": "no"}]}, "true or false"),
        (good | {"tracks": [track | {"boxes": [[20, 0, 0, 9, 9]]}]}, "from 0 to 19"),
        (good | {"tracks": [track | {"boxes": [[0, 0, 0, -9, 9]]}]}, "positive width"),
    ):
        Path("plan.json").write_text(damaged if isinstance(damaged, str) else json.dumps(damaged))
        assert cause in mien("blur", talk, "out.y4m", "--plan", "plan.json", status=2).stderr
    assert not {"out.y4m", "out.png"} & set(files_here())


def test_photos_go_by_a_plan_too(mien, pair, portrait, stranger, place):
    for name, photo in (("in/a.png", pair), ("in/b.jpg", portrait)):
        place(name, photo.read_bytes())
    mien("blur", "in", "first", "--save-plan", "plan.json", "--style", "fill")
    mien("blur", "in", "again", "--plan", "plan.json")
    for name in ("a.png", "b.jpg"):
        assert Path("again", name).read_bytes() == Path("first", name).read_bytes()

    first, second = (track for track in plan()["tracks"] if track["best_frame"] == 0)
    edit_plan(tracks=[first, second])
    result = mien("blur", "in", "again", "--plan", "plan.json", "--except-track", first["id"])
    assert re.findall(r"(\w+/\S+): a face still shows", result.stderr) == ["again/b.jpg"]
    assert sorted(black_sides("again/a.png")) == pytest.approx([0, 1], abs=0.02)

    place("in/b.jpg", stranger.read_bytes())
    assert "another file of this name" in mien("blur", "in", "new", "--plan", "plan.json", status=1).stderr
    assert not Path("new/b.jpg").exists()


def test_a_labelled_copy_names_a_track_from_its_first_frame(mien, portrait, gallery):
    ffmpeg("-loop", 1, "-i", portrait, "-frames:v", 12, "-pix_fmt", "yuv420p", "still.y4m")
    lines = mien("track", "still.y4m", "--gallery", gallery, "--output", "named.y4m", "--json").lines
    mien("track", "still.y4m", "--output", "unnamed.y4m")
    assert [line["faces"][0]["name"] for line in (lines[0], lines[-1])] == [None, "Roy_Moore"]
    named, unnamed = (np.array(frames_of(name), int) for name in ("named.y4m", "unnamed.y4m"))
    changed = (abs(named - unnamed).max(axis=3) > 40).sum(axis=(1, 2))
    assert changed[0] > changed[-1] * 0.9 > 100
