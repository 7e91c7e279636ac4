"""The manual's embeddings load into PostgreSQL, and pgvector finds the faces that NumPy finds."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

import mien

PAGE = (Path(__file__).resolve().parents[2] / "docs/questions.md").read_text()


@pytest.fixture
def psql():
    """The command that runs SQL on a fresh server, which listens only on a socket in its own folder."""
    if not all(map(shutil.which, ("initdb", "pg_ctl", "psql", "pg_config"))):
        pytest.skip("PostgreSQL with pgvector is not installed")
    shared = subprocess.check_output(["pg_config", "--sharedir"], text=True).strip()
    if not Path(shared, "extension/vector.control").exists():
        pytest.skip("PostgreSQL with pgvector is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run([*command, "-D", f"{folder}/data"], user=user, cwd=folder, check=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=postgres")
        run("pg_ctl", "start", "-l", "log", "-o", f"-c listen_addresses= -k {folder}")
        try:
            yield ["psql", "-h", folder, "-U", "postgres", "-XAtq", "-v", "ON_ERROR_STOP=1"]
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_the_manuals_sql(psql, command, photos, script):
    for name, own in photos.items():
        command("enroll", "family.db", "--name", f'{name}, "Jr."', *own[:3], "--preset", "accurate")
    python, sql = (re.search(f"(?s)```{language}\n(.*?)```", PAGE)[1] for language in ("python", "sql"))
    script(python)
    faces = [face for photo in mien.Collection("family.db").faces(embeddings=True) for face in photo]
    first = min(faces, key=lambda face: face.id)
    nearest = sorted(faces, key=lambda face: -np.dot(face.embedding, first.embedding))[:5]
    assert subprocess.check_output(psql, input=sql, text=True).splitlines() == [face.name for face in nearest]
