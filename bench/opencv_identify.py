"""What `mien identify` does, written with OpenCV and the same networks."""

import functools
import multiprocessing
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from harness import MOBILEFACENET, MODELS

# As complex numbers, a similarity transform is a product and a sum.
TEMPLATE = np.array([38.2946, 73.5318, 56.0252, 41.5493, 70.7299]) + 1j * np.array(
    [51.6963, 51.5014, 71.7366, 92.3655, 92.2041]
)
MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)
Vectors = NDArray[np.float32]


@functools.cache
def networks() -> tuple[Any, Any]:
    detector = cv2.FaceDetectorYN.create(str(MODELS / "yunet_n_640_640.onnx"), "", (250, 250), 0.6, 0.3)
    return detector, cv2.dnn.readNetFromONNX(str(MOBILEFACENET.path))


def embedder_input(bgr: NDArray[Any], points: NDArray[Any]) -> Vectors:
    """The face with these five landmarks, aligned and standardised."""
    centred = points - points.mean()
    turn = np.vdot(centred, TEMPLATE) / np.vdot(centred, centred)
    shift = TEMPLATE.mean() - turn * points.mean()
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    crop = cv2.dnn.blobFromImage(cv2.warpAffine(bgr, matrix, (112, 112)), 1 / 255, swapRB=True)
    return np.asarray((crop - MEAN) / DEVIATION, np.float32)


def embed_faces(photo: Path, longest: int | None = None) -> list[Vectors]:
    """The largest face comes first. They are sought in a copy whose longer side is `longest`, if given."""
    detector, embedder = networks()
    bgr = cv2.imread(str(photo))
    assert bgr is not None
    scale = longest / max(bgr.shape) if longest else 1
    searched = cv2.resize(bgr, None, fx=scale, fy=scale) if longest else bgr
    detector.setInputSize(searched.shape[1::-1])
    faces = detector.detect(searched)[1]
    embeddings = []
    for face in sorted([] if faces is None else faces, key=lambda face: -face[2] * face[3]):
        embedder.setInput(embedder_input(bgr, (face[4:14:2] + 1j * face[5:14:2]) / scale))
        embedding = embedder.forward()[0]
        embeddings.append(embedding / np.linalg.norm(embedding))
    return embeddings


def embed_photos(
    photos: Sequence[Path], processes: int, threads: int, longest: int | None = None
) -> list[list[Vectors]]:
    """Each process loads the networks for itself."""
    with multiprocessing.get_context("fork").Pool(processes, cv2.setNumThreads, [threads]) as pool:
        return pool.map(functools.partial(embed_faces, longest=longest), photos, chunksize=4)


def identify(gallery: Vectors, photos: Sequence[Path], processes: int, threads: int) -> list[list[int]]:
    """For each face of each photo, the nearest row."""
    found = embed_photos(photos, processes, threads)
    return [[int(np.argmax(gallery @ face)) for face in faces] for faces in found]
