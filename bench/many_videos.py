"""Indexing many videos of 1080p H.264 as one command, beside the rate of the decoder alone."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import home_movies
from harness import CORES, PROGRAMS, print_table
from home_movies import Appearance
from library import LFW, mien, timed

CLIP_SECONDS = 60
RATE = 30
ENGINES = 7  # The video decoders of an H100 or H200.
# How many files, the seconds of each, and whether they have a camera's bit rate.
LIBRARIES = {
    "cuda": [(24, 180, False), (96, 15, False), (24, 60, True)],
    "cpu": [(CORES, 60, False)],
}


def write_library(clip: Path, folder: Path, count: int, seconds: int) -> None:
    """The files repeat or cut the clip, and differ in their titles."""
    folder.mkdir(parents=True)
    for number in range(count):
        options = ["-t", seconds, "-c", "copy", "-metadata", f"title={number}"]
        timed("ffmpeg", "-v", "error", "-stream_loop", -1, "-i", clip, *options, folder / f"{number:03}.mp4")


def megabits(clip: Path) -> str:
    return f"{8e-6 * clip.stat().st_size / CLIP_SECONDS:.1f}"


def time_decoder(device: str, clip: Path) -> float:
    """Of every frame, in times real time."""
    if device == "cuda":
        alone = [PROGRAMS / "mien_bench_video_decoding", device, *[clip] * ENGINES]
        return float(subprocess.check_output([*map(str, alone)])) / RATE
    command = ["ffmpeg", "-v", "error", "-threads", "1", "-i", str(clip), "-f", "null", "-"]
    with ThreadPoolExecutor(CORES) as threads:
        return CORES * CLIP_SECONDS / max(threads.map(lambda _: timed(*command)[0], range(CORES)))


def time_index(
    device: str, library: Path, cast: dict[str, list[Path]], truth: Sequence[Appearance]
) -> tuple[float, list[str]]:
    """The command's seconds, and the cells that tell of its memory and its results."""
    gallery = library.with_suffix(".db")
    for name, photos in cast.items():
        timed(*mien("enroll", gallery, "--name", name, *photos[:2], "--preset", "accurate"))
    seconds, memory = timed(*mien("index", gallery, library, "--videos", "--device", device))
    lines = subprocess.check_output([*map(str, mien("faces", gallery, library, "--json"))]).splitlines()
    scores = [home_movies.score(truth, json.loads(line)["faces"]) for line in lines]
    found, wrong = map(sum, zip(*scores, strict=True))
    return seconds, [memory, f"{found} of {len(lines) * len(truth)}", str(wrong)]


def run(device: str) -> None:
    cast = home_movies.choose_cast(LFW, 20)
    planned = home_movies.plan(cast, CLIP_SECONDS - 3)
    with tempfile.TemporaryDirectory() as name:
        clip = Path(name) / "clip.mp4"
        home_movies.render(planned, clip, CLIP_SECONDS, 1080, RATE)
        rows = [
            [
                "Decoding every frame, and nothing else",
                megabits(clip),
                "",
                f"{time_decoder(device, clip):.0f}",
                "",
                "",
                "",
            ]
        ]
        for count, length, is_dense in LIBRARIES[device]:
            source = Path(name) / "dense.mp4" if is_dense else clip
            if is_dense:
                timed("ffmpeg", "-v", "error", "-i", clip, "-preset", "superfast", "-b:v", "16M", source)
            library = source.with_suffix("") / str(length)
            write_library(source, library, count, length)
            seconds, cells = time_index(
                device, library, cast, home_movies.repeat(planned, CLIP_SECONDS, length)
            )
            speed = f"{count * length / seconds:.0f}"
            rows.append([f"{count} files of {length} s", megabits(source), f"{seconds:.1f}", speed, *cells])
    header = ["Job", "Mbit/s", "Seconds", "Times real time", "Peak MiB of a process", "Named", "Wrong names"]
    print_table(f"`index --videos --preset accurate` on {device}", header, rows)
