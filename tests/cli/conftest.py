"""Collections and networks for the command's tests."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from videos import HEADER


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stored(mien):
    """The central face of each photo in a.db, by its folder and stem; None for a photo that has none."""

    def is_central(face, photo):
        x, y, width, height = face["box"]
        return x < photo["width"] / 2 < x + width and y < photo["height"] / 2 < y + height

    def stored(*options):
        return {
            "/".join(Path(photo["file"]).with_suffix("").parts[-2:]): next(
                (face for face in photo["faces"] if is_central(face, photo)), None
            )
            for photo in mien("faces", "a.db", "--json", *options).lines
        }

    return stored


@pytest.fixture
def index(mien):
    """Indexes album/, or other inputs, into a.db, and returns the counts that are not zero."""

    def index(*arguments, **options):
        titles, counts = mien("index", "a.db", *arguments or ["album"], **options).stdout.splitlines()
        return {
            title: int(count)
            for title, count in zip(titles.split(), counts.split(), strict=True)
            if count != "0"
        }

    return index


@pytest.fixture
def save_network(tmp_path):
    """Saves ONNX nodes that read the input "x" and any named constants."""

    def save_network(nodes, shape, outputs=("y",), **constants):
        graph = onnx.helper.make_graph(
            nodes,
            "test",
            [onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            [onnx.numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
        )
        path = tmp_path / "network.onnx"
        onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]), path)
        return path

    return save_network


@pytest.fixture
def small_embedder(save_network):
    """Describes a crop by 8 random projections of its mean colour."""
    nodes = [
        onnx.helper.make_node("GlobalAveragePool", ["x"], ["mean"]),
        onnx.helper.make_node("Conv", ["mean", "weights"], ["projections"]),
        onnx.helper.make_node("Flatten", ["projections"], ["y"]),
    ]
    return save_network(nodes, [1, 3, 112, 112], weights=np.random.default_rng(0).normal(size=(8, 3, 1, 1)))


@pytest.fixture
def _needs_ffmpeg():
    if shutil.which("ffmpeg") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ffmpeg is not installed")


@pytest.fixture
def frames(portrait):
    """Grey pictures of a face that moves two pixels a frame."""
    face = Image.open(portrait).convert("L")
    pictures = [Image.new("L", (320, 256), 90) for _ in range(30)]
    for index, picture in enumerate(pictures):
        picture.paste(face, (2 * index, 3))
    return pictures


@pytest.fixture
def clip(frames, place):
    return place("clip.y4m", HEADER + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))
