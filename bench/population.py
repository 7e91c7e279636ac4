"""Generates the embeddings of any number of people, spread within and between them as LFW's are."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]


def lfw_embeddings(program: Path, images: Path, models: Path) -> tuple[Floats, Labels]:
    """The central face of each photo, and whose it is."""
    command = [str(program), "embed", str(images), "--models", str(models), "--device", "cpu", "--json"]
    photos = [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def offset(box: list[float]) -> float:
        return float(np.hypot(box[0] + box[2] / 2 - 125, box[1] + box[3] / 2 - 125))

    faces = [min(photo["faces"], key=lambda face: offset(face["box"]))["embedding"] for photo in photos]
    names = [Path(photo["file"]).parent.name for photo in photos]
    return np.array(faces, np.float32), np.unique(names, return_inverse=True)[1]


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


def spread(embeddings: Floats, people: Labels) -> list[float]:
    """The mean and deviation of a person's similarities and of strangers', and their 99.99th percentile."""
    upper = np.triu_indices(len(people), 1)
    pairs, same = (embeddings @ embeddings.T)[upper], (people[:, None] == people)[upper]
    own, others = pairs[same], pairs[~same]
    figures = own.mean(), own.std(), others.mean(), others.std(), np.percentile(others, 99.99)
    return [float(figure) for figure in figures]


def pairwise_f(groups: Labels, people: Labels) -> float:
    def pairs(labels: Labels) -> int:
        sizes = np.unique(labels, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    return 2 * pairs(groups * (people.max() + 1) + people) / (pairs(groups) + pairs(people))


@dataclass(frozen=True)
class Population:
    """A face is its person's centre plus noise. Both have the sample's covariance, and the noise a strength
    that varies by person and by face, so that some faces are far from all their person's others."""

    mean: Floats
    shape: Floats
    sizes: Labels

    NOISE = 0.71
    NOISE_BY_PERSON = 0.15
    NOISE_BY_FACE = 0.30
    KINDS = 200  # People of a kind look alike, which gives strangers' similarities their long tail.
    KINSHIP = 0.3
    SHRINKAGE = 0.3  # A small sample's covariance is more uneven than the true one.

    @classmethod
    def like(cls, embeddings: Floats, people: Labels) -> "Population":
        variances, axes = np.linalg.eigh(np.cov(embeddings.T))
        variances += cls.SHRINKAGE * (variances.mean() - variances)
        shape = (axes * np.sqrt(variances)).T.astype(np.float32)
        return cls(embeddings.mean(axis=0), shape, np.bincount(people))

    def draw(self, count: int, faces_each: float | None = None, seed: int = 0) -> tuple[Floats, Labels]:
        """People have as many faces as in the sample, or else `faces_each` on average."""
        random = np.random.default_rng(seed)
        sizes = random.geometric(1 / faces_each, count) if faces_each else random.choice(self.sizes, count)
        people = random.permutation(np.repeat(np.arange(count), sizes)[:count])

        def deviations(rows: int) -> Floats:
            return random.standard_normal((rows, len(self.mean)), np.float32) @ self.shape

        kinds = deviations(self.KINDS)[random.integers(self.KINDS, size=people.max() + 1)]
        centres = self.KINSHIP**0.5 * kinds + (1 - self.KINSHIP) ** 0.5 * deviations(len(kinds))
        centres += self.mean
        by_person = random.lognormal(0, self.NOISE_BY_PERSON, len(centres))[people]
        strength = self.NOISE * by_person * random.lognormal(0, self.NOISE_BY_FACE, count)
        return unit(centres[people] + strength[:, None].astype(np.float32) * deviations(count)), people
