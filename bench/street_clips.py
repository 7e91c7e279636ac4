"""Clips of LFW heads before busy backgrounds, with every face's exact box, and how well they are covered."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 360
KINDS = ["pan", "fast", "leaves", "edges"]
FACE = np.array([83, 76, 84, 108])  # In an LFW photo.
HEAD = cv2.blur(
    cv2.ellipse(np.zeros((250, 250), np.uint8), (125, 118), (62, 86), 0, 0, 360, (255,), -1), (5, 5)
)

Boxes = Sequence[Sequence[float]]
Course = Callable[[float], Any]  # A place in the scene at each time, which counts frames.


def leaves(rng: np.random.Generator, width: int, height: int) -> Any:
    picture = np.full((height, width, 3), (30, 50, 35), np.uint8)
    for _ in range(width * height // 70):
        length, light = int(rng.integers(4, 16)), rng.uniform(0.3, 1.6)
        colour = light * rng.normal([(50, 120, 70), (70, 120, 150)][int(rng.random() < 0.25)], 12)
        middle, axes = (int(rng.integers(width)), int(rng.integers(height))), (length, length // 2)
        cv2.ellipse(picture, middle, axes, rng.uniform(0, 180), 0, 360, colour.clip(20, 255).tolist(), -1)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def stay(x: float, y: float, _: float) -> Any:
    return np.array([x, y])


def come_and_go(edge: Sequence[int], inward: Sequence[int], start: float, speed: float, time: float) -> Any:
    return np.add(edge, np.multiply(inward, min(speed * (38 - abs(time - start - 38)) - 80, 70)))


def courses(kind: str, rng: np.random.Generator) -> tuple[int, Course, list[tuple[float, Course]]]:
    """The number of frames, the camera's course, and each head's scale and course."""
    still, turn = partial(stay, 300, 100), rng.uniform(0, 6)
    if kind == "pan":
        return (
            110,
            lambda t: np.array([500 - 480 * np.cos(t / 19), 100 + 40 * np.sin(t / 11)]),
            [(rng.uniform(0.4, 1), partial(stay, x, rng.uniform(200, 360))) for x in (300, 800, 1350)],
        )
    if kind == "fast":
        return (
            80,
            still,
            [
                (
                    rng.uniform(0.5, 0.9),
                    lambda t: np.array([620 + 230 * np.sin(t / 7 + turn), 280 + 80 * np.sin(t / 4.3)]),
                )
            ],
        )
    if kind == "leaves":
        return (
            80,
            lambda t: np.array([300 + 2 * t, 100 + 8 * np.sin(t / 5 + turn)]),
            [(rng.uniform(0.4, 0.8), lambda t: np.array([450 + 3 * t, 280 + 6 * np.sin(t / 3)]))],
        )
    doors = ((300, 200), (1, 0)), ((940, 330), (-1, 0)), ((700, 100), (0, 1)), ((520, 460), (0, -1))
    return (
        105,
        still,
        [
            (
                rng.uniform(0.45, 0.8),
                partial(come_and_go, edge, inward, rng.uniform(0, 25), rng.uniform(4, 12)),
            )
            for edge, inward in doors
        ],
    )


def clip(kind: str, photos: Sequence[Path], rng: np.random.Generator) -> Iterator[tuple[Any, Boxes]]:
    """Each frame with its faces. The shutter is open for half of a frame's time, which smears motion."""
    frames, camera, heads = courses(kind, rng)
    scene = leaves(rng, 1640, 560)
    faces = [cv2.imread(str(photos[index])) for index in rng.choice(len(photos), len(heads), replace=False)]

    def corner(scale: float, course: Course, time: float) -> Any:
        return course(time) - camera(time) - 125 * scale

    def moved(picture: Any, scale: float, shift: Any) -> Any:
        return cv2.warpAffine(picture, np.c_[scale * np.eye(2), shift], (WIDTH, HEIGHT))

    def instant(time: float) -> Any:
        picture = moved(scene, 1, -camera(time))
        for face, (scale, course) in zip(faces, heads, strict=True):
            shift = corner(scale, course, time)
            share = moved(HEAD, scale, shift).astype(np.float32) / 255
            picture = cv2.blendLinear(moved(face, scale, shift), picture, share, 1 - share)
        return picture.astype(np.uint16)

    for time in range(frames):
        picture: Any = sum(instant(time + offset) for offset in (-0.24, -0.08, 0.08, 0.24)) // 4
        boxes = [(scale * FACE + [*corner(scale, course, time), 0, 0]).tolist() for scale, course in heads]
        yield picture.clip(24, 255).astype(np.uint8), boxes


def write_clip(path: Path, frames: Iterable[tuple[Any, Boxes]]) -> list[Boxes]:
    """As Y4M. Returns each frame's faces."""
    truth = []
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420jpeg\n" % (WIDTH, HEIGHT))
        for picture, boxes in frames:
            file.writelines([b"FRAME\n", cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes()])
            truth.append(boxes)
    return truth


def within(box: Sequence[float], grow: float = 0) -> tuple[slice, slice]:
    x, y, width, height = box
    left, top, right, bottom = (
        max(round(edge), 0) for edge in (x - grow, y - grow, x + width + grow, y + height + grow)
    )
    return slice(top, bottom), slice(left, right)


def black_masks(path: Path, first: int) -> Iterator[Any]:
    video = cv2.VideoCapture(str(path / "%04d.jpg" if path.is_dir() else path))
    while (frame := video.read()[1]) is not None:
        if (first := first - 1) < 0:
            yield cv2.inRange(frame, np.zeros(3), np.full(3, 10.0))


def coverage(original: Path, filled: Path, truth: Sequence[Boxes], first: int = 0) -> tuple[Any, Any]:
    """For each frame from the `first` of a video with black covers: the least share of any face that is
    covered, and the share of the picture that is covered more than a head's width from every face."""
    least, far = [], []
    for dark, black, boxes in zip(
        black_masks(original, first), black_masks(filled, first), truth, strict=True
    ):
        faces = [black[within(box)] for box in boxes]
        least.append(min((face.mean() / 255 for face in faces if face.size), default=1))
        for box in boxes:
            black[within(box, box[2])] = 0
        black[cv2.dilate(dark, np.ones((5, 5))) > 0] = 0
        far.append(black.mean() / 255)
    return np.array(least), np.array(far)
