"""The top 5 of a large gallery, beside faiss's flat index on the CPU and PyTorch on the GPU."""

import importlib.util
import os
import timeit
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import CORES, median_runs, print_table

DIMENSIONS = 128
TOP = 5
QUERIES = (1, 256)
Cases = Sequence[tuple[int, int]]  # Threads and queries.


def time_searches(device: str, rows: int, cases: Cases) -> list[float]:
    runs = median_runs("mien_bench_search", [device, str(rows), *(f"{t} {q}" for t, q in cases)], 5)
    if not all(run["exact"] for run in runs):
        raise SystemExit("the timed search differs from the plain one")
    return [run["real_time"] for run in runs]


def time_faiss(rows: int, cases: Cases) -> list[float]:
    # Its OpenBLAS takes some processors for much older ones, and it shuns that library for 256 queries.
    flags = Path("/proc/cpuinfo").read_text()
    if "avx2" in flags:
        os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX" if "avx512vl" in flags else "Haswell")
    faiss = importlib.import_module("faiss")
    faiss.cvar.distance_compute_blas_threshold = max(QUERIES)
    random = np.random.default_rng(0)
    index = faiss.IndexFlatIP(DIMENSIONS)
    index.add(random.standard_normal((rows, DIMENSIONS), np.float32))

    def best(threads: int, count: int) -> float:
        faiss.omp_set_num_threads(threads)
        queries = random.standard_normal((count, DIMENSIONS), np.float32)
        return 1e3 * min(timeit.repeat(lambda: index.search(queries, TOP), number=1, repeat=5))

    return [best(*case) for case in cases]


def time_torch_search(rows: int, cases: Cases) -> list[float]:
    import torch

    from torch_timing import milliseconds

    gallery = torch.randn(rows, DIMENSIONS, dtype=torch.half, device="cuda")

    def median(count: int) -> float:
        queries = torch.randn(count, DIMENSIONS, dtype=torch.half, device="cuda")
        return milliseconds(lambda: (queries @ gallery.T).topk(TOP), 11)

    return [median(count) for _, count in cases]


def run(device: str) -> None:
    if device == "cpu" and importlib.util.find_spec("faiss") is None:
        print("\nThe search on the CPU is left out: its peer, faiss, is not installed.")
        return
    rows, peer, time_peer, threads = {
        "cpu": (1_000_000, "faiss", time_faiss, sorted({1, CORES})),
        "cuda": (10_000_000, "PyTorch", time_torch_search, [1]),
    }[device]
    cases = [(each, count) for each in threads for count in QUERIES]
    table = [
        [*case, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}"]
        for case, ours, theirs in zip(
            cases, time_searches(device, rows, cases), time_peer(rows, cases), strict=True
        )
    ]
    header = ["Threads", "Queries", "mien, ms", f"{peer}, ms", "Ratio"]
    print_table(f"Top {TOP} of {rows:,} x {DIMENSIONS} on {device}", header, table)
