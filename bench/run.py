"""Times mien beside its peers and prints Markdown tables. Run it on an otherwise idle machine."""

import argparse
import importlib.util
import re
from collections.abc import Sequence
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
import infer
import library
import many_videos
import mobile
import photos
import python_batches
import ray_index
import redaction
import scaling
import search
import serving
import sharing
import subspace
import tracking
import video
import watch
from energy import Meter, find_counters
from harness import MOBILEFACENET, YUNET, is_nvidia, usable_devices

JOBS = (
    "photos",
    "networks",
    "search",
    "identify",
    "start",
    "infer",
    "batching",
    "scaling",
    "cascades",
    "subspace",
    "classifier",
    "direction",
    "tracking",
    "video",
    "redaction",
    "watch",
    "grouping",
    "library",
    "serving",
    "page",
    "review",
    "videos",
    "sharing",
    "python",
    "ray",
    "mobile",
)


def run_on(job: str, device: str, compiled: bool) -> None:
    match job, device:
        case "photos", _:
            photos.run(device)
        case "networks", "cpu":
            cpu_networks.run()
        case "networks", "cuda":
            gpu_networks.run(compiled)
        case "search", _:
            search.run(device)
        case "identify", _:
            (gpu_photos if device == "cuda" else cpu_identify).run()
        case "start", "cpu":
            first_detection.run()
        case "infer", "cpu":
            infer.run()
        case "batching", _:
            batching.run(device)
        case "scaling", _:
            scaling.run(device)
        case "redaction", "cpu":
            redaction.run()
        case "watch", "cpu":
            watch.run()
        case "grouping", _:
            grouping.run(device)
        case "library", _:
            library.run(device)
        case "serving", _:
            serving.run(device)
        case "page" | "review", "cpu":
            importlib.import_module(job).run()  # Only these jobs need Playwright.
        case "videos", "cpu" | "cuda":
            many_videos.run(device)
        case "sharing", _:
            sharing.run(device)
        case "python", _:
            python_batches.run(device)
        case "ray", "cpu":
            ray_index.run()
        case "cascades", _:
            cascades.run(device)
        case "classifier", _:
            classifier.run_times(device)
        case "direction", _:
            classifier.run_accuracy(device)


def run_job(job: str, devices: Sequence[str], compiled: bool) -> None:
    if job == "subspace":
        subspace.run(devices)
    elif job == "tracking":
        tracking.run(devices)
    elif job == "video":
        video.run(devices)
    else:
        for device in devices:
            run_on(job, device, compiled)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}; all by default")
    parser.add_argument(
        "--device", choices=["cpu", "cuda", "gles"], help="only this one; by default all that work"
    )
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
        print("There is no usable CUDA GPU, so its tables are left out.")
    chosen = [arguments.device] if arguments.device else list(devices)
    without_gles = [device for device in chosen if device != "gles"]
    if "cuda" in chosen and set(jobs) != {"mobile"} and importlib.util.find_spec("torch") is None:
        parser.error("the GPU's peer is PyTorch with CUDA: .venv/bin/pip install torch")
    nvidia = any(is_nvidia(device, devices[device]) for device in chosen)
    counters, reasons = find_counters(nvidia)
    for reason in reasons:
        print(f"No energy from {reason}.")

    for job in (job for job in JOBS if job in jobs):
        if job != "mobile" and not without_gles:
            print(f"\nThe job {job} is left out: only mobile runs on gles.")
            continue
        with Meter(counters, interval=1) as meter:
            if job == "mobile":
                mobile.run(chosen, devices, find_counters(nvidia)[0])  # Its rows have meters of their own.
            else:
                run_job(job, without_gles, arguments.compile)
        print(f"\nThe job {job} took {meter.summary()}")


if __name__ == "__main__":
    main()
