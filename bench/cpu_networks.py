"""Both networks on the CPU, beside ONNX Runtime, OpenVINO and ncnn."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cpu_peers import PEERS, Peer
from harness import CORES, MOBILEFACENET, YUNET, Case, print_table, time_mien, usable_devices

ROUNDS = 6
PICTURES_FOR_EACH_THREAD = 4  # In a batch.


def time_peer(peer: Peer, case: Case, folder: Path) -> float | None:
    """The median in milliseconds. The peer closes here, so that its threads do not spin while others run.

    For a batch each thread has a copy of its own, which is faster than sharing each picture among all.
    """
    if case.batch == 1:
        seconds = timeit.repeat(peer.open(case.network, case.threads, folder), number=1, repeat=10)
    elif peer.frees_interpreter:
        copies = [peer.open(case.network, 1, folder) for _ in range(case.threads)]
        with ThreadPoolExecutor(case.threads) as pool:
            seconds = timeit.repeat(
                lambda: list(pool.map(lambda run: [run() for _ in range(PICTURES_FOR_EACH_THREAD)], copies)),
                number=1,
                repeat=10,
            )
    else:
        return None
    return 1e3 * statistics.median(seconds[5:])


def row_of(case: Case, peers: list[Peer], folder: Path) -> list[object]:
    """All take turns, and each keeps its best round, so that a noisy machine harms none."""
    rounds = []
    for _ in range(ROUNDS):
        auto, exact = time_mien([case, replace(case, precision="float32")], 0.015)
        rounds.append(
            [auto.milliseconds, exact.milliseconds, *(time_peer(each, case, folder) for each in peers)]
        )
    ours, *others = (min(filter(None, times), default=0.0) for times in zip(*rounds, strict=True))
    cells = [f"{each / case.batch:.2f} ({each / ours:.2f}x)" if each else "" for each in others]
    rate = auto.multiply_adds / ours / 1e6
    return [case.network.name, case.threads, case.batch, f"{ours / case.batch:.2f}", f"{rate:.0f}", *cells]


def print_times(instructions: str, thread_counts: set[int]) -> None:
    peers = [peer for peer in PEERS if peer.is_installed()]
    shapes = [(threads, 1) for threads in sorted(thread_counts)]
    if (most := max(thread_counts)) > 1:
        shapes.append((most, most * PICTURES_FOR_EACH_THREAD))
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            row_of(Case(network, instructions, batch, threads), peers, Path(folder))
            for network in (YUNET, MOBILEFACENET)
            for threads, batch in shapes
        ]
    header = ["Network", "Threads", "Batch", "mien", "GMAC/s", "mien in float32", *map(Peer.title, peers)]
    print_table(f"Milliseconds a picture with {instructions}, and mien's lead", header, rows)


def print_times_with_avx2() -> None:
    """Runs this file in a process whose libraries see no AVX-512."""
    if "cpuid_fault" not in Path("/proc/cpuinfo").read_text() or shutil.which("g++") is None:
        print("\nAVX2 is left out: holding the peers to it takes g++, and a processor with CPUID faulting.")
        return
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).parent / "peers/hide_avx512.cc", Path(folder, "hide_avx512.so")
        subprocess.run(["g++", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        subprocess.run([sys.executable, __file__], env={**os.environ, "LD_PRELOAD": str(library)}, check=True)


def run() -> None:
    if missing := [peer.name for peer in PEERS if not peer.is_installed()]:
        print(f"\nNot installed, and so left out: {', '.join(missing)}.")
    instructions = usable_devices()["cpu"].split(",")[0]
    print_times(instructions, {1, CORES} if instructions == "AVX-512" else {1, min(2, CORES), CORES})
    if instructions == "AVX-512":
        print_times_with_avx2()


if __name__ == "__main__":
    print_times("AVX2", {1, min(2, CORES)})
