"""Both default networks and an ArcFace-shaped ResNet-50 on the GPU, beside PyTorch."""

import tempfile
from pathlib import Path

import arcface
from harness import MOBILEFACENET, YUNET, Case, Network, print_table, time_mien


def compare(network: Network, batch: int, compiled: bool) -> list[object]:
    from torch_peer import time_torch

    ours, from_pixels = time_mien(
        [Case(network, "cuda", batch), Case(network, "cuda", batch, source="pixels")]
    )
    row: list[object] = [network.name, batch, f"{ours.milliseconds:.3f}", f"{from_pixels.milliseconds:.3f}"]
    row += [f"{batch / ours.milliseconds * 1e3:,.0f}", f"{ours.multiply_adds / ours.milliseconds / 1e9:.0f}"]
    for form in (False, True) if compiled else (False,):
        peer = time_torch(network, batch, form)
        row += [f"{peer:.3f}", f"{peer / ours.milliseconds:.2f}"]
    return row


def print_limits() -> None:
    import torch

    from torch_timing import milliseconds

    side = 8192
    matrix = torch.randn(side, side, dtype=torch.half, device="cuda")
    source, target = torch.rand(2, 1 << 28, device="cuda")
    products = side**3 / milliseconds(lambda: matrix @ matrix, 11) / 1e9
    traffic = 2 * source.nbytes / milliseconds(lambda: target.copy_(source), 11) / 1e9
    print(f"\nA large product reaches {products:.0f} TMAC/s on this GPU, and a copy {traffic:.2f} TB/s.")


def run(compiled: bool) -> None:
    print_limits()
    with tempfile.TemporaryDirectory() as folder:
        resnet = Network("ArcFace ResNet-50", Path(folder) / "resnet.onnx", arcface.SIDE, full_batch=256)
        arcface.write_resnet(resnet.path)
        cases = [(network, batch) for network in (YUNET, MOBILEFACENET) for batch in (1, network.full_batch)]
        rows = [compare(*case, compiled) for case in [*cases, (resnet, resnet.full_batch)]]
    header = [
        "Network",
        "Batch",
        "mien, ms",
        "From bytes, ms",
        "Pictures/s",
        "TMAC/s",
        "PyTorch, ms",
        "Ratio",
    ]
    print_table("Networks on the GPU", header + (["torch.compile, ms", "Ratio"] if compiled else []), rows)
