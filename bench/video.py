"""Whole `mien blur` and `mien track` commands on 1080p video, each beside its floor or its peer."""

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import CORES, MODELS, PROGRAMS, SHARED, print_table
from video_inputs import (
    CLOSE_UP,
    H264,
    PAN_FRAMES,
    TWO_FACES,
    count_missed,
    ffmpeg,
    labelled_clips,
    pan_boxes,
    repeat_video,
    write_pan,
    write_pan_pictures,
)

TWO_CORES = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
SCENES = {"Two large faces": TWO_FACES, "Close-up": CLOSE_UP}
SHORT_FRAMES = 300
Row = list[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float


def mien(*arguments: object, device: str) -> list[object]:
    return [PROGRAMS / "mien", *arguments, "--device", device, "--models", MODELS, "--quiet", "--json"]


def run_once(command: Sequence[object], output: Path | None = None) -> Cost:
    if output:
        output.unlink(missing_ok=True)  # Freeing the last run's is no part of this one.
    before, start = os.times(), time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    seconds, after = time.perf_counter() - start, os.times()
    return Cost(seconds, sum(after[2:4]) - sum(before[2:4]))


def median_costs(commands: Sequence[Sequence[object]], output: Path | None, runs: int) -> list[Cost]:
    """The commands take turns, so that a busy moment falls on all of them."""
    rounds = [[run_once(command, output) for command in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in own),
            statistics.median(cost.cpu_seconds for cost in own),
        )
        for own in zip(*rounds, strict=True)
    ]


def blur_beside_detect(folder: Path, runs: int) -> None:
    output, pictures = folder / "out.y4m", folder / "frames"

    def row(name: str, scene: Path) -> Row:
        clip = write_pan(folder / "in.y4m", scene, SHORT_FRAMES)
        write_pan_pictures(pictures, scene, SHORT_FRAMES)
        commands = mien("detect", pictures, device="cpu"), mien("blur", clip, output, device="cpu")
        detect, blur = median_costs([[*TWO_CORES, *command] for command in commands], output, runs)
        rates = (f"{SHORT_FRAMES / cost.seconds:.1f}" for cost in (detect, blur))
        return [
            name,
            *rates,
            f"{blur.seconds / detect.seconds:.2f}",
            f"{blur.cpu_seconds / detect.cpu_seconds:.2f}",
        ]

    header = ["Scene", "`detect`, frames/s", "`blur`", "Times as long", "In processor time"]
    title = f"`blur` of {SHORT_FRAMES} frames of 1080p Y4M on two cores, beside `detect` on them as PPM files"
    print_table(title, header, map(row, SCENES, SCENES.values()))


def blur_in_memory(folder: Path, devices: Sequence[str], runs: int) -> None:
    frames = 4 * PAN_FRAMES if CORES >= 8 or "cuda" in devices else SHORT_FRAMES
    clip, output, pictures = folder / "in.y4m", folder / "out.y4m", folder / "frames"
    commands: dict[str, list[object]] = {
        "Copying the file": ["dd", f"if={clip}", f"of={output}", "bs=3M", "status=none"]
    }
    if "cpu" in devices:
        commands["`detect` on the frames as PPM files, cpu"] = mien("detect", pictures, device="cpu")
    commands |= {f"`blur`, {device}": mien("blur", clip, output, device=device) for device in devices}

    def rates(scene: Path) -> list[str]:
        write_pan(clip, scene, frames)
        write_pan_pictures(pictures, scene, frames)
        return [
            f"{frames / cost.seconds:,.0f}" for cost in median_costs(list(commands.values()), output, runs)
        ]

    title = f"Frames a second on {frames:,} frames of 1080p Y4M in memory, with {CORES} cores"
    print_table(title, ["Command", *SCENES], zip(commands, *map(rates, SCENES.values()), strict=True))


def encode_pan(folder: Path, frames: int, *options: str) -> Path:
    ffmpeg("-i", write_pan(folder / "pan.y4m", TWO_FACES, frames), *H264, *options, folder / "pan.mp4")
    (folder / "pan.y4m").unlink()
    return folder / "pan.mp4"


def track_beside_nvdec(folder: Path, repeats: int = 15) -> None:
    # Grain brings the bit rate up to a camera's.
    short = encode_pan(folder, PAN_FRAMES, "-vf", "noise=c0s=8:c0f=t", "-maxrate", "10M", "-bufsize", "10M")
    sample, clip = (
        repeat_video(short, folder / "sample.mp4", 3),
        repeat_video(short, folder / "in.mp4", repeats),
    )

    def row(streams: int) -> Row:
        alone = [str(each) for each in (PROGRAMS / "mien_bench_video_decoding", "cuda", *[sample] * streams)]
        floor = float(subprocess.run(alone, check=True, stdout=subprocess.PIPE).stdout)
        cost = run_once(mien("track", *[clip] * streams, device="cuda"))
        rate = streams * repeats * PAN_FRAMES / cost.seconds
        return [
            streams,
            f"{floor:,.0f}",
            f"{rate:,.0f}",
            f"{rate / floor:.2f}",
            f"{cost.cpu_seconds / cost.seconds:.1f}",
        ]

    megabits = 8e-6 * short.stat().st_size * 30 / PAN_FRAMES
    title = (
        f"`track` on the GPU, from {repeats * PAN_FRAMES:,} frames of 1080p H.264 at {megabits:.1f} Mbit/s"
    )
    print_table(
        title, ["Streams", "NVDEC alone, frames/s", "`track`", "Share", "Busy cores"], map(row, (1, 7))
    )


def blur_beside_deface(folder: Path) -> None:
    if importlib.util.find_spec("deface") is None:
        print("\ndeface is not installed, so its table is left out.")
        return
    output = folder / "out.mp4"

    def rows() -> Iterator[Row]:
        pan = "1080p, two faces", encode_pan(folder, SHORT_FRAMES), pan_boxes(TWO_FACES, SHORT_FRAMES)
        for name, clip, faces in (pan, *labelled_clips(folder)):
            deface: list[object] = [sys.executable, "-m", "deface.deface", clip, "--output", output]
            deface = ["sh", "-c", '"$@" 2>/dev/null', "sh", *deface]  # Its progress bar cannot be turned off.
            row: Row = [name, len(faces)]
            for command, in_black in (
                (mien("blur", clip, output, device="cpu"), ["--style", "fill"]),
                (deface, ["--replacewith", "solid"]),
            ):
                row.append(f"{len(faces) / run_once([*TWO_CORES, *command], output).seconds:.1f}")
                run_once([*command, *in_black], output)
                row.append(count_missed(output, faces))
            yield row

    header = ["MP4", "Frames", "mien, frames/s", "Missed frames", "deface, frames/s", "Missed frames"]
    print_table("`blur` beside deface, both with their defaults, on two cores", header, rows())


def peak_mebibytes(command: Sequence[object]) -> float:
    """Of the process alone. It is polled, since the figure at its exit counts its children and its parent."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
            time.sleep(0.02)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak / 1024


def memory_by_length(folder: Path, devices: Sequence[str], frames: int = 300) -> None:
    """`blur` starts its second pass after 4 s of video. Both clips are longer, so both pay for it."""
    short = encode_pan(folder, frames)
    clips = short, repeat_video(short, folder / "long.mp4", 10)

    def row(device: str, command: str, *more: object) -> Row:
        peaks = [peak_mebibytes(mien(command, clip, *more, device=device)) for clip in clips]
        return [f"`{command}`, {device}", *(f"{peak:.0f}" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}"]

    jobs = [row(device, "track") for device in devices] + [
        row(device, "blur", folder / "out.mp4") for device in devices
    ]
    header = ["Command", f"{frames} frames", f"{10 * frames:,} frames", "Ratio"]
    print_table("Peak resident memory on 1080p H.264, in MiB, without ffmpeg's", header, jobs)


def run(devices: Sequence[str], runs: int = 3) -> None:
    if not TWO_FACES.is_file():
        raise SystemExit(f"{SHARED} lacks the WIDER photos; name their folder with MIEN_TEST_DATA")
    room = 20 << 30 if CORES >= 8 or "cuda" in devices else 4 << 30
    if not (in_memory := shutil.disk_usage("/dev/shm").free > room):
        print(f"\n/dev/shm has less than {room >> 30} GiB free, so the videos are on disk.")
    tables: list[tuple[bool, Callable[[Path], None]]] = [
        ("cpu" in devices, lambda folder: blur_beside_detect(folder, runs)),
        (True, lambda folder: blur_in_memory(folder, devices, runs)),
        ("cuda" in devices, track_beside_nvdec),
        ("cpu" in devices, blur_beside_deface),
        (True, lambda folder: memory_by_length(folder, devices)),
    ]
    for table in (table for is_wanted, table in tables if is_wanted):
        with tempfile.TemporaryDirectory(dir="/dev/shm" if in_memory else None) as name:
            table(Path(name))
