"""Online backpropagation with momentum in PyTorch."""

import torch

from torch_timing import graphed, milliseconds


def time_training(inputs: int) -> float:
    """Seconds for 100 epochs of 277 pictures, from one epoch under a CUDA graph. It evaluates no test set."""
    with torch.device("cuda"):
        pictures, targets = torch.rand(277, inputs), torch.rand(277, 4)
        weights = [torch.randn(100, inputs) / inputs**0.5, torch.randn(4, 100) / 10]
    velocities = [torch.zeros_like(layer) for layer in weights]

    def epoch() -> None:
        for picture, target in zip(pictures, targets, strict=True):
            hidden = torch.sigmoid(weights[0] @ picture)
            outputs = torch.sigmoid(weights[1] @ hidden)
            last = torch.ops.aten.sigmoid_backward(target - outputs, outputs)
            first = torch.ops.aten.sigmoid_backward(last @ weights[1], hidden)
            for layer, errors, values in ((0, first, picture), (1, last, hidden)):
                weights[layer] += velocities[layer].addr_(errors, values, beta=0.3, alpha=0.3)

    return milliseconds(graphed(epoch), 5) / 10
