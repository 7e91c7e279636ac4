"""Videos in a collection: appearances, their corrections, scenes in albums, and enrolling from a clip."""

from pathlib import Path

import pytest

import home_movies
from home_movies import Appearance
from videos import ffmpeg, probe, times_of

pytestmark = pytest.mark.usefixtures("_needs_ffmpeg")


@pytest.fixture(scope="module")
def movie(photos, tmp_path_factory):
    """Roy is alone, then with John, and comes back after Ann has taken John's place."""
    appearances = [
        Appearance(name, photos[name][2], *rest)
        for name, *rest in [
            ("Roy_Moore", 0, 1, 6),
            ("John_Snow", 2, 3.2, 8.2),
            ("Ann_Veneman", 2, 8.2, 11),
            ("Roy_Moore", 1, 13, 16),
        ]
    ]
    path = tmp_path_factory.mktemp("movie") / "movie.mp4"
    home_movies.render(appearances, path, 16, 360, rate=15)
    return path, appearances


@pytest.fixture
def seen(mien, movie, photos, place, index):
    place("album/a.mp4", movie[0])
    for name, own in photos.items():
        mien("enroll", "a.db", "--name", name, *own[:2])
    assert index("album", "--videos") == {"added": 1}
    return lambda path="album/a.mp4": mien("faces", "a.db", path, "--json").lines[0]["faces"]


def names_of(faces):
    return [face["name"] and face["name"].partition("_")[0] for face in faces]


def test_each_appearance_is_stored_once(mien, movie, seen):
    faces = seen()
    assert (len(faces), *home_movies.score(movie[1], faces)) == (4, 4, 0)
    assert all(face["start"] <= face["time"] <= face["end"] for face in faces)
    assert mien("faces", "a.db", "album", "--csv").stdout.splitlines()[0].endswith("start,end,time")
    ffmpeg("-ss", faces[1]["time"] - 0.001, "-i", movie[0], "-frames:v", 1, "frame.png")
    boxes = [face["box"] for face in mien("detect", "frame.png", "--json").lines[0]["faces"]]
    assert pytest.approx(faces[1]["box"], abs=3) in boxes


def test_videos_are_read_only_when_asked_and_from_then_on(mien, movie, portrait, place, index):
    place("album/a.mp4", movie[0])
    place("album/b.jpg", portrait)
    assert "1 video was passed over" in mien("index", "a.db", "album").stderr
    assert "--videos" in mien("index", "a.db", "album/a.mp4", status=2).stderr
    assert index("album", "--videos") == {"added": 1, "unchanged": 1}
    ffmpeg("-i", movie[0], "-t", 3, "album/b.MOV")
    Path("album/a.mp4").rename("album/c.mp4")
    assert index() == {"moved": 1, "unchanged": 1}, "the clip of a Live Photo is left out"
    Path("album/b.jpg").unlink()
    place("album/cut.mp4", movie[0].read_bytes()[:5000])
    assert index("album", status=1) == {"added": 1, "unchanged": 1, "removed": 1, "failed": 1}


def test_videos_at_once_give_what_one_at_a_time_does(mien, movie, photos, place):
    """The first video is the longest, so it ends last. Photos and a damaged file lie between the others."""
    place("album/0.mp4", movie[0])
    for number, start in enumerate((13, 8, 3), 1):
        place(f"album/{number}.jpg", photos["Roy_Moore"][number])
        ffmpeg("-ss", start, "-i", movie[0], "-t", 2, "-c", "copy", f"album/{number}b.mp4")
    place("album/2a.mp4", movie[0].read_bytes()[:5000])
    listings = []
    for threads in (1, 5):
        result = mien("index", f"{threads}.db", "album", "--videos", "--threads", threads, status=1)
        assert "2a.mp4" in result.stderr
        listings.append(mien("faces", f"{threads}.db", "--json", "--embeddings").lines)
    assert sum(len(line["faces"]) for line in listings[0]) >= 10
    assert listings[0] == listings[1]


def test_a_clip_gives_way_to_its_live_photo(mien, movie, portrait, place, index):
    Path("album").mkdir()
    ffmpeg("-i", movie[0], "-t", 3, "album/a.MOV")
    assert index("album", "--videos") == {"added": 1}
    place("album/a.jpg", portrait)
    assert index() == {"added": 1, "removed": 1}
    assert "passed over" not in mien("index", "b.db", "album").stderr


def test_corrections_and_forgetting_follow_a_video(mien, seen, index):
    faces = seen()
    mien("people", "a.db", "detach", faces[2]["id"])
    mien("people", "a.db", "forget", "John_Snow")
    ffmpeg("-i", "album/a.mp4", "-c", "copy", "-metadata", "title=Party", "album/b.mp4")
    index()
    assert names_of(seen()) == names_of(seen("album/b.mp4")) == ["Roy", None, "Roy"]
    index("album", "--min-score", 0.7)
    assert [face["id"] for face in seen()] == [face["id"] for face in faces if face["name"] != "John_Snow"]
    mien("reembed", "a.db", "--preset", "accurate")
    assert names_of(seen()) == ["Roy", None, "Roy"]


def test_together_means_at_one_time_and_an_album_gets_the_scenes(mien, seen):
    assert not mien("faces", "a.db", "--with", "Roy_Moore", "--with", "Ann_Veneman", "--paths").stdout

    def lengths(folder, *words):
        mien("faces", "a.db", "--export", folder, *words)
        return [
            float(probe(path, "format=duration")["format"]["duration"])
            for path in sorted(Path(folder).glob("*.mp4"))
        ]

    assert lengths("both", "--name", "Roy_Moore", "--with", "John_Snow") == pytest.approx([2.8], abs=0.8)
    for _ in range(2):
        assert lengths("roy", "--with", "Roy_Moore") == pytest.approx([5, 3], abs=0.8)
    assert lengths("whole", "--under", "album") == [16]
    assert "0 sidecars written" in mien("faces", "a.db", "album", "--write-xmp").stderr


def test_a_camcorders_stream_with_narrow_pixels(mien, movie, seen, index):
    ffmpeg(
        "-i",
        movie[0],
        "-vf",
        "scale=320:360,setsar=2",
        "-c:v",
        "libx264",
        "-preset",
        "ultrafast",
        "album/narrow.ts",
    )
    index()
    faces = seen("album/narrow.ts")
    assert home_movies.score(movie[1], faces) == (4, 0)
    assert faces[0]["box"][2] < 0.6 * seen()[0]["box"][2]
    mien("faces", "a.db", "album/narrow.ts", "--with", "John_Snow", "--export", "out")
    assert len(times_of(next(Path("out").glob("*.mp4")))) == pytest.approx(75, abs=10)


def test_enrolling_takes_a_video_of_one_person(mien, movie, photos):
    ffmpeg("-i", movie[0], "-t", 3, "Roy.mkv")
    result = mien("enroll", "b.db", "Roy.mkv", photos["John_Snow"][0], movie[0], "--json", status=1)
    assert [line["faces"][0]["name"] for line in result.lines[:2]] == ["Roy", photos["John_Snow"][0].stem]
    assert "several people" in result.lines[2]["error"]
    assert not mien("enroll", "b.db", "Roy.mkv", "--json").lines[0]["faces"][0]["added"]
    assert mien("identify", "b.db", photos["Roy_Moore"][0], "--json").lines[0]["faces"][0]["name"] == "Roy"
