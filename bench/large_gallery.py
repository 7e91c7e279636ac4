"""A made-up gallery of any size whose photos can be shown."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

FIRST = 1000  # The number of the first made-up face, photo and person.
ADA = FIRST


def enlarge(gallery: Path, faces: int, people: int) -> None:
    """Repeats the gallery's first face, two to a photo; each photo is a link to that face's own.

    Half of the people have names, and Ada has a tenth of the faces. One in twenty has a second group, which
    has no name and so is suggested.
    """
    random = np.random.default_rng(0)
    group_count = people + people // 20
    groups = np.where(random.random(faces) < 0.1, 0, random.integers(group_count, size=faces))
    first_group = FIRST + people
    links = gallery.resolve().with_suffix(".photos")
    links.mkdir()
    with closing(sqlite3.connect(gallery)) as database, database:
        face, photo, path, dimensions = database.execute(
            "SELECT face, photo, path, length(embedding) / 4 FROM sightings JOIN faces ON faces.id = face "
            "JOIN photos ON photos.id = photo ORDER BY face"
        ).fetchone()
        centres = random.standard_normal((group_count, dimensions), np.float32)
        centres[people:] += centres[: group_count - people]
        embeddings = centres[groups] + 0.5 * random.standard_normal((faces, dimensions), np.float32)
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
        for index in range(faces // 2):
            (links / f"{index}.jpg").symlink_to(path)

        database.executemany(
            "INSERT INTO people VALUES (?, ?)",
            ((FIRST + index, f"Person {index}" if index else "Ada") for index in range(people // 2)),
        )
        database.execute(
            "UPDATE sqlite_sequence SET seq = ? WHERE name = 'people'", [first_group + group_count]
        )
        owners = [FIRST + group if group < people // 2 else None for group in range(group_count)]
        database.executemany("INSERT INTO face_groups VALUES (?, ?, 1, NULL)", enumerate(owners, first_group))
        database.executemany(
            "INSERT INTO photos SELECT ?, ?, volume, size, modified, sidecar, search, hex(randomblob(32)), "
            "hex(randomblob(32)), random(), width, height, '' FROM photos WHERE id = ?",
            ((FIRST + index, str(links / f"{index}.jpg"), photo) for index in range(faces // 2)),
        )
        database.executemany(
            "INSERT INTO dates VALUES (?, strftime('%Y-%m-%dT12:00:00', '2000-01-01', ? || ' days'))",
            ((FIRST + index, 18_000 * index // faces) for index in range(faces // 2)),
        )
        database.executemany(
            "INSERT INTO faces SELECT ?, NULL, '', '', x, y, width, height, score, landmarks, ? "
            "FROM faces WHERE id = ?",
            ((FIRST + index, embedding.tobytes(), face) for index, embedding in enumerate(embeddings)),
        )
        database.execute(
            "INSERT INTO crops SELECT id, image FROM faces, crops WHERE id >= ? AND face = ?", [FIRST, face]
        )
        database.executemany(
            "INSERT INTO sightings (face, photo, face_group) VALUES (?, ?, ?)",
            (
                (FIRST + index, FIRST + index // 2, first_group + group)
                for index, group in enumerate(groups.tolist())
            ),
        )
