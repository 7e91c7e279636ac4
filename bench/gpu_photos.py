"""The whole `mien identify` process on the GPU beside nvJPEG's decoding alone, and its memory."""

import subprocess
import tempfile
import time
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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

    files = [torchvision.io.read_file(str(path)) for path in photos] * 25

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
    peer = nvjpeg_rate(photos)
    torch.cuda.empty_cache()
    with tempfile.TemporaryDirectory() as name:
        gallery, many, some = (Path(name) / part for part in ("people.db", "many", "some"))
        repeat_photos(photos, many, count)
        repeat_photos(photos, some, count // 10)
        subprocess.run([PROGRAMS / "mien", "enroll", gallery, *people, *OPTIONS], stdout=subprocess.DEVNULL)
        outcomes = {(count, "All"): identify(gallery, many), (count // 10, "All"): identify(gallery, some)}
        ballast = torch.empty(torch.cuda.mem_get_info()[0] - 1024 * MIB, dtype=torch.uint8, device="cuda")
        outcomes[count // 10, "1 GiB"] = identify(gallery, some)
        del ballast
        torch.cuda.empty_cache()
    rows = [
        [
            f"{total:,}",
            free,
            f"{outcome.faces:,}",
            f"{total / outcome.seconds:,.0f}",
            f"{total / outcome.seconds / peer:.2f}",
            ", ".join(f"{outcome.used[tenth]:,.0f}" for tenth in (0, 1, 4, 9)),
        ]
        for (total, free), outcome in outcomes.items()
    ]
    header = ["Photos", "Free memory", "Faces", "Photos/s", "Share of nvJPEG's", "MiB at 5, 15, 45, 95%"]
    print_table(f"mien identify on the GPU; nvJPEG alone decodes {peer:,.0f} photos/s", header, rows)
