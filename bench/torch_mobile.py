"""Times PyTorch on CUDA in a sustained loop: SECONDS fourier SIDE, or SECONDS network FILE SIDE BATCH."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from harness import Network
from sustained import PAIRS, report_loop
from torch_peer import graphed_network
from torch_timing import graphed


def waited_for(work: Callable[[], Any]) -> Callable[[], None]:
    def run() -> None:
        work()
        torch.cuda.synchronize()

    return run


def time_fourier(seconds: float, side: int) -> None:
    """By cuFFT, out of place. With norm="forward" the inverse is not scaled."""

    def pair() -> Any:
        return torch.fft.ifft2(torch.fft.fft2(grid), norm="forward")

    values = torch.randn(side, side, dtype=torch.cfloat)
    opened = time.monotonic()
    grid = values.cuda()
    waited_for(pair)()
    start_up = 1e3 * (time.monotonic() - opened)

    def pairs() -> None:
        for _ in range(PAIRS):
            pair()

    report_loop(waited_for(graphed(pairs)), seconds, PAIRS, start_up)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [seconds, "fourier", side]:
            time_fourier(float(seconds), int(side))
        case [seconds, "network", file, side, batch]:
            replay = graphed_network(Network(file, Path(file), int(side)), int(batch), torch.float)
            report_loop(waited_for(replay), float(seconds))
        case _:
            raise SystemExit(__doc__)
