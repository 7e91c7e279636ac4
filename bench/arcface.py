"""Writes networks of the shape of InsightFace's exported IResNets, such as w600k_r50, with seeded weights."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

SIDE = 112
EMBEDDING = 512
BRANCH_GAIN = 0.3  # Of a block's last convolution, so that the sum of fifty blocks stays of order 1.


class Layers:
    """Each method adds a node, and returns the name of its output."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def node(self, op: str, inputs: Sequence[str], *weights: NDArray[Any], **attributes: Any) -> str:
        name = f"{op}_{len(self.nodes)}"
        names = [f"{name}.{index}" for index in range(len(weights))]
        for weight_name, weight in zip(names, weights, strict=True):
            self.weights.append(numpy_helper.from_array(weight.astype(np.float32), weight_name))
        self.nodes.append(helper.make_node(op, [*inputs, *names], [name], **attributes))
        return name

    def matrix(self, *shape: int, gain: float = 1) -> NDArray[np.float32]:
        """Scaled so that a product with it has `gain` times the size of its input."""
        scale = np.float32(gain / np.sqrt(np.prod(shape[1:])))
        return self.random.standard_normal(shape, dtype=np.float32) * scale

    def offsets(self, channels: int) -> NDArray[np.float64]:
        return self.random.normal(0, 0.05, channels)

    def conv(
        self, x: str, inputs: int, outputs: int, kernel: int, stride: int = 1, gain: float = 1, group: int = 1
    ) -> str:
        return self.node(
            "Conv",
            [x],
            self.matrix(outputs, inputs // group, kernel, kernel, gain=gain),
            self.offsets(outputs),
            kernel_shape=[kernel] * 2,
            strides=[stride] * 2,
            pads=[kernel // 2] * 4,
            dilations=[1, 1],
            group=group,
        )

    def norm(self, x: str, channels: int) -> str:
        scale, variance = self.random.uniform(0.8, 1.2, (2, channels))
        bias, mean = self.offsets(channels), self.offsets(channels)
        return self.node("BatchNormalization", [x], scale, bias, mean, variance, epsilon=1e-5)

    def prelu(self, x: str, channels: int) -> str:
        return self.node("PRelu", [x], self.random.uniform(0.1, 0.4, (channels, 1, 1)))

    def embedding(self, x: str, inputs: int) -> str:
        flat = self.node("Flatten", [x], axis=1)
        product = self.node("Gemm", [flat], self.matrix(EMBEDDING, inputs), self.offsets(EMBEDDING), transB=1)
        return self.norm(product, EMBEDDING)

    def save(self, path: Path | str, output: str, side: int = SIDE, outputs: int = EMBEDDING) -> None:
        graph = helper.make_graph(
            self.nodes,
            "arcface",
            [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, ["N", 3, side, side])],
            [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, ["N", outputs])],
            self.weights,
        )
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6), path)


def write_resnet(
    path: Path | str,
    depths: Sequence[int] = (3, 4, 14, 3),
    widths: Sequence[int] = (64, 128, 256, 512),
    seed: int = 0,
) -> None:
    """Each stage has `depth` blocks of `width` channels, and its first halves the map."""
    net = Layers(seed)
    channels, side = widths[0], SIDE
    x = net.prelu(net.conv("input", 3, channels, 3, gain=1.5), channels)
    for depth, width in zip(depths, widths, strict=True):
        for stride in [2] + [1] * (depth - 1):
            y = net.prelu(net.conv(net.norm(x, channels), channels, width, 3), width)
            y = net.conv(y, width, width, 3, stride, BRANCH_GAIN)
            shortcut = net.conv(x, channels, width, 1, stride) if stride > 1 else x
            x = net.node("Add", [y, shortcut])
            channels, side = width, -(-side // stride)
    net.save(path, net.embedding(net.norm(x, channels), channels * side * side))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Writes an ArcFace-shaped ResNet-50 with seeded weights.")
    parser.add_argument("path", type=Path)
    write_resnet(parser.parse_args().path)
