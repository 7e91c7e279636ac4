"""The whole `mien identify` process on 800 and on 8,000 photos."""

import contextlib
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import MODELS, PROGRAMS, SHARED, print_table

PHOTOS = 800
PEOPLE = 50


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Seconds and peak MiB, read while the process lives: getrusage would count our memory too."""
    start = time.perf_counter()
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        for count, _ in enumerate(process.stdout):
            with contextlib.suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text() if count % 20 == 0 else ""
                if found := re.search(r"VmHWM:\s*(\d+) kB", status):
                    peak = int(found[1]) / 1024
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


def run(device: str) -> None:
    photos = sorted((SHARED / "data/lfw/images").rglob("*.jpg"))[:PHOTOS]
    if len(photos) < PHOTOS:
        raise SystemExit(f"{SHARED} lacks the LFW photos; name their folder with MIEN_TEST_DATA")
    options: list[str | Path] = ["--models", MODELS, "--device", device, "--quiet", "--json"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for copy in range(10):
            (folder / f"photos/{copy}").mkdir(parents=True)
            for photo in photos:
                (folder / f"photos/{copy}/{photo.name}").symlink_to(photo)
        measure([PROGRAMS / "mien", "enroll", folder / "people.db", *photos[: 2 * PEOPLE], *options])
        identify: list[str | Path] = [PROGRAMS / "mien", "identify", folder / "people.db", *options]
        results = {
            PHOTOS: measure([*identify, folder / "photos/0"]),
            10 * PHOTOS: measure([*identify, folder / "photos"]),
        }
    rows = [
        [
            f"{count:,}",
            f"{seconds:.2f}",
            f"{seconds / results[PHOTOS][0]:.1f}",
            f"{count / seconds:,.0f}",
            f"{peak:.0f}",
        ]
        for count, (seconds, peak) in results.items()
    ]
    print_table(
        f"mien identify on {device}", ["Photos", "Seconds", "Against 800", "Photos/s", "Peak MiB"], rows
    )
