"""Times mien beside its peers and prints Markdown tables. Run it on an otherwise idle machine."""

import argparse
import importlib.util
import re
from pathlib import Path

import batching
import cascades
import classifier
import cpu_identify
import cpu_networks
import first_detection
import gpu_networks
import gpu_photos
import grouping
import scaling
import search
import subspace
import tracking
from harness import MOBILEFACENET, YUNET, usable_devices

JOBS = (
    "networks",
    "search",
    "identify",
    "start",
    "batching",
    "scaling",
    "cascades",
    "subspace",
    "classifier",
    "direction",
    "tracking",
    "grouping",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}; all by default")
    parser.add_argument("--device", choices=["cpu", "cuda"], help="only this one; by default all that work")
    parser.add_argument("--compile", action="store_true", help="also time torch.compile, which takes minutes")
    arguments = parser.parse_args()
    jobs = arguments.jobs or JOBS
    devices = usable_devices()
    if unknown := set(jobs) - set(JOBS):
        parser.error(f"there is no job {', '.join(sorted(unknown))}")
    if arguments.device not in (None, *devices):
        parser.error(f"{arguments.device} cannot be used; `mien devices` says why")
    if not (YUNET.path.is_file() and MOBILEFACENET.path.is_file()):
        parser.error(f"{YUNET.path.parent} lacks the models; name their folder with MIEN_MODELS")

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(processor[1] if processor else "An unnamed processor", *devices.values(), sep="; ")
    if "cuda" not in devices:
        print("There is no usable GPU, so its tables are left out.")
    chosen = [arguments.device] if arguments.device else list(devices)
    if "cuda" in chosen and importlib.util.find_spec("torch") is None:
        parser.error("the GPU's peer is PyTorch with CUDA: .venv/bin/pip install torch")
    for device in chosen:
        if "networks" in jobs and device == "cpu":
            cpu_networks.run()
        if "networks" in jobs and device == "cuda":
            gpu_networks.run(arguments.compile)
        if "search" in jobs:
            search.run(device)
        if "identify" in jobs:
            (gpu_photos if device == "cuda" else cpu_identify).run()
        if "start" in jobs and device == "cpu":
            first_detection.run()
        if "batching" in jobs:
            batching.run(device)
        if "scaling" in jobs:
            scaling.run(device)
        if "grouping" in jobs:
            grouping.run(device)
        if "cascades" in jobs:
            cascades.run(device)
        if "classifier" in jobs:
            classifier.run_times(device)
        if "direction" in jobs:
            classifier.run_accuracy(device)
    if "subspace" in jobs:
        subspace.run(chosen)
    if "tracking" in jobs:
        tracking.run(chosen)


if __name__ == "__main__":
    main()
