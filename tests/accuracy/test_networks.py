"""The published networks, on real pictures, against ONNX Runtime."""

import cv2
import numpy as np
import pytest

from oracles import cosines, mobilefacenet_input, relative_error, run_mien, run_onnxruntime

LIMITS = {"float32": 1e-4, "auto": 1e-2}


def photos(shared, size, count):
    paths = sorted((shared / "data/wider-val/images").rglob("*.jpg"))[:count]
    return np.stack([cv2.resize(cv2.imread(str(path)), size) for path in paths]).transpose(0, 3, 1, 2)


@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize(
    ("name", "size", "scale"),
    [
        ("yunet_n_dynamic", (352, 224), 1),
        ("yunet_n_640_640", (640, 640), 1),
        ("face_detection_yunet_2023mar", (640, 640), 1),
        ("det_500m", (320, 256), 1 / 256),
    ],
)
def test_detectors(mien, shared, tmp_path, device, report, precision, name, size, scale):
    model = shared / f"models/{name}.onnx"
    batch = np.ascontiguousarray(photos(shared, size, 3) * scale, dtype=np.float32)
    ours = run_mien(mien, tmp_path, model, batch, "--device", device, "--precision", precision)
    truth = run_onnxruntime(model, batch, one_by_one=True)
    assert ours.keys() == truth.keys()
    error = max(relative_error(ours[output], truth[output]) for output in truth)
    report(f"relative error {error:.1e}")
    assert error < LIMITS[precision]


@pytest.mark.parametrize("precision", LIMITS)
def test_embedder_batches_although_its_file_says_one(mien, shared, tmp_path, device, report, precision):
    model = shared / "models/MobileFaceNet.onnx"
    paths = sorted((shared / "data/lfw/images").rglob("*.jpg"))[::25]
    batch = mobilefacenet_input([cv2.imread(str(path))[69:181, 69:181] for path in paths])
    ours = run_mien(mien, tmp_path, model, batch, "--device", device, "--precision", precision)["output0"]
    truth = run_onnxruntime(model, batch, one_by_one=True)["output0"]
    report(f"relative error {relative_error(ours, truth):.1e}, least cosine {cosines(ours, truth).min():.6f}")
    assert relative_error(ours, truth) < LIMITS[precision]
    assert cosines(ours, truth).min() >= 0.999
