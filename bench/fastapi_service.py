"""What /mien/v1/identify does, as a FastAPI service around ONNX Runtime with the same networks.

bench/serving.py starts it with uvicorn. THREADS is the number that each worker gives ONNX Runtime.
"""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from fastapi import FastAPI, Request
from numpy.typing import NDArray

from harness import MOBILEFACENET, YUNET
from opencv_identify import embedder_input

Floats = NDArray[np.float32]


def open_session(model: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["THREADS"])
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


cv2.setNumThreads(1)
detector, embedder = open_session(YUNET.path), open_session(MOBILEFACENET.path)
enrolled = np.random.default_rng(0).normal(size=(100, 128)).astype(np.float32)
app = FastAPI()


def detect(bgr: NDArray[Any]) -> Floats:
    """Rows of box, landmarks and score."""
    padded = cv2.copyMakeBorder(bgr, 0, -bgr.shape[0] % 32, 0, -bgr.shape[1] % 32, cv2.BORDER_CONSTANT)
    values = detector.run(None, {detector.get_inputs()[0].name: cv2.dnn.blobFromImage(padded)})
    outputs = {output.name: value[0] for output, value in zip(detector.get_outputs(), values, strict=True)}
    found = []
    for stride in (8, 16, 32):
        scores = np.sqrt(outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"])[:, 0]
        (cells,) = np.nonzero(scores >= 0.6)
        places = np.stack(np.divmod(cells, padded.shape[1] // stride)[::-1], 1)
        boxes = outputs[f"bbox_{stride}"][cells]
        sizes = np.exp(boxes[:, 2:]) * stride
        landmarks = (outputs[f"kps_{stride}"][cells] + np.tile(places, 5)) * stride
        corners = (places + boxes[:, :2]) * stride - sizes / 2
        found.append(np.column_stack([corners, sizes, landmarks, scores[cells]]))
    faces: Floats = np.concatenate(found).astype(np.float32)
    return faces[list(cv2.dnn.NMSBoxes(faces[:, :4].tolist(), faces[:, 14].tolist(), 0.6, 0.3))]


async def identify(request: Request) -> dict[str, Any]:
    bgr = cv2.imdecode(np.frombuffer(await request.body(), np.uint8), cv2.IMREAD_COLOR)
    assert bgr is not None
    faces = []
    for face in detect(bgr):
        crop = embedder_input(bgr, face[4:14:2] + 1j * face[5:14:2])
        embedding = embedder.run(None, {embedder.get_inputs()[0].name: crop})[0][0]
        faces.append({"box": face[:4].tolist(), "person": int(np.argmax(enrolled @ embedding))})
    return {"faces": faces}


app.add_api_route("/mien/v1/identify", identify, methods=["POST"])
