"""Checks that each source file includes only its own layer and those below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From the lowest up.
LAYERS = [
    "base",
    "media/image",
    "media/sidecars",
    "media/xmp",
    "media/vcard",
    "media/draw",
    "video",
    "models",
    "graph",
    "compute",
    "detect",
    "embed",
    "classify",
    "search",
    "store",
    "analysis",
    "track",
    "redact",
    "backends/reference",
    "backends/cpu",
    "backends/cuda",
    "backends/gles",
    "engine/runtime",
    "engine/pictures",
    "engine/pipeline",
    "api",
]
# Algorithms and back ends meet only in compute. The loadable back ends are reached through it alone.
FOR_BACK_ENDS = {"base", "graph", "compute", "backends/reference"}
LOADED = {"backends/cuda", "backends/gles"}
PRIVATE_HEADERS = {"store/sqlite.h", "store/rows.h", "store/format.h"}


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(layer + "/")), None)


def may_include(layer: str, header: str) -> bool:
    other = layer_of(header)
    if other in (None, layer):
        return True
    if header in PRIVATE_HEADERS or other in LOADED:
        return False
    return other in FOR_BACK_ENDS if layer.startswith("backends/") else other in LAYERS[: LAYERS.index(layer)]


def includes_below(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".h", ".cc", ".cu", ".cuh") and not path.stem.endswith("_test"):
            for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
                yield path, header


def faults() -> Iterator[str]:
    for path, header in includes_below(ROOT / "src"):
        layer = layer_of(str(path.relative_to(ROOT / "src")))
        if layer is None or not may_include(layer, header):
            yield f"{path}: the layer {layer} may not include {header}"
    for folder in ("include", "cli", "python", "server"):
        for path, header in includes_below(ROOT / folder):
            is_plumbing = folder == "server" and header.startswith("base/")
            if (ROOT / "src" / header).exists() and not is_plumbing:
                yield f"{path}: only the public API may be included here, not {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
