"""Both networks on the GPU, beside PyTorch."""

from harness import MOBILEFACENET, YUNET, Case, print_table, time_mien


def run(compiled: bool) -> None:
    from torch_peer import time_torch

    rows = []
    for network in (YUNET, MOBILEFACENET):
        for batch in (1, network.full_batch):
            cases = [Case(network, "cuda", batch), Case(network, "cuda", batch, source="pixels")]
            ours, from_pixels = (timing.milliseconds for timing in time_mien(cases))
            row = [network.name, batch, f"{ours:.3f}", f"{from_pixels:.3f}", f"{batch / ours * 1e3:,.0f}"]
            for form in (False, True) if compiled else (False,):
                peer = time_torch(network, batch, form)
                row += [f"{peer:.3f}", f"{peer / ours:.2f}"]
            rows.append(row)
    header = ["Network", "Batch", "mien, ms", "From bytes, ms", "Pictures/s", "PyTorch, ms", "Ratio"]
    print_table("Networks on the GPU", header + (["torch.compile, ms", "Ratio"] if compiled else []), rows)
