"""The whole `mien identify` process on the GPU beside nvJPEG's decoding alone, and its memory."""

import subprocess
import tempfile
import time
import timeit
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from harness import MODELS, PROGRAMS, SHARED, print_table

MIB = 1 << 20
OPTIONS: Sequence[str | Path] = ["--models", MODELS, "--device", "cuda", "--quiet", "--json"]


@dataclass(frozen=True)
class Outcome:
    seconds: float
    faces: int
    used: list[float]  # MiB of the GPU's memory, at every tenth of the photos.


def repeat_photos(photos: Sequence[Path], folder: Path, count: int) -> None:
    folder.mkdir()
    for index in range(count):
        (folder / f"{index:06}.jpg").symlink_to(photos[index % len(photos)])


def write_many_sizes(photos: Sequence[Path], folder: Path, count: int = 600) -> list[Path]:
    """Sides of 100 to 1,500 pixels at random. One in 50 is a camera's, and one in 20 progressive."""

    def write(index: int) -> Path:
        sides = np.random.default_rng(index).integers(*((100, 1500) if index % 50 else (2500, 4500)), 2)
        with Image.open(photos[index % len(photos)]) as photo:
            photo.resize(sides.tolist()).save(folder / f"{index}.jpg", progressive=index % 20 == 1)
        return folder / f"{index}.jpg"

    folder.mkdir()
    with ThreadPoolExecutor() as pool:
        return list(pool.map(write, range(count)))


def identify(gallery: Path, folder: Path) -> Outcome:
    import torch

    count = sum(1 for _ in folder.iterdir())
    free = torch.cuda.mem_get_info()[0]
    faces, used = 0, []
    command = [PROGRAMS / "mien", "identify", gallery, folder, *OPTIONS]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=MIB) as process:
        assert process.stdout is not None
        for index, line in enumerate(process.stdout):
            faces += line.count(b'"box"')
            if index % (count // 10) == count // 20:
                used.append((free - torch.cuda.mem_get_info()[0]) / MIB)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Outcome(time.perf_counter() - start, faces, used)


def nvjpeg_rate(photos: Sequence[Path]) -> float:
    """Photos a second, from files in memory to pixels on the GPU."""
    import torch
    import torchvision  # type: ignore[import-not-found, import-untyped, unused-ignore]

    files = [torchvision.io.read_file(str(path)) for path in photos]

    def decode() -> None:
        torchvision.io.decode_jpeg(files, device="cuda")
        torch.cuda.synchronize()

    return len(files) / min(timeit.repeat(decode, number=1, repeat=5))


def run(count: int = 100_000) -> None:
    import torch

    photos = sorted((SHARED / "data/wider-val/images").rglob("*.jpg"))
    people = sorted((SHARED / "data/lfw/images").rglob("*.jpg"))[:100]
    if not (photos and people):
        raise SystemExit(f"{SHARED} lacks the WIDER and LFW photos; name their folder with MIEN_TEST_DATA")
    peer = nvjpeg_rate(photos * 25)
    torch.cuda.empty_cache()
    with tempfile.TemporaryDirectory() as name:
        gallery = Path(name, "people.db")
        subprocess.run([PROGRAMS / "mien", "enroll", gallery, *people, *OPTIONS], stdout=subprocess.DEVNULL)
        sets = {"WIDER": photos, "600 sizes": write_many_sizes(photos, Path(name, "sizes"))}

        def row(kind: str, total: int, is_cramped: bool = False) -> list[object]:
            folder = Path(name, f"{kind} {total}")
            repeat_photos(sets[kind], folder, total)
            taken = torch.cuda.mem_get_info()[0] - 1024 * MIB if is_cramped else 0
            ballast = torch.empty(taken, dtype=torch.uint8, device="cuda")
            outcome = identify(gallery, folder)
            del ballast
            torch.cuda.empty_cache()
            rate = total / outcome.seconds
            used = ", ".join(f"{outcome.used[tenth]:,.0f}" for tenth in (0, 1, 4, 9))
            free = "1 GiB" if is_cramped else "All"
            return [
                kind,
                f"{total:,}",
                free,
                f"{outcome.faces:,}",
                f"{rate:,.0f}",
                f"{rate / peer:.2f}",
                used,
            ]

        jobs = [
            ("WIDER", count, False),
            ("WIDER", count // 10, True),
            ("600 sizes", count // 50, True),
            ("600 sizes", count, False),
        ]
        header = [
            "Set",
            "Photos",
            "Free memory",
            "Faces",
            "Photos/s",
            "Share of nvJPEG's",
            "MiB at 5, 15, 45, 95%",
        ]
        title = f"mien identify on the GPU; nvJPEG alone decodes {peer:,.0f} of WIDER's photos a second"
        print_table(title, header, (row(*job) for job in jobs))
