"""What batching gains: the experiment of Gao et al. (NPC 2014), and MobileFaceNet from batch 1 to 512."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from harness import CORES, MOBILEFACENET, Case, Network, print_table, time_mien

IMAGES = 10
MAPS = 10


def write_convolution(path: Path) -> None:
    weights = np.random.default_rng(0).normal(size=(MAPS, 1, 5, 5)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Conv", ["images", "filters"], ["maps"])],
        "convolution",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, ["N", 1, "H", "W"])],
        [helper.make_tensor_value_info("maps", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(weights, "filters")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)


def run_convolution(device: str) -> None:
    sides = (16, 32, 64, 128, 256, 512)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "convolution.onnx")
        write_convolution(path)
        networks = [Network("convolution", path, side, channels=1) for side in sides]
        timings = time_mien(
            [Case(each, device, IMAGES, CORES, calls=calls) for each in networks for calls in (IMAGES, 1)]
        )
    microseconds = [1e3 * timing.milliseconds for timing in timings]
    rows = [
        [f"{side}x{side}", f"{apart:.1f}", f"{together:.1f}", f"{apart / together:.1f}"]
        for side, apart, together in zip(sides, microseconds[::2], microseconds[1::2], strict=True)
    ]
    title = f"{IMAGES} images through {MAPS} filters of 5x5 on {device}"
    print_table(title, ["Image", "One by one, µs", "Together, µs", "Ratio"], rows)


def run_sweep(device: str) -> None:
    batches = [2**power for power in range(10)] if device == "cuda" else [1, 8, 64]
    timings = time_mien([Case(MOBILEFACENET, device, batch, CORES) for batch in batches])
    rates = [1e3 * batch / timing.milliseconds for batch, timing in zip(batches, timings, strict=True)]
    rows = [
        [batch, f"{rate:,.0f}", f"{rate / rates[0]:.1f}"] for batch, rate in zip(batches, rates, strict=True)
    ]
    print_table(f"MobileFaceNet by batch on {device}", ["Batch", "Faces/s", "Against batch 1"], rows)


def run(device: str) -> None:
    run_convolution(device)
    run_sweep(device)
