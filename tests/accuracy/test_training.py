"""Eigenfaces and Gabor + PCA-LDA on the ORL faces, against NumPy."""

import numpy as np
import pytest
from PIL import Image

from oracles import load_model

EVERYONE = range(1, 41)
FIRST, LAST = range(1, 6), range(6, 11)


@pytest.fixture
def orl(shared):
    return lambda people, numbers: [
        shared / f"data/orl-faces/s{person}/{number}.pgm" for person in people for number in numbers
    ]


@pytest.fixture
def train(mien, device, tmp_path):
    """Trains on pictures, each labelled by its folder, and links them under people/ for enrolling."""

    def train(method, pictures, *options):
        for picture in pictures:
            link = tmp_path / "people" / picture.parent.name / picture.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(picture)
        model = tmp_path / "model.safetensors"
        mien("train", method, tmp_path / "people", "--output", model, "--device", device, *options)
        return model

    return train


@pytest.fixture
def identify(mien, device, tmp_path):
    """Enrols the pictures that were trained on, and names the largest face of others."""

    def identify(model, pictures, *options):
        gallery = tmp_path / "gallery.db"
        mien("enroll", gallery, tmp_path / "people", "--embedder", model, "--device", device)
        lines = mien("identify", gallery, *pictures, "--json", "--device", device, *options).lines
        return [max(line["faces"], key=lambda face: face["box"][2], default={}).get("name") for line in lines]

    return identify


def count_right(names, pictures):
    return sum(name == picture.parent.name for name, picture in zip(names, pictures, strict=True))


def test_eigenfaces_are_those_of_numpy(train, orl, report):
    pictures = orl(EVERYONE, range(1, 11))
    _, model = load_model(train("eigenfaces", pictures, "--detector", "none", "--components", 400))
    faces = np.array([np.array(Image.open(picture), float).ravel() for picture in pictures])
    faces = (faces - faces.min(1, keepdims=True)) / np.ptp(faces, axis=1, keepdims=True)
    differences = faces - faces.mean(0)
    values, vectors = np.linalg.eigh(differences @ differences.T)
    values, vectors = values[:0:-1], vectors[:, :0:-1]
    eigenfaces = vectors.T @ differences / np.sqrt(values)[:, None]

    report(f"{model['eigenvalues'][:5]}, all within {np.abs(model['eigenvalues'] / values - 1).max():.1e}")
    assert model["eigenvalues"][:5] == pytest.approx(
        [27505.907, 20373.467, 9160.754, 8002.745, 6292.808], 1e-4
    )
    assert model["eigenvalues"] == pytest.approx(values, 1e-3)
    assert model["mean"][0] == pytest.approx(faces.mean(0), abs=1e-5)
    assert np.abs((model["basis"][0] * eigenfaces).sum(1))[:50] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("distance", "right"), [("l1", 176), ("l2", 179)])
def test_eigenfaces_name_the_nearest(train, identify, orl, distance, right):
    options = ["--detector", "none", "--components", 40, "--distance", distance]
    model = train("eigenfaces", orl(EVERYONE, FIRST), *options)
    probes = orl(EVERYONE, LAST)
    assert count_right(identify(model, probes, "--threshold", "none"), probes) == right


@pytest.mark.parametrize(("detector", "least"), [("none", 196), ("yunet", 190)])
def test_gabor_names_the_nearest(train, identify, orl, report, detector, least):
    model = train("gabor", orl(EVERYONE, FIRST), "--detector", detector)
    probes = orl(EVERYONE, LAST)
    right = count_right(identify(model, probes, "--threshold", "none"), probes)
    report(f"{right} of {len(probes)}")
    assert right >= least


def test_a_gabor_embedding_is_the_documented_function_of_direct_convolution(
    mien, device, train, orl, tmp_path
):
    path = train("gabor", orl(range(1, 9), FIRST), "--detector", "none")
    _, model = load_model(path)
    face = Image.open(orl([20], [1])[0]).resize((64, 84))
    face.save(tmp_path / "face.png")
    pixels = np.array(face, float) - np.mean(face)
    down = (np.arange(2, 84, 4)[:, None] - np.arange(84))[:, None, :, None]
    across = (np.arange(2, 64, 4)[:, None] - np.arange(64))[None, :, None, :]
    magnitudes = []
    for frequency in np.pi / 2 / np.sqrt(2) ** np.arange(5):
        variance = (2 * np.pi / frequency) ** 2
        weighted = pixels * np.exp(-(down**2 + across**2) / (2 * variance)) / (2 * np.pi * variance)
        for angle in np.pi * np.arange(8) / 8:
            wave = np.exp(1j * frequency * across * np.cos(angle)) * np.exp(
                1j * frequency * down * np.sin(angle)
            )
            magnitudes.append(np.abs((weighted * wave).sum((2, 3))))

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    patches = np.sqrt(np.stack(magnitudes, -1)).reshape(3, 7, 2, 8, 40).swapaxes(1, 2).reshape(6, -1)
    weights = np.einsum("poi,pi->po", model["basis"], unit(patches) - model["mean"])
    [line] = mien("embed", tmp_path / "face.png", "--embedder", path, "--json", "--device", device).lines
    assert line["faces"][0]["embedding"] == pytest.approx(unit(weights).ravel() / np.sqrt(6), abs=1e-4)


@pytest.mark.parametrize(("method", "least_right"), [("eigenfaces", 0.75), ("gabor", 0.93)])
def test_the_default_threshold_turns_strangers_away(train, identify, orl, report, method, least_right):
    model = train(method, orl(range(1, 31), FIRST), "--detector", "none")
    known, strangers = orl(range(1, 31), LAST), orl(range(31, 41), range(1, 11))
    right = count_right(identify(model, known), known) / len(known)
    named = np.mean([name is not None for name in identify(model, strangers)])
    report(f"{right:.1%} of the known are named right, and {named:.0%} of strangers get a name")
    assert named <= 0.1
    assert right >= least_right
