"""Two one-core Ray workers beside `mien index`, with Ray's own processes on the same two cores."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import PROGRAMS, SHARED, WITH_MODULE, link_copies, print_table

ROUNDS = 3
COPIES = 15
WORKERS = 2


def measure(folder: Path) -> dict[str, float]:
    """The best round's seconds. This runs in a process that can import the module."""
    from mien import cluster
    from mien._ray_session import ray_session

    def time_ray(gallery: str, photos: Path) -> float:
        start = time.perf_counter()
        cluster.index(folder / gallery, photos, workers=WORKERS, device="cpu")
        return time.perf_counter() - start

    def time_command(gallery: str) -> float:
        start = time.perf_counter()
        subprocess.check_output(
            [PROGRAMS / "mien", "index", folder / gallery, folder / "photos", "--device", "cpu", "--quiet"]
        )
        return time.perf_counter() - start

    began = time.perf_counter()
    with ray_session("local"):
        time_ray("warm.db", next((folder / "photos/0").iterdir()))
        start_up = time.perf_counter() - began
        time_ray("warmer.db", folder / "photos/0")
        busy = time.process_time()
        ray = min(time_ray(f"ray{each}.db", folder / "photos") for each in range(ROUNDS))
        busy = (time.process_time() - busy) / ROUNDS
    return {
        "start-up": start_up,
        "ray": ray,
        "driver": busy,
        "command": min(time_command(f"one{each}.db") for each in range(ROUNDS)),
    }


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        count = link_copies(SHARED / "data/lfw/images", Path(folder) / "photos", COPIES)
        times = json.loads(subprocess.check_output([sys.executable, __file__, folder], env=WITH_MODULE))
        stored = (Path(folder) / "ray0.db").stat().st_size
    costs = [f"{times['start-up']:.1f}", f"{1000 * times['driver'] / count:.2f}", f"{stored / count:,.0f}"]
    rates = [f"{count / times[each]:,.0f}" for each in ("command", "ray")]
    print_table(
        f"Indexing {count:,} photos on {WORKERS} cores",
        ["mien index, photos/s", "Ray", "Share", "Start-up, s", "Driver's CPU, ms a photo", "Bytes a photo"],
        [[*rates, f"{times['command'] / times['ray']:.1%}", *costs]],
    )


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:WORKERS])
    print(json.dumps(measure(Path(sys.argv[1]))))
