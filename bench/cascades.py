"""Viola-Jones on a 1080p frame, beside OpenCV's on the CPU."""

import os
import tempfile
import timeit
from pathlib import Path

import cv2

from harness import CORES, SHARED, median_runs, print_table

NAMES = ("haarcascade_frontalface_default", "haarcascade_frontalface_alt2", "lbpcascade_frontalface")
STOCK = Path(os.environ.get("MIEN_CASCADES", "/usr/share/opencv4"))
PHOTO = SHARED / "data/wider-val/images/12--Group/12_Group_Group_12_Group_Group_12_315.jpg"
ROUNDS = 3


def time_opencv(cascade: Path, frame: Path, threads: int) -> float:
    if not hasattr(cv2, "CascadeClassifier"):  # OpenCV 5 has none.
        return float("nan")
    cv2.setNumThreads(threads)
    classifier, picture = cv2.CascadeClassifier(str(cascade)), cv2.imread(str(frame))
    assert picture is not None
    return 1e3 * timeit.timeit(lambda: classifier.detectMultiScale(picture, 1.1, 3), number=1)


def time_mien(cascade: Path, frame: Path, device: str, threads: int) -> float:
    return float(
        median_runs("mien_bench_cascades", [device, str(threads), str(frame), str(cascade)], 2)[0][
            "real_time"
        ]
    )


def run(device: str) -> None:
    photo = cv2.imread(str(PHOTO))
    if photo is None or not STOCK.is_dir():
        raise SystemExit(f"the cascades need {PHOTO} and {STOCK}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder, "frame.png")
        cv2.imwrite(str(frame), cv2.resize(photo, (1920, 1080)))
        for name in NAMES:
            cascade = next(STOCK.glob(f"*/{name}.xml"))
            for threads in sorted({1, CORES}) if device == "cpu" else [CORES]:
                rounds = [
                    (time_mien(cascade, frame, device, threads), time_opencv(cascade, frame, threads))
                    for _ in range(ROUNDS)
                ]
                ours, peer = (min(times) for times in zip(*rounds, strict=True))
                rows.append([name, threads, f"{ours:.2f}", f"{peer:.0f}", f"{peer / ours:.1f}"])
    header = ["Cascade", "CPU threads", "mien, ms", f"OpenCV {cv2.__version__} on the CPU, ms", "Ratio"]
    print_table(f"A 1080p frame through a cascade on {device}", header, rows)
