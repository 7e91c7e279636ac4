"""FFTW's 2D transform, in place. As a program it times one and its inverse: SECONDS SIDE THREADS."""

import ctypes
import sys
import time
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness import ROOT
from sustained import PAIRS, report_loop

Grid = NDArray[np.complex64]

FORWARD, INVERSE = -1, 1
MEASURE, ESTIMATE = 0, 64


@cache
def load() -> ctypes.CDLL:
    """A bundle has both libraries in lib/. The first one's functions are found through the second."""
    for name in ("libfftw3f.so.3", "libfftw3f_threads.so.3"):
        bundled = ROOT / "lib" / name
        fftw = ctypes.CDLL(str(bundled) if bundled.exists() else name)
    fftw.fftwf_plan_dft_2d.restype = ctypes.c_void_p
    fftw.fftwf_init_threads()
    return fftw


def is_installed() -> bool:
    try:
        load()
    except OSError:
        return False
    return True


def random_grid(side: int) -> Grid:
    return np.random.default_rng(0).random((side, 2 * side), np.float32).view(np.complex64) - (0.5 + 0.5j)


def plan(grid: Grid, sign: int, threads: int, effort: int) -> Callable[[], object]:
    """MEASURE overwrites the grid."""
    fftw, values = load(), ctypes.c_void_p(grid.ctypes.data)
    fftw.fftwf_plan_with_nthreads(threads)
    made = ctypes.c_void_p(fftw.fftwf_plan_dft_2d(*grid.shape, values, values, sign, effort))
    return lambda: fftw.fftwf_execute(made)


def error_of(spectrum: Grid, grid: Grid) -> float:
    """Of the grid's forward transform, relative to the norm of FFTW's."""
    truth = grid.copy()
    plan(truth, FORWARD, 1, ESTIMATE)()
    return float(np.linalg.norm(spectrum - truth) / np.linalg.norm(truth))


def time_fourier(seconds: float, side: int, threads: int) -> None:
    values = random_grid(side)
    room = np.empty(values.nbytes + 64, np.uint8)
    grid = room[-room.ctypes.data % 64 :][: values.nbytes].view(np.complex64).reshape(side, side)
    opened = time.monotonic()
    pair = [plan(grid, sign, threads, MEASURE) for sign in (FORWARD, INVERSE)]
    grid[:] = values
    for step in pair:
        step()
    start_up = 1e3 * (time.monotonic() - opened)
    floats, shrink = grid.view(np.float32), np.float32(float(side * side) ** -PAIRS)
    floats /= shrink * side * side
    steps = pair * PAIRS
    report_loop(
        lambda: [step() for step in steps],
        seconds,
        PAIRS,
        start_up,
        lambda: np.multiply(floats, shrink, floats),
    )
    if not np.isfinite(floats).all():
        raise SystemExit("FFTW's values overflowed")


if __name__ == "__main__":
    time_fourier(float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
