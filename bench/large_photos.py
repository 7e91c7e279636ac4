"""Photos of 12 MP, made from WIDER's, and how a quick search of them compares with a full one."""

import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 4032, 3024
QUALITY = 93
Box = Sequence[float]
Face = dict[str, Any]  # As in the command's JSON.
Labels = dict[Path, list[Box]]


def wider_labels(shared: Path) -> Labels:
    lines = iter((shared / "data/wider-val/bbx_gt.txt").read_text().splitlines())
    return {
        shared / "data/wider-val/images" / name: [
            [int(word) for word in next(lines).split()[:4]] for _ in range(int(next(lines)))
        ]
        for name in lines
    }


def paste(canvas: Image.Image, photo: Path, boxes: list[Box], place: Sequence[int]) -> list[Box]:
    """Stretches a photo over a box of the canvas, and returns where its faces then are."""
    left, top, width, height = place
    with Image.open(photo) as image:
        canvas.paste(image.resize((width, height), Image.Resampling.BICUBIC), (left, top))
        across, down = width / image.width, height / image.height
    return [[left + x * across, top + y * down, w * across, h * down] for x, y, w, h in boxes]


def write_phone_photos(sources: Labels, folder: Path) -> Labels:
    """Each photo enlarged, with a sensor's noise. That makes about 3 MB."""

    def write(index: int, photo: Path) -> tuple[Path, list[Box]]:
        canvas = Image.new("RGB", (WIDTH, HEIGHT))
        boxes = paste(canvas, photo, sources[photo], (0, 0, WIDTH, HEIGHT))
        noise = np.random.default_rng(index).integers(-5, 6, (HEIGHT, WIDTH, 1), np.int16)
        pixels = (np.asarray(canvas, np.int16) + noise).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{index:02}.jpg", quality=QUALITY)
        return folder / f"{index:02}.jpg", boxes

    folder.mkdir()
    with ThreadPoolExecutor() as pool:
        return dict(pool.map(write, range(len(sources)), sorted(sources)))


def write_mosaics(sources: Labels, folder: Path, count: int) -> Labels:
    """Photos side by side at about their own size, so that faces are small and every pixel is real."""
    rng, photos, labels = np.random.default_rng(0), sorted(sources), Labels()
    folder.mkdir()
    for index in range(count):
        canvas, boxes, width = Image.new("RGB", (WIDTH, HEIGHT)), [], (1024, 1400, 820)[index % 3]
        for left in range(0, WIDTH, width):
            top = 0
            while top < HEIGHT:
                photo = photos[rng.integers(len(photos))]
                with Image.open(photo) as image:
                    height = image.height * width // image.width
                boxes += paste(canvas, photo, sources[photo], (left, top, width, height))
                top += height
        canvas.save(folder / f"{index:02}.jpg", quality=QUALITY)
        labels[folder / f"{index:02}.jpg"] = boxes
    return labels


def indexed_faces(gallery: Path) -> dict[Path, list[Face]]:
    faces: dict[Path, list[Face]] = {}
    with closing(sqlite3.connect(gallery)) as database:
        for path, embedding, *box in database.execute(
            """SELECT path, embedding, x, y, faces.width, faces.height FROM faces
               JOIN sightings ON face = faces.id JOIN photos ON photo = photos.id"""
        ):
            faces.setdefault(Path(path), []).append(
                {"box": box, "embedding": np.frombuffer(embedding, np.float32)}
            )
    return faces


def overlap(a: Box, b: Box) -> float:
    width, height = (max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


@dataclass(frozen=True)
class Outcome:
    """What became of a face that the full search found."""

    size: float
    score: float
    is_labelled: bool
    cosine: float | None  # None if it was missed.


def compare(full: dict[Path, list[Face]], quick: dict[Path, list[Face]], labels: Labels) -> list[Outcome]:
    outcomes = []
    for path, faces in full.items():
        for face in faces:
            box = face["box"]
            same = [other for other in quick.get(path, []) if overlap(box, other["box"]) > 0.4]
            cosine = float(np.dot(face["embedding"], same[0]["embedding"])) if same else None
            is_labelled = any(overlap(box, label) > 0.4 for label in labels[path])
            outcomes.append(Outcome(max(box[2:]), face["score"], is_labelled, cosine))
    return outcomes


def cosines_of(outcomes: Sequence[Outcome]) -> list[float]:
    return [each.cosine for each in outcomes if each.cosine is not None]
