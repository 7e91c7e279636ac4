"""A whole library: indexing video, and questions and small additions among many faces."""

import json
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import home_movies
from harness import MODELS, PROGRAMS, SHARED, print_table

LFW = SHARED / "data/lfw/images"
CLIP_SECONDS = 300
HOUR = 3600


def timed(*command: object) -> tuple[float, str]:
    """Its seconds, and the peak memory of its largest process in MiB."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, f"{int(done.stderr.split()[-1]) / 1024:.0f}"


def mien(*words: object) -> list[object]:
    return [PROGRAMS / "mien", *words, "--models", MODELS]


def run_video(device: str, folder: Path, seconds: int) -> None:
    """A longer video repeats a clip, since rendering takes longer than indexing."""
    cast = home_movies.choose_cast(LFW, 20)
    clip, video = folder / "clip.mp4", folder / "video.mp4"
    planned = home_movies.plan(cast, CLIP_SECONDS - 3)
    home_movies.render(planned, clip, CLIP_SECONDS, 1080)
    repeats = seconds // CLIP_SECONDS
    timed("ffmpeg", "-v", "error", "-stream_loop", repeats - 1, "-i", clip, "-c", "copy", video)
    truth = home_movies.repeat(planned, CLIP_SECONDS, seconds)
    rows = [
        [
            "ffmpeg's decoding alone",
            f"{timed('ffmpeg', '-v', 'error', '-i', video, '-f', 'null', '-')[0]:.0f}",
            "",
            "",
            "",
        ]
    ]
    for preset in ("fast", "accurate"):
        gallery = folder / f"{preset}.db"
        for name, photos in cast.items():
            timed(*mien("enroll", gallery, "--name", name, *photos[:2], "--preset", preset))
        taken, memory = timed(*mien("index", gallery, video, "--videos", "--device", device))
        listing = subprocess.check_output([*map(str, mien("faces", gallery, video, "--json"))])
        found, wrong = home_movies.score(truth, json.loads(listing)["faces"])
        rows.append(
            [f"index --preset {preset}", f"{taken:.0f}", memory, f"{found} of {len(truth)}", str(wrong)]
        )
    header = ["Job", "Seconds", "Peak MiB", "Named, with both ends within a second", "Wrong names"]
    print_table(f"{seconds} s of 1080p H.264 with {len(cast)} people, on {device}", header, rows)


def fill_gallery(gallery: Path, count: int) -> None:
    """Two faces in each photo, and ten in a group. Ada and Grace each have a tenth of all faces."""
    random = np.random.default_rng(0)
    groups = np.where(
        random.random(count) < 0.2, random.integers(2, size=count), random.integers(2, count // 10, count)
    )
    centres = random.standard_normal((count // 10, 128), np.float32) / np.float32(128**0.5)
    with closing(sqlite3.connect(gallery)) as database, database:
        database.execute("INSERT INTO people VALUES (998, 'Ada'), (999, 'Grace')")
        database.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'people'", [count])
        database.executemany(
            "INSERT INTO face_groups VALUES (1000 + ?1, iif(?1 < 2, 998 + ?1, NULL), 1, NULL)",
            ((group,) for group in range(count // 10)),
        )
        years = [(photo, 2000 + 50 * photo // count) for photo in range(count // 2)]
        database.executemany(
            "INSERT INTO photos VALUES (1000 + ?1, printf('/photos/%d/IMG_%07d.JPG', ?2, ?1), '/', ?1, ?1, "
            "'', '', hex(randomblob(32)), hex(randomblob(32)), ?1, 4032, 3024, '')",
            years,
        )
        database.executemany("INSERT INTO dates VALUES (1000 + ?, ? || '-06-01T12:00:00')", years)
        database.executemany(
            "INSERT INTO faces VALUES (1000 + ?, NULL, '', '', 10, 10, 90, 110, 0.95, zeroblob(40), ?)",
            ((face, centres[group].tobytes()) for face, group in enumerate(groups)),
        )
        database.executemany(
            "INSERT INTO sightings (face, photo, face_group) VALUES (1000 + ?1, 1000 + ?1 / 2, 1000 + ?2)",
            enumerate(groups.tolist()),
        )


def run_questions(folder: Path) -> None:
    questions = [
        "--with Ada",
        "--with Ada --with Grace",
        "--with Ada --without Grace",
        "--since 2024",
        "--since 2001",
        "--under /photos/2020",
        "/photos/2000/IMG_0000007.JPG",
        "--with Ada --with Grace --since 2020",
    ]
    portraits = sorted(LFW.rglob("*.jpg"))
    rows = [[name] for name in (*questions, "Adding ten photos, less their embedding", "Adding nothing")]
    for count in (100_000, 1_000_000):
        gallery = folder / f"{count}.db"
        timed(*mien("index", gallery, portraits[0]))
        fill_gallery(gallery, count)
        timed(*mien("index", gallery, portraits[1]))  # A gallery that mien has grouped has its groups' means.
        seconds = [
            min(
                timed(*mien("faces", gallery, *question.split(), "--limit", 100, "--json"))[0]
                for _ in range(3)
            )
            for question in questions
        ]
        batches = [portraits[first::80][:10] for first in (2, 3, 4)]
        seconds.append(
            min(timed(*mien("index", gallery, *batch))[0] for batch in batches)
            - min(timed(*mien("embed", *batch))[0] for batch in batches)
        )
        seconds.append(min(timed(*mien("index", gallery, *batch))[0] for batch in batches))
        for row, taken in zip(rows, seconds, strict=True):
            row.append(f"{1e3 * taken:.0f}")
    print_table(
        "Whole commands, for a first page of 100 photos, in ms", ["Job", "100,000 faces", "A million"], rows
    )


def run_corrections(folder: Path) -> None:
    """A group is renamed again and again while `index` groups 100,000 new faces."""
    gallery, portrait = folder / "busy.db", min(LFW.rglob("*.jpg"))
    timed(*mien("index", gallery, portrait))
    fill_gallery(gallery, 100_000)
    with closing(sqlite3.connect(gallery)) as database, database:
        database.execute("UPDATE sightings SET face_group = NULL WHERE face_group > 1001")
        database.execute("DELETE FROM face_groups WHERE id > 1001")

    def correct() -> float:
        time.sleep(0.05)
        return timed(*mien("people", gallery, "rename", 998, f"Ada {time.time()}"))[0]

    times = {"Alone": [correct() for _ in range(20)], "During grouping": []}
    with subprocess.Popen(
        [*map(str, mien("index", gallery, portrait))], stdout=subprocess.DEVNULL
    ) as indexer:
        while indexer.poll() is None:
            times["During grouping"].append(correct())
    rows = [[name, f"{1e3 * np.median(each):.0f}", f"{1e3 * max(each):.0f}"] for name, each in times.items()]
    print_table("`people rename` with 100,000 faces, in ms", ["When", "Median", "Longest"], rows)


def run(device: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        run_video(device, Path(name), HOUR)
        if device == "cpu":
            run_questions(Path(name))
            run_corrections(Path(name))
