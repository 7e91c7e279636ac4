"""The tracker beside CSRT, its rate by the number of faces, and its filter beside the published design."""

import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harness import CORES, PROGRAMS, SHARED, print_table

COUNTS = (1, 8, 16, 32)
FRAMES = 300
DAVIDS_FIRST_FRAME = 299

THREAD_FOR_EACH_PARTICLE = r"""
extern "C" __global__ void score(const unsigned char* greys, const int2* places,
                                 const float* model, float* scores) {
  const int own = threadIdx.x + blockDim.x * blockIdx.x;
  const unsigned char* line = greys + 1920 * places[own].y + places[own].x;
  int counts[32] = {};
  for (int rows = 128; rows > 0; --rows, line += 1920)
    for (int i = 0; i < 128; ++i) counts[line[i] / 8] += 1;
  float sum = 0;
  for (int bin = 0; bin < 32; ++bin) sum += sqrtf(model[bin] * counts[bin]);
  scores[own] = sum / 128;
}"""


def write_y4m(path: Path, frames: Iterable[Any]) -> None:
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            if index == 0:
                file.write(f"YUV4MPEG2 W{frame.shape[1]} H{frame.shape[0]} F25:1 C420jpeg\n".encode())
            file.write(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())


def swaying_faces(count: int) -> Iterable[Any]:
    """1080p frames of LFW photos, with faces about 128 pixels high, each swaying in a cell of its own."""
    photos: list[Any] = [
        cv2.imread(str(path)) for path in sorted(SHARED.glob("data/lfw/images/*/*_0001.jpg"))[:count]
    ]
    for step in range(FRAMES):
        frame = np.full((1080, 1920, 3), 110, np.uint8)
        for i, photo in enumerate(photos):
            x, y = (
                240 * (i % 8) + int(45 + 40 * np.sin(step / 9 + i)),
                270 * (i // 8) + int(35 + 30 * np.cos(step / 12 + i)),
            )
            frame[y : y + 200, x : x + 150] = photo[25:225, 50:200]
        yield frame


def time_mien(*arguments: object) -> list[float]:
    command = [str(each) for each in (PROGRAMS / "mien_bench_tracking", *arguments)]
    return [
        float(word) for word in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    ]


def time_published_kernel(faces: int) -> float:
    import cupy
    from cupyx.profiler import benchmark

    kernel = cupy.RawKernel(THREAD_FOR_EACH_PARTICLE, "score")
    places = cupy.random.normal(cupy.random.uniform(100, 800, (faces, 1, 2)), 8, (faces, 1024, 2))
    greys = cupy.random.randint(0, 256, 1920 * 1080).astype("u1")
    arguments = greys, places.astype("i4"), cupy.full(32, 1 / 32, "f4"), cupy.empty(faces * 1024, "f4")

    return 1e3 * float(np.median(benchmark(kernel, ((8 * faces,), (128,), arguments), n_repeat=15).gpu_times))


def csrt_row(name: str, frames: Sequence[Any], box: Sequence[int], clip: Path) -> list[object]:
    write_y4m(clip, frames)
    cv2.setNumThreads(1)
    tracker = getattr(cv2, "TrackerCSRT_create")()  # noqa: B009 - the stubs lack it.
    tracker.init(frames[0], tuple(box))
    rates = [time_mien("cpu", 1, clip, *box) for _ in range(3)]
    start = time.perf_counter()
    for frame in frames[1:]:
        tracker.update(frame)
    peer = (len(frames) - 1) / (time.perf_counter() - start)
    ours, detections, _ = sorted(rates + [time_mien("cpu", 1, clip, *box) for _ in range(2)])[2]
    return [name, len(frames), f"{detections:.0f}", f"{ours:,.0f}", f"{peer:.1f}", f"{ours / peer:.1f}"]


def run_csrt(clip: Path) -> None:
    video = cv2.VideoCapture(str(SHARED / "data/otb/david/david.webm"))
    david = [video.read()[1] for _ in range(770)][DAVIDS_FIRST_FRAME:]
    girl = [cv2.imread(str(path)) for path in sorted((SHARED / "data/otb/girl/img").iterdir())]
    rows = [csrt_row("David", david, (128, 79, 64, 78), clip), csrt_row("Girl", girl, (56, 20, 31, 45), clip)]
    print_table(
        "One face on one thread", ["Clip", "Frames", "Detections", "mien, frames/s", "CSRT", "Ratio"], rows
    )


def run(devices: Sequence[str]) -> None:
    if not (SHARED / "data/lfw").is_dir():
        raise SystemExit(f"tracking needs {SHARED / 'data'}")
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "clip.y4m")
        if "cpu" in devices and hasattr(cv2, "TrackerCSRT_create"):
            run_csrt(clip)
        rows = []
        for count in COUNTS:
            write_y4m(clip, swaying_faces(count))
            results = [time_mien(device, CORES, clip) for device in devices]
            rows.append([count, f"{results[0][2]:.1f}", *(f"{rate:,.0f}" for rate, _, _ in results)])
        print_table("Frames a second in 1080p", ["Faces", "Followed", *devices], rows)
        if "cuda" in devices:
            times = [(n, time_mien("cuda", 1, clip, n)[0], time_published_kernel(n)) for n in (1, 16, 64)]
            rows = [[n, f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.0f}"] for n, ours, peer in times]
            header = ["Faces", "mien's whole step, ms", "Weighing by a thread for each particle, ms", "Ratio"]
            print_table("1,024 particles of 128x128 for each face", header, rows)
