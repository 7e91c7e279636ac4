"""The quality of groups, on real photos and at sizes that only generated embeddings reach."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from grouping import group
from population import Population, lfw_embeddings, pairwise_f, spread


def central_faces(mien, gallery):
    """By file: the face that an LFW photo is labelled for."""

    def offset(face):
        x, y, width, height = face["box"]
        return np.hypot(x + width / 2 - 125, y + height / 2 - 125)

    return {
        Path(photo["file"]): min(photo["faces"], key=offset)
        for photo in mien("faces", gallery, "--json").lines
    }


def test_lfw(mien, shared, device, tmp_path, report):
    gallery, images = tmp_path / "a.db", shared / "data/lfw/images"
    files = sorted(images.rglob("*.jpg"))
    mien("index", gallery, *sorted(set(files) - set(files[::81])), "--device", device)
    before = central_faces(mien, gallery)
    mien("index", gallery, images, "--device", device)
    faces = central_faces(mien, gallery)

    people = np.unique([file.parent.name for file in faces], return_inverse=True)[1]
    score = pairwise_f(np.array([face["group"] for face in faces.values()]), people)
    regrouped = Counter(face["group"] != faces[file]["group"] for file, face in before.items())[True]
    report(f"pairwise F {score:.4f}; ten more photos moved {regrouped} faces")
    assert len(faces) == 807
    assert score >= 0.95
    assert regrouped <= 3


def test_crowds_make_no_large_groups(mien, shared, device, tmp_path, report):
    """These photos share no one, and are full of blurs, hands and backs of heads."""
    mien("index", tmp_path / "a.db", shared / "data/wider-val/images", "--device", device)
    sizes = [someone["faces"] for someone in mien("people", tmp_path / "a.db", "--json").lines]
    report(f"{sum(sizes)} faces in {len(sizes)} groups, the largest of {max(sizes)}")
    assert sum(sizes) > 250
    assert max(sizes) <= 5


def test_ten_times_lfw(mien, shared, device, tmp_path, report):
    sample = lfw_embeddings(mien.path, shared / "data/lfw/images", shared / "models")
    population = Population.like(*sample)
    assert spread(*population.draw(3000)) == pytest.approx(spread(*sample), abs=0.015)
    for seed in range(3):
        embeddings, people = population.draw(8070, seed=seed)
        score = pairwise_f(group(embeddings, device, tmp_path)[0], people)
        report(f"pairwise F {score:.4f}")
        assert score >= 0.94
