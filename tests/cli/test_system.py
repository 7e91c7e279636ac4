"""models, downloads and devices."""

import functools
import hashlib
import http.server
import subprocess
import threading
from pathlib import Path

import pytest


@pytest.fixture
def mirror(shared):
    """A server of the models, on loopback. Its `requests` are the paths that were asked for."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            self.server.requests.append(self.path)

    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=shared / "models")
    ) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def first_use(tmp_path):
    """The environment of a user who has no models yet."""
    return {"MIEN_MODELS": None, "XDG_CACHE_HOME": tmp_path / "cache"}


def statuses(result):
    return {line["name"]: line["status"] for line in result.lines}


def test_models_are_listed_with_their_checksums(mien, shared):
    result = mien("models", "--json")
    assert statuses(result) == {"yunet": "ready", "mobilefacenet": "ready"}
    for line in result.lines:
        assert hashlib.sha256(Path(line["path"]).read_bytes()).hexdigest() == line["sha256"]
    assert mien("models").stdout.splitlines()[1].split()[:3] == ["yunet", "detector", "ready"]


def test_a_model_is_downloaded_once_when_first_needed(mien, mirror, first_use, portrait):
    env = first_use | {"MIEN_MODEL_URL": mirror.url}
    first = mien("detect", portrait, "--json", env=env)
    assert first.stderr.startswith("mien: downloading yunet")
    assert first.lines == mien("detect", portrait, "--json").lines
    assert mien("embed", portrait, "--quiet", env=env).stderr == ""
    assert mirror.requests == ["/yunet_n_dynamic.onnx", "/MobileFaceNet.onnx"]


def test_a_failed_download_says_what_to_do(mien, first_use, blank):
    message = mien("detect", blank, "--quiet", env=first_use, status=2).stderr
    assert "cannot be downloaded" in message
    assert "--models DIR" in message


def test_download_fills_and_repairs_a_folder(mien, mirror, place, blank):
    place("mine/yunet_n_dynamic.onnx", b"damaged")
    assert statuses(mien("models", "--models", "mine", "--json")) == {
        "yunet": "damaged",
        "mobilefacenet": "missing",
    }
    assert "mien models --download" in mien("detect", blank, "--models", "mine", status=2).stderr
    result = mien("models", "--download", "--models", "mine", "--json", env={"MIEN_MODEL_URL": mirror.url})
    assert set(statuses(result).values()) == {"ready"}


def test_devices(mien):
    devices = {line.pop("name"): line for line in mien("devices", "--json").lines}
    assert devices["cpu"]["available"]
    assert devices["reference"]["available"]
    assert any(name.startswith("cuda") for name in devices)
    assert all(device["description"] for device in devices.values())


def test_a_named_gpu_works_or_gives_the_reason(mien, portrait):
    gpu = next(line for line in mien("devices", "--json").lines if line["name"].startswith("cuda"))
    result = mien("detect", portrait, "--device", "cuda", "--json", status=0 if gpu["available"] else 2)
    if gpu["available"]:
        assert len(result.lines[0]["faces"]) == 1
    else:
        assert (result.stdout, result.stderr) == ("", f"mien: cuda cannot be used: {gpu['description']}\n")


def test_auto_says_why_it_cannot_use_a_gpu(mien, lfw):
    """An empty library stands for a driver that does not work."""
    subprocess.run(["g++", "-shared", "-x", "c++", "/dev/null", "-o", "libcuda.so.1"], check=True)
    arguments = ["embed", *sorted(lfw.iterdir())[:80], "--threads", 1, "--csv"]
    broken = {"LD_LIBRARY_PATH": ".", "CUDA_VISIBLE_DEVICES": None}
    assert "the work runs on the CPU, since cuda:0 cannot be used" in mien(*arguments, env=broken).stderr
    assert mien(*arguments, env=broken | {"CUDA_VISIBLE_DEVICES": ""}).stderr == ""
