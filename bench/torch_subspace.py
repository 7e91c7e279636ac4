"""Eigenfaces and Gabor features in PyTorch, with the faces already on the GPU."""

from typing import Any

import torch
from torch.nn import functional

from torch_timing import graphed, milliseconds


def time_eigenfaces(pictures: Any, tf32: bool) -> dict[str, float]:
    torch.backends.cuda.matmul.allow_tf32 = tf32
    faces = torch.tensor(pictures, dtype=torch.float, device="cuda").flatten(1)

    def covariance() -> tuple[Any, Any]:
        low, high = faces.aminmax(dim=1, keepdim=True)
        differences = (faces - low).div_(high - low)
        differences -= differences.mean(0)
        return differences, differences @ differences.T

    known = torch.linalg.eigh(covariance()[1])[1].T

    def seven_steps() -> Any:
        differences, _ = covariance()
        return differences @ functional.normalize(known @ differences).T

    def train() -> Any:
        differences, small = covariance()
        values, vectors = torch.linalg.eigh(small)
        return functional.normalize(vectors[:, -50:].T @ differences), vectors[:, -50:] * values[-50:].sqrt()

    return {"seven": milliseconds(graphed(seven_steps)), "train_50": milliseconds(train, 7)}


def time_gabor(batch: int) -> float:
    bank = torch.rand(40, 128, 128, device="cuda")
    faces = torch.rand(batch, 1, 84, 64, device="cuda")
    return milliseconds(
        graphed(lambda: torch.fft.ifft2(torch.fft.fft2(faces, s=(128, 128)) * bank)[..., :84, :64].abs())
    )
