"""Eigenfaces and Gabor + PCA-LDA: the papers' tables, and the peers."""

import statistics
import tempfile
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import scipy.fft
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from harness import CORES, SHARED, median_runs, print_table

Faces = NDArray[np.uint8]
Times = dict[str, float]

COUNTS = (40, 100, 200, 300, 400)
GABOR_BATCHES = (1, 256)
TRAINING_STEPS = {
    "normalise": "Normalise",
    "mean": "Mean",
    "differences": "Differences",
    "L": "L, with its transpose",
    "U": "U",
    "W": "W",
    "seven": "Those together",
    "L_and_eigenvectors": "L and all its eigenvectors",
    "L_and_50": "L and 50 eigenvectors",
    "upload": "Transfer: faces in",
    "download": "Transfer: U out",
}
RECOGNITION_STEPS = {
    "probe_normalise": "Normalise",
    "probe_difference": "Difference",
    "probe_weights": "Weights",
    "probe_distances": "L1 distances",
    "probe_upload": "Transfer: face in",
}
GABOR_STEPS = {
    "register": "Register",
    "features": "40 filters by FFT",
    "project": "PCA-LDA",
    "search": "Nearest 5 of 200",
    "upload": "Transfer: pictures in",
}


def load_faces() -> Faces:
    """ORL's 400, and then copies of them mirrored and shifted, up to 4,000."""
    folder = SHARED / "data/orl-faces"
    if not folder.is_dir():
        raise SystemExit(f"eigenfaces and Gabor need {folder}")
    paths = [folder / f"s{person}/{number}.pgm" for person in range(1, 41) for number in range(1, 11)]
    faces = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths], np.uint8)
    shifts = ((0, 0), (0, 3), (3, 0), (0, -3), (-3, 0))
    return np.concatenate([np.roll(some, by, (1, 2)) for by in shifts for some in (faces, faces[..., ::-1])])


def time_mien(
    faces: Faces, device: str, threads: int, counts: Sequence[int], cases: str, precision: str = "auto"
) -> Times:
    """Milliseconds by METHOD/COUNT/STEP, for those that match the pattern `cases`."""
    with tempfile.NamedTemporaryFile() as file:
        faces.tofile(file.name)
        arguments = [f"--benchmark_filter={cases}", device, str(threads), precision, file.name]
        runs = median_runs("mien_bench_subspace", [*arguments, *map(str, counts)], 3, 0.01)
    return {run["run_name"].removesuffix("/manual_time"): run["real_time"] for run in runs}


def print_steps(faces: Faces, devices: Sequence[str]) -> None:
    for title, method, counts, steps in (
        ("Eigenface training", "eigenfaces", COUNTS, TRAINING_STEPS),
        ("Recognising one face among so many eigenfaces", "eigenfaces", COUNTS, RECOGNITION_STEPS),
        ("Gabor + PCA-LDA", "gabor", GABOR_BATCHES, GABOR_STEPS),
    ):
        cases = f"{method}/.*/({'|'.join(steps)})/"
        times = {device: time_mien(faces, device, CORES, counts, cases) for device in devices}

        def cell(device: str, case: str, times: dict[str, Times] = times) -> str:
            return "-" if device == "cpu" and case.endswith("load") else f"{times[device][case]:.3f}"

        rows = [
            [label, *(" / ".join(cell(device, f"{method}/{n}/{step}") for device in devices) for n in counts)]
            for step, label in steps.items()
        ]
        print_table(f"{title}, ms on {' / '.join(devices)}", ["Faces", *map(str, counts)], rows)


def milliseconds(work: Callable[[], Any], repeats: int) -> float:
    return 1e3 * statistics.median(timeit.repeat(work, number=1, repeat=repeats))


def train_numpy(faces: NDArray[np.float32]) -> Any:
    low, high = faces.min(1, keepdims=True), faces.max(1, keepdims=True)
    differences = faces - low
    differences /= high - low
    differences -= differences.mean(0)
    values, vectors = np.linalg.eigh(differences @ differences.T)
    lengths = np.sqrt(values[1:])
    return (vectors[:, 1:] / lengths).T @ differences, vectors[:, 1:] * lengths


def training_rows(faces: Faces, threads: int) -> list[tuple[str, float, str, float]]:
    """The sides take turns, and each keeps its best round."""
    job = f"Training on 400 faces, all components, threads: {threads}"
    floats = faces.reshape(400, -1).astype(np.float32)
    with threadpool_limits(threads):
        rounds = [
            (
                time_mien(faces, "cpu", threads, [400], "train_all")["eigenfaces/400/train_all"],
                milliseconds(lambda: train_numpy(floats), 3),
            )
            for _ in range(7)
        ]
    ours, theirs = (min(times) for times in zip(*rounds, strict=True))
    rows = [(job, ours, "NumPy", theirs)]
    if contributed := getattr(cv2, "face", None):
        cv2.setNumThreads(threads)
        train = contributed.EigenFaceRecognizer_create().train
        rows.append((job, ours, "OpenCV", milliseconds(lambda: train(list(faces), np.arange(400) // 10), 1)))
    return rows


def cpu_rows(faces: Faces) -> list[tuple[str, float, str, float]]:
    rows = [row for threads in sorted({1, CORES}) for row in training_rows(faces[:400], threads)]
    bank = np.random.default_rng(0).random((40, 128, 128), np.float32)
    face = cv2.resize(faces[0], (64, 84)).astype(np.float32)

    def filter_scipy() -> Any:
        return np.abs(scipy.fft.ifft2(scipy.fft.fft2(face, (128, 128)) * bank, overwrite_x=True)[:, :84, :64])

    ours = time_mien(faces, "cpu", 1, [1], "features")["gabor/1/features"]
    return [*rows, ("Gabor features of a face, 1 thread", ours, "SciPy", milliseconds(filter_scipy, 51))]


def gpu_rows(faces: Faces) -> list[tuple[str, float, str, float]]:
    import torch_subspace

    rows = []
    for count in (400, 4000):
        for precision in ("auto", "float32"):
            ours = time_mien(faces, "cuda", 1, [count], "seven|train_50", precision)
            for tf32 in (False, True) if precision == "auto" else (False,):
                peer = "PyTorch, TF32" if tf32 else "PyTorch, float32"
                theirs = torch_subspace.time_eigenfaces(faces[:count], tf32)
                for step, job in (("seven", "The seven steps"), ("train_50", "Training 50 components")):
                    label = f"{job}, {count:,} faces, {precision}"
                    rows.append((label, ours[f"eigenfaces/{count}/{step}"], peer, theirs[step]))
    ours = time_mien(faces, "cuda", 1, GABOR_BATCHES, "features")
    for batch in GABOR_BATCHES:
        job = f"Gabor features, batch {batch}"
        rows.append(
            (job, ours[f"gabor/{batch}/features"], "PyTorch, cuFFT", torch_subspace.time_gabor(batch))
        )
    return rows


def run(devices: Sequence[str]) -> None:
    faces = load_faces()
    print_steps(faces, devices)
    for device in devices:
        rows = [
            [job, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{theirs / ours:.2f}"]
            for job, ours, peer, theirs in (cpu_rows if device == "cpu" else gpu_rows)(faces)
        ]
        print_table(
            f"Eigenfaces and Gabor on {device}", ["Job", "mien, ms", "Peer", "Peer, ms", "Ratio"], rows
        )
