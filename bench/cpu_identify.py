"""The whole `mien identify` process on the LFW folder, beside OpenCV with the same networks.

OpenCV's time leaves out the start of Python and its imports.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import opencv_identify
from harness import CORES, MODELS, PROGRAMS, SHARED, print_table

ROUNDS = 3
PEOPLE = 100
FOLDER = SHARED / "data/lfw/images"
Names = list[list[str]]  # For each photo, of each face.


def run_mien(*arguments: str | Path) -> bytes:
    command = [PROGRAMS / "mien", *arguments, "--models", MODELS, "--device", "cpu", "--quiet", "--json"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def run() -> None:
    photos = sorted(FOLDER.rglob("*.jpg"), key=str)
    if not photos:
        raise SystemExit(f"{SHARED} lacks the LFW photos; name their folder with MIEN_TEST_DATA")
    portraits = [photo for photo in photos if photo.stem.endswith("_0001")][:PEOPLE]
    people = [photo.parent.name for photo in portraits]
    rows = np.array([faces[0] for faces in opencv_identify.embed_photos(portraits, CORES, 1)])

    def opencv_names(processes: int, threads: int) -> Names:
        nearest = opencv_identify.identify(rows, photos, processes, threads)
        return [[people[row] for row in faces] for faces in nearest]

    def mien_names(gallery: Path) -> Names:
        lines = map(json.loads, run_mien("identify", gallery, FOLDER, "--threshold", "none").splitlines())
        faces = {Path(line["file"]): line["faces"] for line in lines}
        return [[(face["name"] or "").replace(" ", "_") for face in faces[photo]] for photo in photos]

    with tempfile.TemporaryDirectory() as name:
        gallery, enrolled = Path(name, "people.db"), Path(name, "people")
        enrolled.mkdir()
        for person, portrait in zip(people, portraits, strict=True):
            (enrolled / f"{person}.jpg").symlink_to(portrait)
        run_mien("enroll", gallery, enrolled)
        contenders: dict[str, Callable[[], Names]] = {
            "mien identify": partial(mien_names, gallery),
            "OpenCV, a process for each core": partial(opencv_names, CORES, 1),
            "OpenCV, one process": partial(opencv_names, 1, CORES),
        }
        seconds = dict.fromkeys(contenders, float("inf"))
        names = {}
        for title, identify in [*contenders.items()] * ROUNDS:
            start = time.perf_counter()
            names[title] = identify()
            seconds[title] = min(seconds[title], time.perf_counter() - start)

    known = [i for i, photo in enumerate(photos) if photo.parent.name in people and photo not in portraits]
    table = [
        [
            title,
            sum(map(len, names[title])),
            sum(photos[i].parent.name in names[title][i] for i in known),
            f"{best:.2f}",
            f"{len(photos) / best:.0f}",
            f"{best / seconds['mien identify']:.2f}",
        ]
        for title, best in seconds.items()
    ]
    header = ["Program", "Faces", f"Named rightly, of {len(known)}", "Seconds", "Photos/s", "Against mien"]
    print_table(f"{len(photos)} LFW photos against {len(people)} people, on {CORES} cores", header, table)
