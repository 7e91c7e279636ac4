"""A file past the limit of its kind is refused by its size."""

import pytest
from PIL import Image


@pytest.mark.parametrize(
    ("name", "start", "mebibytes", "arguments"),
    [
        ("big.jpg", b"\xff\xd8\xff", 1024, ["detect", "--detector", "none"]),
        ("big.onnx", b"", 2048, ["detect", "a.png", "--detector"]),
        ("big.xml", b"<", 64, ["detect", "a.png", "--detector"]),
        ("big.safetensors", b"", 2048, ["embed", "a.png", "--detector", "none", "--embedder"]),
        ("big.csv", b"", 64, ["train", "gabor", "--detector", "none", "--output", "out.safetensors"]),
    ],
    ids=["picture", "network", "cascade", "embedder", "list"],
)
def test_a_large_file(mien, place, name, start, mebibytes, arguments):
    Image.new("L", (8, 8)).save("a.png")
    with place(name, start).open("r+b") as file:
        file.truncate((mebibytes << 20) + 1)  # It takes no room on the disk.
    result = mien(*arguments, name, status=None)
    assert result.status in (1, 2)
    assert f"{name}: the file is larger than the limit of {mebibytes} MiB" in result.stderr
