"""Time, energy and start-up cost of the FFT and Gabor recognition on each device, and the ratios of gles."""

import importlib.util
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import fftw_peer
from energy import Counter
from energy_table import EnergyTable, Row, figure
from harness import CORES, MOBILEFACENET, PROGRAMS, YUNET, Case, benchmark_runs, is_nvidia, print_table
from sustained import PAIRS, Loop, run_loop

SIDES = (128, 256, 1024)
GABOR_JOBS = {"features": "Features", "recognition": "Recognition"}
GABOR_BATCH = 256
TOLERANCE = 1e-5
START_UP = "Start-up, ms"
TORCH = "PyTorch, float32"


@dataclass(frozen=True)
class Processor:
    device: str
    threads: int = 1
    nvidia: bool = False
    software: bool = False

    def __str__(self) -> str:
        return f"cpu, threads: {self.threads}" if self.device == "cpu" else self.device

    def batch(self, full: int) -> int:
        return min(full, 2) if self.software else full


def time_mien(processor: Processor, job: Sequence[object], seconds: float) -> Row:
    """The cache folder is new, so the driver's own shader cache starts empty too."""
    command = [PROGRAMS / "mien_bench_mobile", processor.device, processor.threads]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        cold = run_loop([*command, 0, *job], environment) if processor.device == "gles" else None
        loop = run_loop([*command, seconds, *job], environment)
    cells = {START_UP: figure(loop.start_up)}
    if cold:
        cells["Start-up with no shaders cached"] = figure(cold.start_up)
    return loop, cells


def time_peer(script: str, job: Sequence[object], seconds: float) -> Row:
    loop = run_loop([sys.executable, Path(__file__).with_name(script), seconds, *job])
    return loop, {START_UP: figure(loop.start_up)} if loop.start_up else {}


def time_network(case: Case, seconds: float) -> Row:
    (run,) = benchmark_runs("mien_bench_networks", [str(case)], 1, seconds)
    return Loop(run["real_time"], run["begin"], run["end"]), {}


def fourier_table(processors: Sequence[Processor], counters: Sequence[Counter], torch: bool) -> EnergyTable:
    def time_and_check(processor: Processor, side: int, seconds: float) -> Row:
        grid = fftw_peer.random_grid(side)
        with tempfile.NamedTemporaryFile() as source, tempfile.NamedTemporaryFile() as target:
            grid.tofile(source.name)
            loop, cells = time_mien(processor, ["fourier", side, PAIRS, source.name, target.name], seconds)
            spectrum = np.fromfile(target.name, np.complex64).reshape(grid.shape)
        if not fftw:
            return loop, cells
        error = fftw_peer.error_of(spectrum, grid)
        if not error < TOLERANCE:
            table.failures.append(f"the transform of {side}x{side} on {processor}, which is not FFTW's")
        return loop, cells | {"Error against FFTW": f"{error:.1e}"}

    if not (fftw := fftw_peer.is_installed()):
        print("\nFFTW is not installed, and so left out: apt-get install libfftw3-single3")
    table = EnergyTable(counters)
    for side in SIDES:
        job = f"{side}x{side}"
        for each in processors:
            table.add(job, str(each), each.nvidia, partial(time_and_check, each, side))
            if fftw and each.device == "cpu":
                peer = partial(time_peer, "fftw_peer.py", [side, each.threads])
                table.add(job, f"FFTW, threads: {each.threads}", False, peer)
        if torch:
            table.add(job, "cuFFT", True, partial(time_peer, "torch_mobile.py", ["fourier", side]))
    table.show("A complex 2D FFT and its inverse")
    print(
        f"\nThe values stay on the device, which is waited for after every {PAIRS} pairs. mien's and FFTW's"
    )
    print("are then scaled down, which is left out of the time but not of the mean power.")
    print("FFTW's start-up is its planning. cuFFT's leaves out importing PyTorch.")
    return table


def gabor_table(processors: Sequence[Processor], counters: Sequence[Counter]) -> EnergyTable:
    table = EnergyTable(counters)
    for job, title in GABOR_JOBS.items():
        for full in (1, GABOR_BATCH):
            for each in processors:
                faces = each.batch(full)
                table.add(
                    f"{title} of {faces}", str(each), each.nvidia, partial(time_mien, each, [job, faces])
                )
    table.show("Gabor features and recognition, for so many faces")
    print(
        "\nFeatures start and end on the device. Recognition goes from pictures of faces on the host to the"
    )
    print("nearest 5 of 200 on the host, without detection.")
    return table


def network_table(gles: Processor, counters: Sequence[Counter], torch: bool) -> EnergyTable:
    table = EnergyTable(counters)
    for network in (YUNET, MOBILEFACENET):
        batch = gles.batch(network.full_batch)
        job = f"{network.name}, batch {batch}"
        for precision in ("auto", "float32"):
            case = Case(network, "gles", batch, precision=precision)
            table.add(job, f"gles, {precision}", gles.nvidia, partial(time_network, case))
        if torch:
            peer = partial(time_peer, "torch_mobile.py", ["network", network.path, network.side, batch])
            table.add(job, TORCH, True, peer)
    table.show("Networks on OpenGL ES")
    if torch:
        print("\nPyTorch has float32 tensors under a CUDA graph, and cuDNN's default of TF32 products.")
    return table


def print_ratios(gles: Processor, gabor: EnergyTable, networks: EnergyTable) -> None:
    rows = []
    core, faces = str(Processor("cpu")), gles.batch(GABOR_BATCH)
    ours = gabor.milliseconds.get((f"Features of {faces}", "gles"))
    if ours and (theirs := gabor.milliseconds.get((f"Features of {GABOR_BATCH}", core))):
        rows.append([f"Gabor features of {faces}", "gles", core, figure(theirs / GABOR_BATCH * faces / ours)])
    for (job, processor), ours in networks.milliseconds.items():
        if processor != TORCH and (theirs := networks.milliseconds.get((job, TORCH))):
            rows.append([job, processor, TORCH, figure(theirs / ours)])
    if rows:
        print_table("The peer's time over that of OpenGL ES", ["Job", "On", "Peer", "Ratio"], rows)


def run(chosen: Sequence[str], devices: Mapping[str, str], counters: Sequence[Counter]) -> None:
    """`devices` has the description of every usable one."""
    processors = [Processor("cpu", threads) for threads in sorted({1, CORES}) if "cpu" in chosen]
    gpus = {
        name: Processor(name, nvidia=is_nvidia(name, devices[name]), software="software" in devices[name])
        for name in ("gles", "cuda")
        if name in chosen
    }
    processors += gpus.values()
    gles = gpus.get("gles")
    if gles and gles.software:
        print("\ngles is a software renderer here: its times mean nothing, and its batches are small.")
    torch = bool(gpus) and "cuda" in devices and importlib.util.find_spec("torch") is not None
    if gpus and not torch:
        print("\ncuFFT and PyTorch are left out: they take PyTorch and a CUDA GPU.")

    tables = [fourier_table(processors, counters, torch)]
    if gles and "cpu" not in chosen:
        processors.insert(0, Processor("cpu"))
    tables.append(gabor_table(processors, counters))
    if gles:
        tables.append(network_table(gles, counters, torch))
        print_ratios(gles, *tables[1:])
    if failures := [failure for table in tables for failure in table.failures]:
        raise SystemExit(f"These failed: {'; '.join(failures)}.")
