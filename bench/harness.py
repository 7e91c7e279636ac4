"""Where things are, how mien's networks are timed, and how results are shown."""

import itertools
import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "bin" if (ROOT / "bin").is_dir() else ROOT / "build/bin"  # A bundle has bin/.
SHARED = Path(os.environ.get("MIEN_TEST_DATA", ROOT.parent / "shared")).resolve()
MODELS = Path(os.environ.get("MIEN_MODELS", SHARED / "models")).resolve()
# The environment in which Python finds the built module, and both the models.
WITH_MODULE = os.environ | {"PYTHONPATH": str(ROOT / "build/site"), "MIEN_MODELS": str(MODELS)}
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Network:
    name: str
    path: Path
    side: int
    channels: int = 3
    full_batch: int = 1


YUNET = Network("YuNet-n 640x640", MODELS / "yunet_n_dynamic.onnx", 640, full_batch=64)
MOBILEFACENET = Network("MobileFaceNet", MODELS / "MobileFaceNet.onnx", 112, full_batch=512)


@dataclass(frozen=True)
class Case:
    network: Network
    device: str
    batch: int = 1
    threads: int = 1
    precision: str = "auto"
    source: str = "floats"
    calls: int = 1

    def __str__(self) -> str:
        net = self.network
        how = f"{self.device} {self.threads} {self.precision} {self.source}"
        return f'"{net.path}" {how} {self.batch} {net.channels} {net.side} {net.side} {self.calls}'


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    multiply_adds: float


def benchmark_runs(
    program: str, arguments: Sequence[str], repetitions: int, seconds: float
) -> list[dict[str, Any]]:
    """Google Benchmark's records."""
    flags = [
        "--benchmark_format=json",
        f"--benchmark_repetitions={repetitions}",
        f"--benchmark_min_time={seconds}",
    ]
    report = subprocess.run([str(PROGRAMS / program), *flags, *arguments], check=True, stdout=subprocess.PIPE)
    return list(json.loads(report.stdout)["benchmarks"])


def median_runs(
    program: str, arguments: Sequence[str], repetitions: int, seconds: float = 0.05
) -> list[dict[str, Any]]:
    """The record of the median run of each case."""
    runs = benchmark_runs(program, arguments, repetitions, seconds)
    return [run for run in runs if run.get("aggregate_name") == "median"]


def time_mien(cases: Sequence[Case], seconds: float = 0.05) -> list[Timing]:
    runs = median_runs("mien_bench_networks", [str(case) for case in cases], 5, seconds)
    return [Timing(run["real_time"], run["multiply_adds"]) for run in runs]


def usable_devices() -> dict[str, str]:
    """The description of the CPU and, where they work, of the first CUDA GPU and of OpenGL ES."""
    listing = subprocess.run([PROGRAMS / "mien", "devices", "--json"], check=True, stdout=subprocess.PIPE)
    devices = [json.loads(line) for line in listing.stdout.splitlines()]
    names = {"cpu": "cpu", "cuda:0": "cuda", "gles": "gles"}
    return {
        names[each["name"]]: each["description"]
        for each in devices
        if each["available"] and each["name"] in names
    }


def link_copies(source: Path, target: Path, copies: int) -> int:
    """Fills a folder with links to each JPEG of another, so many times over, and returns their number."""
    photos = sorted(source.rglob("*.jpg"))
    for copy in range(copies):
        (target / str(copy)).mkdir(parents=True)
        for photo in photos:
            (target / str(copy) / photo.name).symlink_to(photo)
    return copies * len(photos)


def is_nvidia(device: str, description: str) -> bool:
    return device == "cuda" or "NVIDIA" in description


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
