"""From starting the process to the faces of one 640x480 JPEG, beside a C++ program that uses OpenCV."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageOps

from harness import MODELS, PROGRAMS, SHARED, print_table

ROUNDS = 30
MODULES = ("objdetect", "imgcodecs", "core")  # Linking the others too would slow its start.
Command = Sequence[str | Path]


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def build_peer(program: Path) -> str:
    """Returns OpenCV's version."""
    libraries = output_of(["pkg-config", "--variable=libdir", "opencv4"])
    flags = output_of(["pkg-config", "--cflags", "opencv4"]).split()
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", *(f"-lopencv_{name}" for name in MODULES)]
    output_of(["g++", "-O2", Path(__file__).parent / "peers/first_detection.cc", "-o", program, *flags])
    return output_of(["pkg-config", "--modversion", "opencv4"])


def milliseconds_of(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return 1e3 * (time.perf_counter() - start)


def peak_mebibytes(command: Command) -> str:
    """Through GNU time, since getrusage would count our memory too."""
    if shutil.which("time") is None:
        return "not measured"
    report = subprocess.run(["time", "--format=%M", *command], check=True, capture_output=True, text=True)
    return f"{int(report.stderr.split()[-1]) / 1024:.0f}"


def run() -> None:
    with tempfile.TemporaryDirectory() as name:
        photo, program = Path(name, "photo.jpg"), Path(name, "peer")
        with Image.open(min((SHARED / "data/dlib-faces").rglob("*.jpg"))) as original:
            ImageOps.fit(original, (640, 480)).save(photo, quality=90)
        ours: Command = [PROGRAMS / "mien", "detect", photo, "--models", MODELS, "--json"]
        contenders = {"mien detect": (ours, len(json.loads(output_of(ours))["faces"]))}
        try:
            peer: Command = [program, MODELS / "yunet_n_640_640.onnx", photo]
            version = build_peer(program)
            contenders[f"OpenCV {version}"] = (peer, int(output_of(peer)))
        except (OSError, subprocess.CalledProcessError):
            print("\nOpenCV is left out: name the folder of opencv4.pc, 4.8 or later, in PKG_CONFIG_PATH.")
        rounds = [[milliseconds_of(command) for command, _ in contenders.values()] for _ in range(ROUNDS)]
        best = [min(times) for times in zip(*rounds, strict=True)]
        rows = [
            [title, faces, f"{milliseconds:.1f}", f"{milliseconds / best[0]:.2f}", peak_mebibytes(command)]
            for (title, (command, faces)), milliseconds in zip(contenders.items(), best, strict=True)
        ]
    print_table("Start to first detection", ["Program", "Faces", "ms", "Against mien", "Peak MiB"], rows)
