"""How well `blur` and deface cover the faces of clips whose truth is known, and how much else they cover."""

import importlib.util
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import street_clips
from harness import SHARED, print_table
from video import mien, run_once
from video_inputs import H264, Boxes, ffmpeg, labelled_clips

SEEDS = range(100, 103)
Clip = tuple[Path, Sequence[Boxes]]


def generated_clips(kind: str, folder: Path) -> Iterator[Clip]:
    heads = sorted((SHARED / "data/lfw/images").glob("*/*"))
    for seed in SEEDS:
        frames = street_clips.clip(kind, heads, np.random.default_rng([seed, street_clips.KINDS.index(kind)]))
        truth = street_clips.write_clip(folder / "clip.y4m", frames)
        ffmpeg("-i", folder / "clip.y4m", *H264, folder / f"{seed}.mp4")
        yield folder / f"{seed}.mp4", truth


def fill_with_mien(video: Path, output: Path) -> None:
    run_once(mien("blur", video, output, "--style", "fill", device="cpu"), output)


def fill_with_deface(video: Path, output: Path) -> None:
    options = [
        "--output",
        str(output),
        "--replacewith",
        "solid",
        "--ffmpeg-config",
        '{"codec": "libx264", "macro_block_size": 1}',
    ]
    subprocess.run(
        [sys.executable, "-m", "deface.deface", str(video), *options], check=True, capture_output=True
    )


def run() -> None:
    tools = {"mien": fill_with_mien}
    if importlib.util.find_spec("deface"):
        tools["deface"] = fill_with_deface

    def row(name: str, clips: Sequence[Clip], output: Path) -> list[object]:
        cells: list[object] = [name, sum(len(truth) for _, truth in clips)]
        for fill in tools.values():
            measured = []
            for video, truth in clips:
                fill(video, output)
                measured.append(street_clips.coverage(video, output, truth))
            least, far = (np.concatenate(part) for part in zip(*measured, strict=True))
            cells += [(least < 0.9).sum(), f"{least.min():.0%}", f"{far.mean():.2%}"]
        return cells

    def rows(folder: Path) -> Iterator[list[object]]:
        for name, video, truth in labelled_clips(folder):
            yield row(name, [(video, truth)], folder / "out.mp4")
        for kind in street_clips.KINDS:
            yield row(f"Generated: {kind}", list(generated_clips(kind, folder)), folder / "out.mp4")

    columns = [
        title for name in tools for title in (f"{name}: frames under 90%", "Least", "Covered far from faces")
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Black covers, with the defaults, from MP4 to MP4",
            ["Clip", "Frames", *columns],
            rows(Path(folder)),
        )
