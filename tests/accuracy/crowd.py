"""A clip with exact truth: LFW faces that cross, hide, roll, leave and return, and a cut."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from oracles import iou

WIDTH, HEIGHT, FRAMES, CUT = 960, 540, 240, 150
PILLAR = slice(430, 530)
FACE = np.array([94, 122])  # About the size of a face in an LFW photo, whose middle it is at.


@dataclass
class Truth:
    name: str
    scene: int
    box: np.ndarray
    visible: float


def pose_of(index, frame, rng):
    """A head's middle, scale and roll. Rows of two walk against each other, and some out and back."""
    phase, reach, scale = rng.uniform(0, 0.6), rng.uniform(330, 400), rng.uniform(0.6, 0.85)
    side = 1 if index % 2 else -1
    x = WIDTH / 2 + side * (reach + 260 * (index % 4 == 1)) * np.cos(frame / 48 + phase)
    y = 75 + 125 * (index // 2) + 18 * np.sin(frame / 11 + index) + 10 * side
    return x, y, scale * (1 + 0.1 * np.sin(frame / 30 + index)), 45 * np.sin(frame / 20) * (index % 3 == 0)


def scenery(rng):
    blotches = cv2.resize(
        rng.integers(30, 225, (9, 16, 3), np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    grain = cv2.resize(rng.integers(0, 40, (90, 160, 3), np.uint8), (WIDTH, HEIGHT))
    return cv2.add(blotches, grain)


def write_crowd(path, photos, seed=0):
    """`photos` maps eight names to a photo each. Returns each frame's list of Truth."""
    rng = np.random.default_rng(seed)
    scenes = [scenery(rng), scenery(rng)]
    heads = {name: cv2.imread(str(photo)) for name, photo in photos.items()}
    oval, core = (
        cv2.ellipse(np.zeros((250, 250), np.uint8), (125, 122), axes, 0, 0, 360, 255, -1)
        for axes in ((66, 88), (42, 55))
    )
    truths = []
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420jpeg\n".encode())
        for frame in range(FRAMES):
            scene = int(frame >= CUT)
            picture, owners, placed = scenes[scene].copy(), np.full((HEIGHT, WIDTH), -1), []
            for index, name in enumerate(list(heads)[:: 1 - 2 * scene]):
                x, y, scale, roll = pose_of(
                    index, frame - scene * CUT, np.random.default_rng([seed, scene, index])
                )
                matrix = cv2.getRotationMatrix2D((125, 126), roll, scale) + np.array(
                    [[0, 0, x - 125], [0, 0, y - 126]]
                )
                head, outline, face = (
                    cv2.warpAffine(part, matrix, (WIDTH, HEIGHT)) for part in (heads[name], oval, core)
                )
                cv2.copyTo(head, np.uint8(outline > 127), picture)
                owners[outline > 127] = index
                placed.append((name, face > 127, np.array([x, y]), scale))
            picture[: HEIGHT // 2, PILLAR], owners[: HEIGHT // 2, PILLAR] = (90, 110, 100), -1
            truths.append(
                [
                    Truth(
                        name,
                        scene,
                        np.r_[middle - scale * FACE / 2, scale * FACE],
                        (owners[face] == index).sum() / (core.sum() / 255 * scale**2),
                    )
                    for index, (name, face, middle, scale) in enumerate(placed)
                ]
            )
            file.write(b"FRAME\n" + cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes())
    return truths


def idf1(truths, lines):
    """By motmetrics. A face under half visible need not be reported, and one under a tenth must not."""
    motmetrics = pytest.importorskip("motmetrics")
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    names = sorted({truth.name for truth in truths[0]})
    for frame, line in zip(truths, lines, strict=True):
        shown = [truth for truth in frame if truth.visible >= 0.5]
        glimpsed = [truth for truth in frame if 0.1 <= truth.visible < 0.5]

        def is_on(face, some):
            return any(iou(face["box"], truth.box) >= 0.5 for truth in some)

        faces = [face for face in line["faces"] if is_on(face, shown) or not is_on(face, glimpsed)]
        overlaps = np.reshape(
            [iou(face["box"], truth.box) for truth in shown for face in faces], (len(shown), len(faces))
        )
        people = [names.index(truth.name) + 100 * truth.scene for truth in shown]
        accumulator.update(
            people, [face["track"] for face in faces], np.where(overlaps >= 0.5, 1 - overlaps, np.nan)
        )
    return (
        motmetrics.metrics.create()
        .compute(accumulator, metrics=["idf1", "num_false_positives", "num_misses", "num_switches"])
        .iloc[0]
    )
