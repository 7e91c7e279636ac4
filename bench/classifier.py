"""Head direction on the CMU faces: the paper's tables of time and accuracy, and the peers."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import cv2

from harness import CORES, PROGRAMS, SHARED, print_table

FOLDER = SHARED / "data/cmu-faces"
SIZES = ((32, 30), (64, 60), (128, 120), (256, 240), (512, 480))
SETS = ("train", "test1", "test2")
DIRECTIONS = ("left", "right", "straight", "up")
SEEDS = 5


def pictures_of(name: str, width: int) -> list[Path]:
    """One set of the paper's split, from the files of that width or else the largest."""
    ending = {32: "_4.pgm", 64: "_2.pgm"}.get(width, ".pgm")
    listed = (FOLDER / f"trainset/all_{name}.list").read_text().split()
    return [FOLDER / "faces" / Path(*Path(path.replace("_4.pgm", ending)).parts[-2:]) for path in listed]


def write_records(path: Path) -> None:
    with path.open("wb") as file:
        for number, name in enumerate(SETS):
            for picture in pictures_of(name, 128):
                pixels = cv2.imread(str(picture), cv2.IMREAD_GRAYSCALE)
                assert pixels is not None
                file.write(bytes([DIRECTIONS.index(picture.name.split("_")[1]), number]) + pixels.tobytes())


def time_mien(records: Path, device: str, size: tuple[int, int], *jobs: str) -> list[float]:
    command = [PROGRAMS / "mien_bench_classifier", device, CORES, records, *size, *jobs]
    result = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
    return [float(line) for line in result.stdout.split()]


def time_row(records: Path, device: str, size: tuple[int, int]) -> list[str]:
    if device == "cpu":
        ours, two, direct, peer = time_mien(
            records, device, size, "train", "two_layers", "direct", "step_by_step"
        )
        return [f"{ours:.3f}", f"{two:.3f}", f"{direct:.2f}", f"{peer:.2f}", f"{peer / ours:.0f}"]
    from torch_classifier import time_training

    ours, two, upload, tune = time_mien(records, device, size, "train", "two_layers", "upload", "tune")
    peer = time_training(size[0] * size[1])
    return [f"{ours:.3f}", f"{two:.3f}", f"{upload:.3f}", f"{tune:.2f}", f"{peer:.2f}", f"{peer / ours:.1f}"]


def run_times(device: str) -> None:
    if not FOLDER.is_dir():
        raise SystemExit(f"the classifier needs {FOLDER}")
    with tempfile.TemporaryDirectory() as folder:
        write_records(records := Path(folder, "pictures"))
        rows = [[f"{size[0]}x{size[1]}", *time_row(records, device, size)] for size in SIZES]
    own = (
        ["Direct form", "Direct, step by step"]
        if device == "cpu"
        else ["Transfer", "Tuning 100 settings", "PyTorch"]
    )
    header = ["Size", "mien", "With 100,50 units", *own, "Ratio"]
    print_table(f"100 epochs on {device}, in seconds", header, rows)


def accuracy(folder: Path, device: str, size: tuple[int, int], *options: str) -> float:
    """Over both test sets, after the last epoch."""
    lists = [folder / name for name in SETS]
    for path in lists:
        path.write_text("\n".join(map(str, pictures_of(path.name, size[0]))))
    command = [PROGRAMS / "mien", "train", "attribute", lists[0], "--test", lists[1], "--test", lists[2]]
    command += ["--label-field=2", "--input=picture", f"--size={size[0]}x{size[1]}", f"--device={device}"]
    command += [f"--output={folder / 'model'}", "--json", "--quiet", *options]
    result = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
    tests = [json.loads(line) for line in result.stdout.splitlines()[1:]]
    return statistics.fmean([test["accuracy"] for test in tests], [test["faces"] for test in tests])


def run_accuracy(device: str) -> None:
    def mean(size: tuple[int, int], *options: str) -> str:
        def once(seed: int) -> float:
            with tempfile.TemporaryDirectory() as folder:
                return accuracy(Path(folder), device, size, *options, f"--seed={seed}")

        return f"{statistics.fmean(map(once, range(SEEDS))):.1%}"

    rows = ([f"{size[0]}x{size[1]}", mean(size), mean(size, "--tune")] for size in SIZES)
    print_table(f"Head direction on {device}, mean of {SEEDS} seeds", ["Size", "Defaults", "Tuned"], rows)
