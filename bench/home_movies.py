"""Generates a video in which known people come and go, and scores what `mien index` makes of it."""

import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

SEATS = 3


@dataclass
class Appearance:
    name: str
    photo: Path
    seat: int
    start: float
    end: float


def choose_cast(lfw: Path, count: int) -> dict[str, list[Path]]:
    """People with five photos or more."""
    folders = [sorted(folder.iterdir()) for folder in sorted(lfw.iterdir())]
    return {photos[0].parent.name: photos for photos in [own for own in folders if len(own) >= 5][:count]}


def plan(cast: dict[str, list[Path]], seconds: float, seed: int = 0) -> list[Appearance]:
    """Each seat is taken about half of the time. Sometimes it changes hands from one frame to the next.

    Nobody appears in their first two photos, which are for enrolling.
    """
    chance, appearances = random.Random(seed), list[Appearance]()
    for seat in range(SEATS):
        start = chance.uniform(0, 5)
        while (end := start + chance.uniform(2, 12)) < seconds:
            busy = {each.name for each in appearances if each.start < end + 4 and start < each.end + 4}
            if free := sorted(set(cast) - busy):
                name = chance.choice(free)
                appearances.append(Appearance(name, chance.choice(cast[name][2:]), seat, start, end))
            start = end + (0 if chance.random() < 0.25 else chance.uniform(1, 18))
    return appearances


def repeat(appearances: Sequence[Appearance], period: int, seconds: int) -> list[Appearance]:
    """Those of a video that plays a clip of `period` seconds over and over."""
    return [
        replace(each, start=each.start + offset, end=min(each.end + offset, seconds))
        for offset in range(0, seconds, period)
        for each in appearances
        if each.start + offset < seconds
    ]


def render(
    appearances: Sequence[Appearance],
    path: Path,
    seconds: float,
    height: int,
    rate: int = 30,
    options: Sequence[str] = (),
) -> None:
    """Portraits sway and breathe before a background that pans. H.264, with B frames, as cameras write it."""
    width, side = height * 16 // 9 // 2 * 2, height * 0.45
    noise = np.random.default_rng(0).integers(40, 200, (height // 12, width // 6, 3), np.uint8)
    background = cv2.resize(noise, (2 * width, height), interpolation=cv2.INTER_CUBIC)
    # The middle of each photo, without the other faces that some have at their edges.
    portraits = {each.photo: np.asarray(cv2.imread(str(each.photo)))[25:225, 55:195] for each in appearances}
    source = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{width}x{height}", "-r", str(rate), "-i", "-"]
    coding = ["-preset", "superfast", "-pix_fmt", "yuv420p", *options, str(path)]
    with subprocess.Popen(["ffmpeg", "-v", "error", "-y", *source, *coding], stdin=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        for time in np.arange(int(seconds * rate)) / rate:
            left = int(width * (0.5 + 0.5 * np.sin(time / 20)))
            frame = background[:, left : left + width].copy()
            for each in (each for each in appearances if each.start <= time < each.end):
                phase = time + each.start
                size = side * (0.8 + 0.2 * np.sin(phase / 2))
                face = cv2.resize(portraits[each.photo], (int(0.7 * size), int(size)))
                x = int(width * (each.seat + 0.2 + 0.15 * np.sin(1.3 * phase)) / SEATS)
                y = int(height * (0.25 + 0.1 * np.cos(phase)))
                frame[y : y + face.shape[0], x : x + face.shape[1]] = face
            ffmpeg.stdin.write(frame.data)


def score(appearances: Sequence[Appearance], faces: Sequence[dict[str, Any]]) -> tuple[int, int]:
    """The appearances that are named with both ends within a second, and the faces that have a wrong name."""
    found = sum(
        any(
            face["name"] == each.name
            and abs(face["start"] - each.start) <= 1
            and abs(face["end"] - each.end) <= 1
            for face in faces
        )
        for each in appearances
    )
    wrong = sum(
        not any(
            each.name == face["name"] and each.start - 1 <= face["start"] and face["end"] <= each.end + 1
            for each in appearances
        )
        for face in faces
        if face["name"]
    )
    return found, wrong
