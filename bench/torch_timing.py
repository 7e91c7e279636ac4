"""Times PyTorch on the GPU, by device events."""

import statistics
from collections.abc import Callable
from typing import Any

import torch

torch.set_grad_enabled(False)


def milliseconds(work: Callable[[], Any], repeats: int = 31) -> float:
    """The median, after one run to warm up."""
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    for mark in marks:
        work()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(map(torch.cuda.Event.elapsed_time, marks[:-1], marks[1:])))


def graphed(work: Callable[[], Any]) -> Callable[[], Any]:
    """The same work as one CUDA graph, so that Python's launches cost nothing."""
    for _ in range(3):
        work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    graph.work = work  # Keeps the tensors that it reads alive.
    return lambda: graph.replay()
