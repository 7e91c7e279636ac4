"""A batch from Python beside the command, each as a whole process, from its start to its exit.

They take turns, and each keeps its best round.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from harness import PROGRAMS, SHARED, WITH_MODULE, link_copies, print_table

ROUNDS = 3
PHOTOS = {"cpu": ("lfw/images", 15), "cuda": ("wider-val/images", 1000)}
SCRIPT = """
import sys, mien
job, folder, device = sys.argv[1:]
photos = getattr(mien.Engine(device=device), job)(mien.find_pictures(folder))
assert not any(photo.error for photo in photos)
"""


def seconds_of(line: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(line, check=True, env=WITH_MODULE, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def run(device: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source, copies = PHOTOS[device]
        count = link_copies(SHARED / "data" / source, Path(folder), copies)
        for job in ("detect", "embed"):
            lines: list[list[str | Path]] = [
                [PROGRAMS / "mien", job, folder, "--device", device, "--json", "--quiet"],
                [sys.executable, "-c", SCRIPT, job, folder, device],
            ]
            rounds = [[seconds_of(line) for line in lines] for _ in range(ROUNDS)]
            command, python = map(min, zip(*rounds, strict=True))
            rows.append([job, f"{count / command:,.0f}", f"{count / python:,.0f}", f"{command / python:.1%}"])
    print_table(
        f"Python on {device}, {count:,} photos", ["Job", "The command, photos/s", "Python", "Share"], rows
    )
