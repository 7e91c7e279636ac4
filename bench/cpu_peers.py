"""The engines that run a network on the CPU beside mien, each with its default arithmetic."""

import importlib
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import Network

Run = Callable[[], object]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def picture_for(network: Network) -> NDArray[np.float32]:
    return np.random.default_rng(0).random((1, network.channels, network.side, network.side), np.float32)


def open_onnxruntime(network: Network, threads: int, _folder: Path) -> Run:
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(network.path), options, providers=["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: picture_for(network)}
    return lambda: session.run(None, feed)


def open_openvino(network: Network, threads: int, _folder: Path) -> Run:
    # OpenVINO reports its own import, unless this module seems to be missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    core = importlib.import_module("openvino").Core()
    picture = picture_for(network)
    model = core.read_model(network.path)
    model.reshape(list(picture.shape))
    # Pinned, several models would all take the same core.
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    request = core.compile_model(model, "CPU", options).create_infer_request()
    return lambda: request.infer([picture], share_inputs=True, share_outputs=True)


def convert_for_ncnn(network: Network, folder: Path) -> Path:
    """Returns the start of the files' names. pnnx's program needs no PyTorch, though its module does."""
    stem = folder / network.path.stem
    if not Path(f"{stem}.ncnn.bin").exists():
        program = str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
        shape = f"inputshape=[1,{network.channels},{network.side},{network.side}]"
        shutil.copyfile(network.path, folder / network.path.name)
        subprocess.run(
            [program, network.path.name, shape, "fp16=0"], cwd=folder, check=True, capture_output=True
        )
    return stem


def open_ncnn(network: Network, threads: int, folder: Path) -> Run:
    ncnn = importlib.import_module("ncnn")
    stem = convert_for_ncnn(network, folder)
    net = ncnn.Net()
    net.opt.use_vulkan_compute = False
    net.opt.num_threads = threads
    if net.load_param(f"{stem}.ncnn.param") != 0 or net.load_model(f"{stem}.ncnn.bin") != 0:
        raise SystemExit(f"ncnn cannot load {network.name}")
    picture = ncnn.Mat(picture_for(network)[0]).clone()
    outputs = net.output_names()

    def run() -> None:
        with net.create_extractor() as extractor:
            extractor.input(net.input_names()[0], picture)
            if any(extractor.extract(name)[0] != 0 for name in outputs):
                raise SystemExit(f"ncnn cannot run {network.name}")

    return run


@dataclass(frozen=True)
class Peer:
    name: str
    packages: tuple[str, ...]
    open: Callable[[Network, int, Path], Run]  # The folder keeps what it converts.
    frees_interpreter: bool = True  # Whether Python's threads can run several at once.

    def is_installed(self) -> bool:
        return all(importlib.util.find_spec(package) is not None for package in self.packages)

    def title(self) -> str:
        return f"{self.name} {importlib.metadata.version(self.packages[0])}"


PEERS = (
    Peer("ONNX Runtime", ("onnxruntime",), open_onnxruntime),
    Peer("OpenVINO", ("openvino",), open_openvino),
    Peer("ncnn", ("ncnn", "pnnx"), open_ncnn, frees_interpreter=False),
)
