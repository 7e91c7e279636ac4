"""Both networks on the CPU, beside ONNX Runtime."""

import statistics
import timeit

import numpy as np
import onnxruntime

from harness import CORES, MOBILEFACENET, YUNET, Case, Network, print_table, time_mien

ROUNDS = 15


def time_onnxruntime(network: Network, threads: int) -> float:
    """The median in milliseconds. The session ends here, so that its threads do not spin while mien runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(network.path), options, providers=["CPUExecutionProvider"])
    shape = (1, network.channels, network.side, network.side)
    feed = {session.get_inputs()[0].name: np.random.default_rng(0).random(shape, np.float32)}
    seconds = timeit.repeat(lambda: session.run(None, feed), number=1, repeat=15)
    return 1e3 * statistics.median(seconds[5:])


def run() -> None:
    rows = []
    for network in (YUNET, MOBILEFACENET):
        for threads in sorted({1, min(2, CORES), CORES}):
            # The two take turns, and each keeps its best round, so that a noisy machine harms neither.
            case = Case(network, "cpu", threads=threads)
            rounds = [
                (time_mien([case], 0.015)[0], time_onnxruntime(network, threads)) for _ in range(ROUNDS)
            ]
            ours = min(timing.milliseconds for timing, _ in rounds)
            peer = min(milliseconds for _, milliseconds in rounds)
            rate = rounds[0][0].multiply_adds / ours / 1e6
            rows.append(
                [network.name, threads, f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.2f}", f"{rate:.0f}"]
            )
    header = [
        "Network",
        "Threads",
        "mien, ms",
        f"ONNX Runtime {onnxruntime.__version__}, ms",
        "Ratio",
        "GMAC/s",
    ]
    print_table("One picture on the CPU", header, rows)
