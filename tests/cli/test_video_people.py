"""The people that `index --videos` finds in real clips. Who is seen when is model-labelled."""

from collections import defaultdict
from pathlib import Path

import pytest

import home_movies
from videos import ffmpeg

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")

# When each walker's face is last seen, and where its centre is in the best frame.
WALKERS = {
    "in sunglasses and a white top": (1.8, 580),
    "the man in blue": (3.8, 590),
    "the woman in front": (4.3, 565),
    "in a red cap": (6.8, 570),
    "in a bucket hat": (10.8, 595),
    "in a red jumper": (13.8, 465),
    "in a white cap": (15.8, 490),
    "in a grey cap": (15.8, 380),
    "in a wide hat": (16.8, 300),
}


@pytest.fixture
def groups_in(mien):
    def groups_in(video):
        mien("index", "a.db", video, "--videos", "--preset", "accurate")
        groups = defaultdict(list)
        for face in mien("faces", "a.db", "--json").lines[0]["faces"]:
            groups[face["group"]].append(face)
        return list(groups.values())

    return groups_in


def spans_of(groups):
    return [pytest.approx((faces[0]["start"], faces[-1]["end"]), abs=1) for faces in groups]


def test_one_man_from_darkness_into_light(groups_in, shared):
    assert spans_of(groups_in(shared / "data/otb/david/david.webm")) == [(0, 30.8)]


def test_a_woman_who_turns_away_and_a_man_who_passes_before_her(groups_in, shared):
    ffmpeg("-i", shared / "data/otb/girl/img/%04d.jpg", "girl.mp4")
    assert spans_of(groups_in("girl.mp4")) == [(0, 20), (16.3, 19)]


def test_five_people_side_by_side(groups_in, shared):
    assert spans_of(groups_in(shared / "data/multiface-video/video_01.mp4")) == [(0, 3)] * 5


def test_walkers_who_come_from_afar(groups_in, shared):
    """The man in blue may also be listed as he is in the distance, where his face is too poor to group."""
    groups = groups_in(shared / "data/multiface-video/video_02.mp4")
    assert all(len(faces) == 1 for faces in groups)
    found = [(face["end"], face["box"][0] + face["box"][2] / 2) for (face,) in groups]
    for who, (end, x) in WALKERS.items():
        assert (pytest.approx(end, abs=0.6), pytest.approx(x, abs=40)) in found, who
    assert len(groups) <= len(WALKERS) + 1


def test_a_cut_to_a_stranger_who_passes_the_pair_threshold(groups_in, lfw):
    seen = [
        home_movies.Appearance(name, lfw / name / f"{name}_{number:04}.jpg", 1, start, start + 4)
        for name, number, start in (("Roy_Moore", 3, 0), ("Jacques_Rogge", 5, 4))
    ]
    home_movies.render(seen, Path("cut.mp4"), 8, 720, rate=2)
    assert spans_of(groups_in("cut.mp4")) == [(0, 4), (4, 8)]
