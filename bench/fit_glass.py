"""Fits the tile of src/media/cover_glass.h, and prints its rows. Needs PyTorch.

Faces are covered as src/media/cover.cc does, and gradient descent finds the tile for which MobileFaceNet
takes no cover for any of them. They come from WIDER FACE and LFW, spoiled at random, and from the odd frames
of the four test clips.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch.nn import functional

from harness import MOBILEFACENET, PROGRAMS, SHARED

# As in src/media/cover.cc.
TILE, REPEATS, DEPTH, CELLS, KEPT, BLOCKS, BLOCK_DEPTH = 12, 4, 24, 2, 0.6, 8, 14

CROP, PATCH = 112, 256
TEMPLATE = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])
CLIPS = [
    "otb/david/david.webm",
    "otb/girl/img/%04d.jpg",
    *(f"multiface-video/video_0{n}.mp4" for n in (1, 2)),
]
STEPS, BATCH = 1500, 8
Array = NDArray[Any]


class Embedder:
    """MobileFaceNet, on BGR crops of [count][3][112][112]."""

    def __init__(self) -> None:
        self.graph = onnx.load(MOBILEFACENET.path).graph
        self.weights = {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in self.graph.initializer}

    def __call__(self, crops: Any) -> Any:
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        x = ((crops.flip(1) / 255 - mean) / deviation).contiguous(memory_format=torch.channels_last)
        values = self.weights | {self.graph.input[0].name: x}
        for node in self.graph.node:
            inputs = [values[name] for name in node.input if name in values]
            how = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            if node.op_type == "Conv":
                x = functional.conv2d(*inputs, how["strides"], how["pads"][:2], groups=how["group"])
            elif node.op_type == "Add":
                x = inputs[0] + inputs[1]
            elif node.op_type in ("Clip", "Relu"):
                x = functional.relu6(inputs[0]) if node.op_type == "Clip" else inputs[0].relu()
            else:
                continue
            values[node.output[0]] = x
        return functional.normalize(x.flatten(1))


@dataclass
class Example:
    picture: Array
    cover: Array  # Left, top, width, height.
    crop_from_picture: Array

    def crop(self, picture: Array) -> Any:
        warped = cv2.warpAffine(picture, self.crop_from_picture, (CROP, CROP))
        return torch.tensor(warped).permute(2, 0, 1).float()

    def covered_crop(self, tile: Any, random: np.random.Generator) -> Any:
        size = np.array(self.picture.shape[1::-1])
        corner, sides = self.cover[:2] + random.normal(0, 0.02, 2) * self.cover[2:], self.cover[2:]
        first = np.clip(np.floor(corner), 0, size).astype(int)
        last = np.clip(np.ceil(corner + sides), 0, size).astype(int)
        u, v = ((np.arange(first[i], last[i]) + 0.5 - corner[i]) / sides[i] for i in range(2))

        picture = self.picture.astype(np.float32)
        inside = picture[first[1] : last[1], first[0] : last[0]]
        means = cv2.resize(inside, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        inside[:] = 128 + KEPT * (cv2.resize(means, (len(u), len(v))) - 128)
        if random.random() < 0.5:
            rows, columns = (np.clip(each * BLOCKS, 0, BLOCKS - 1).astype(int) for each in (v, u))
            shades = random.uniform(-BLOCK_DEPTH, BLOCK_DEPTH, (BLOCKS, BLOCKS, 1))
            inside[:] = (128 + KEPT * (cv2.resize(means, (BLOCKS, BLOCKS)) - 128) + shades)[rows][:, columns]

        glass = DEPTH * tile_weights(v) @ tile @ tile_weights(u).T
        glass = functional.pad(glass, (first[0], size[0] - last[0], first[1], size[1] - last[1]))
        pixels = np.dstack([*np.meshgrid(np.arange(CROP), np.arange(CROP)), np.ones((CROP, CROP))])
        places = (pixels @ cv2.invertAffineTransform(self.crop_from_picture).T + 0.5) / size * 2 - 1
        warped = functional.grid_sample(
            glass[None, None], torch.tensor(places)[None].float(), align_corners=False
        )
        return self.crop(picture) + warped[0] * random.uniform(0.8, 1)  # Encoding flattens it a little.


def tile_weights(places: Array) -> Any:
    """[places][TILE]: linear interpolation in a tile that repeats."""
    distances = (places[:, None] * REPEATS * TILE - 0.5 - np.arange(TILE)) % TILE
    return torch.tensor(np.maximum(1 - np.minimum(distances, TILE - distances), 0)).float()


def example_of(picture: Array, box: Array, landmarks: Array) -> Example:
    """With the margin of src/track/cover_plan.cc."""
    side = box[2:].max()
    margins = np.array([max(0.25 * box[2], 0.62 * side - box[2] / 2), 0.22 * side]) + 2
    matrix = cv2.estimateAffinePartial2D(landmarks, TEMPLATE, method=cv2.LMEDS)[0]
    return Example(picture, np.r_[box[:2] - margins, box[2:] + 2 * margins], matrix)


def spoiled(photo: Array, face: dict[str, Any], random: np.random.Generator) -> Example:
    corner, sides = np.reshape(face["box"], (2, 2))
    scale = 32 * 4 ** random.random() / sides.max()
    shift = PATCH / 2 - scale * (corner + sides / 2)
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else photo
    matrix = np.c_[np.eye(2) * max(scale, 1), shift]
    picture: Array = cv2.warpAffine(small, matrix, (PATCH, PATCH), borderMode=cv2.BORDER_REFLECT)
    if random.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.8, 4))
    gain = random.choice([1, random.uniform(0.03, 0.3), random.uniform(1.2, 2)], p=[0.7, 0.2, 0.1])
    picture = np.clip(picture * float(gain), 0, 255).astype(np.uint8)

    sides = sides * scale
    corner = PATCH / 2 - sides / 2
    landmarks = np.array(face["landmarks"]) * scale + shift
    if random.random() < 0.2:  # As for a face that is hardly one.
        landmarks += random.normal(0, 0.1 * sides[0], landmarks.shape)
    if random.random() < 0.3:  # At the picture's edge.
        axis, reach = int(random.random() < 0.3), random.uniform(0, 0.6) * sides[0]
        start, stop = (
            (0, int(PATCH / 2 + reach)) if random.random() < 0.5 else (int(PATCH / 2 - reach), PATCH)
        )
        picture = picture.take(range(start, stop), 1 - axis)
        corner[axis] -= start
        landmarks[:, axis] -= start
    return example_of(picture, np.r_[corner, sides], landmarks)


def detected(inputs: list[Path], *options: str) -> Iterator[tuple[Array, list[dict[str, Any]]]]:
    command = [str(PROGRAMS / "mien"), "detect", *map(str, inputs), "--json", *options]
    for line in subprocess.run(command, check=True, capture_output=True).stdout.splitlines():
        photo = json.loads(line)
        yield np.asarray(cv2.imread(photo["file"])), photo["faces"]


def examples(random: np.random.Generator) -> Iterator[Example]:
    portraits = sorted((SHARED / "data/lfw/images").rglob("*.jpg"))[::10]
    for inputs, copies in (([SHARED / "data/wider-val/images"], 3), (portraits, 1)):
        for photo, faces in detected(inputs, "--min-face", "24", "--min-score", "0.45"):
            yield from (spoiled(photo, face, random) for face in faces[:8] * copies)
    for clip in CLIPS:
        with tempfile.TemporaryDirectory() as folder:
            odd = ["-vf", "select='mod(n,2)'", "-fps_mode", "passthrough", f"{folder}/%04d.ppm"]
            subprocess.run(["ffmpeg", "-v", "error", "-i", str(SHARED / "data" / clip), *odd], check=True)
            for frame, faces in detected([Path(folder)], "--min-face", "32"):
                yield from (
                    example_of(frame, np.array(face["box"]), np.array(face["landmarks"])) for face in faces
                )


def main() -> None:
    torch.manual_seed(0)
    random, embed = np.random.default_rng(0), Embedder()
    faces = list(examples(random))
    originals = torch.cat([embed(face.crop(face.picture)[None]) for face in faces])
    tile = (0.3 * torch.randn(TILE, TILE)).requires_grad_()
    optimiser = torch.optim.Adam([tile])
    difficulty = torch.full([len(faces)], 4.0)
    for step in range(STEPS):
        chosen = torch.multinomial(difficulty, BATCH)
        covers = embed(torch.stack([faces[index].covered_crop(tile, random) for index in chosen]))
        own = (covers * originals[chosen]).sum(1)
        nearest = torch.logsumexp(20 * covers @ originals.T, 1) / 20
        difficulty[chosen] = (
            0.4 * difficulty[chosen] + 0.2 + torch.exp(15 * (own.detach() - 0.12)).clamp(max=15)
        )
        optimiser.param_groups[0]["lr"] = 0.005 + 0.15 * (1 - step / STEPS)
        optimiser.zero_grad()
        (nearest + 3 * functional.softplus(own - 0.12, 20)).mean().backward()
        optimiser.step()
        tile.data.clamp_(-1, 1)
    for row in (DEPTH * tile).round().int().tolist():
        print("{" + ", ".join(map(str, row)) + "},")


if __name__ == "__main__":
    main()
