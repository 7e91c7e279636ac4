"""Many callers of one gallery, and queries of a large one."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import timeit
from contextlib import closing
from pathlib import Path

import numpy as np

from harness import PROGRAMS, SHARED, WITH_MODULE, link_copies, print_table

LFW = SHARED / "data/lfw/images"
CALLERS = {"cpu": 8, "cuda": 64}
COPIES = {"cpu": 1, "cuda": 20}
FACES = 100_000
PEOPLE = 100
PAGE = 100
TIME_A_PAGE = f"""
import statistics, sys, timeit, mien
collection = mien.Collection(sys.argv[1])
page = lambda: collection.faces(who="Person 7", after={FACES // 2}, limit={PAGE})
assert sum(map(len, page())) == {PAGE}
print(statistics.median(timeit.repeat(page, number=1, repeat=21)))
"""


def output_of(*command: str | Path) -> bytes:
    return subprocess.check_output(command, env=WITH_MODULE)


def run_callers(device: str, folder: Path) -> None:
    gallery, photos = folder / "callers.db", folder / "photos"
    link_copies(LFW, photos, COPIES[device])
    output_of(PROGRAMS / "mien", "enroll", gallery, LFW, "--quiet")
    cost = json.loads(
        output_of(PROGRAMS / "mien_bench_sharing", device, gallery, photos, str(CALLERS[device]))
    )
    rates = [f"{cost['photos'] / cost[way]:,.0f}" for way in ("batch", "callers")]
    print_table(
        f"identify on {device}, photos/s",
        ["One batch", f"{CALLERS[device]} threads with one photo each", "Share"],
        [[*rates, f"{cost['batch'] / cost['callers']:.0%}"]],
    )


def grow(gallery: Path) -> None:
    """Adds photos like the gallery's only one, each with one named face and a random embedding."""
    vectors = np.random.default_rng(0).standard_normal((FACES - 1, 128), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    people = [{"id": 1000 + number, "name": f"Person {number}"} for number in range(PEOPLE)]
    faces = [
        {"id": id_, "person": 1000 + id_ % PEOPLE, "embedding": vector.tobytes()}
        for id_, vector in enumerate(vectors, start=2)
    ]
    with closing(sqlite3.connect(gallery)) as database, database:
        database.executemany("INSERT INTO people VALUES (:id, :name)", people)
        database.executemany("INSERT INTO face_groups VALUES (:id, :id, 1, NULL)", people)
        for statement in (
            """INSERT INTO photos SELECT :id, path || :id, volume, size, modified, sidecar, search, :id, :id,
               glance, width, height, error FROM photos WHERE id = 1""",
            """INSERT INTO faces SELECT :id, :person, :id, source || :id, x, y, width, height, score,
               landmarks, :embedding FROM faces WHERE id = 1""",
            "INSERT INTO sightings (face, photo, face_group) VALUES (:id, :id, :person)",
        ):
            database.executemany(statement, faces)


def run_queries(folder: Path) -> None:
    gallery, photo = folder / "large.db", LFW / "Roy_Moore/Roy_Moore_0001.jpg"
    options = ["--device", "cpu", "--quiet"]
    output_of(PROGRAMS / "mien", "index", gallery, photo, *options)
    grow(gallery)

    def command_seconds(*arguments: str | Path) -> float:
        return min(
            timeit.repeat(lambda: output_of(PROGRAMS / "mien", *arguments, *options), number=1, repeat=7)
        )

    page = float(output_of(sys.executable, "-c", TIME_A_PAGE, gallery))
    like = command_seconds("faces", gallery, "--like", photo)
    identify = command_seconds("identify", gallery, photo)
    print_table(
        f"A gallery of {FACES:,} faces, ms",
        [f"A page of {PAGE} faces", "faces --like", "identify", "Ratio"],
        [[*(f"{1000 * seconds:.1f}" for seconds in (page, like, identify)), f"{like / identify:.2f}"]],
    )


def run(device: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        run_callers(device, Path(name))
        if device == "cpu":
            run_queries(Path(name))
