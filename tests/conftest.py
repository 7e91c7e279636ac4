"""The fixtures of every test that runs the built program or imports the module."""

import json
import os
import shutil
import socket
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("MIEN_TEST_DATA", ROOT.parent / "shared")).resolve()

# In CI, a test that skips fails, unless its reason contains one of these. support/skips.cc has GoogleTest's.
ALLOWED_SKIPS = (
    # Absent hardware.
    "no NVIDIA driver is installed",
    "the NVIDIA driver sees no GPU",
    "this build has no CUDA module",
    "video is decoded on the CPU",
    "a software renderer",
    "only Mesa can pose",
    # Work that this kind of device does not do, by design.
    "leaves JPEGs to the CPU",
    "the limit is the CPU's",
    # A kernel that forbids mounts or namespaces.
    "lets no test mount",
    "gives no network namespace",
    # An absent download.
    "cannot be downloaded",
    "could not import 'torch'",
    "PostgreSQL with pgvector is not installed",
)


def fail_forbidden_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not any(allowed in reason for allowed in ALLOWED_SKIPS):
            report.outcome, report.longrepr = "failed", f"CI allows no skip for this reason: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_forbidden_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    """A whole file can skip as it is imported."""
    return fail_forbidden_skip((yield))


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @cached_property
    def lines(self):
        """The parsed JSON lines. Encoding fails if the output was not UTF-8."""
        return [
            json.loads(line, parse_constant=refuse_constant) for line in self.stdout.encode().splitlines()
        ]


@dataclass
class Program:
    path: Path
    environment: dict

    def __call__(self, *args, status=0, stdin=None, env=None, **options):
        """Runs to the end and checks the exit status, unless `status` is None. `stdin` is bytes."""
        with self.start(*args, env=env, stdin=subprocess.PIPE, **options) as process:
            try:
                streams = process.communicate(stdin, timeout=600)
            finally:
                process.kill()
        result = Result(process.returncode, *(os.fsdecode(stream or b"") for stream in streams))
        assert status in (None, result.status), f"exit status {result.status}: {result.stderr!r}"
        return result

    def start(self, *args, env=None, launcher=(), **options):
        """Returns the running process. A variable that `env` sets to None is removed."""
        environment = self.environment | (env or {})
        return subprocess.Popen(
            [*launcher, self.path, *map(str, args)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )


@pytest.fixture(scope="session")
def shared():
    """The folder that holds models/ and data/."""
    if not ((SHARED / "models").is_dir() and (SHARED / "data").is_dir()):
        pytest.skip(f"{SHARED} lacks the models and data; name their folder with MIEN_TEST_DATA")
    return SHARED


@pytest.fixture(scope="session")
def mien(tmp_path_factory):
    """The program, kept from the user's cache and the network. Tests that need models also take `shared`."""
    default = ROOT / "bin/mien" if (ROOT / "bin").is_dir() else ROOT / "build/bin/mien"  # A bundle has bin/.
    path = Path(os.environ.get("MIEN_PROGRAM", default)).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing; run `./run build`, or set MIEN_PROGRAM")
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))  # The port is ours, and refuses every connection.
        settings = {
            "MIEN_MODELS": SHARED / "models",
            "MIEN_MODEL_URL": f"http://127.0.0.1:{dead_end.getsockname()[1]}",
            "MIEN_PRESET": "",
            "XDG_CACHE_HOME": tmp_path_factory.mktemp("cache"),
            "no_proxy": "127.0.0.1",
        }
        yield Program(path, os.environ | settings)


@pytest.fixture(scope="session")
def cases(shared):
    """The folder of small inputs that face tools get wrong. Tests must not write there."""
    return shared / "cases"


@pytest.fixture
def case(cases, tmp_path):
    """Copies one of them into the test's folder."""

    def case(name):
        for file in (cases / name).rglob("*"):
            if file.is_file():
                copy = tmp_path / file.relative_to(cases / name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)

    return case


@pytest.fixture(scope="session")
def lfw(shared):
    return shared / "data/lfw/images"


@pytest.fixture(scope="session")
def photos(lfw):
    """Several photos of each of three people."""
    return {name: sorted((lfw / name).iterdir()) for name in ("Roy_Moore", "John_Snow", "Ann_Veneman")}


@pytest.fixture(scope="session")
def portrait(photos):
    """A 250x250 JPEG with one face, which `gallery` holds as Roy_Moore."""
    return photos["Roy_Moore"][0]


@pytest.fixture(scope="session")
def stranger(photos):
    return photos["Ann_Veneman"][0]


@pytest.fixture(scope="session")
def pair(photos, tmp_path_factory):
    """500x250, with Roy_Moore on the left and John_Snow on the right."""
    picture = Image.new("RGB", (500, 250))
    for left, name in ((0, "Roy_Moore"), (250, "John_Snow")):
        picture.paste(Image.open(photos[name][-1]), (left, 0))
    path = tmp_path_factory.mktemp("pair") / "pair.png"
    picture.save(path)
    return path


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    path = tmp_path_factory.mktemp("blank") / "blank.png"
    Image.new("RGB", (64, 48), "grey").save(path)
    return path


@pytest.fixture(scope="session")
def gallery(mien, photos, tmp_path_factory):
    """Roy_Moore and John_Snow, from two photos each. Tests must not change it."""
    path = tmp_path_factory.mktemp("gallery") / "known.db"
    for name in ("Roy_Moore", "John_Snow"):
        mien("enroll", path, "--name", name, *photos[name][:2])
    return path


@pytest.fixture
def place(tmp_path):
    """Puts a copy of a file, or some bytes, at a relative path."""

    def place(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)
        return path

    return place


@pytest.fixture
def album(place, photos, tmp_path):
    """The folder album/, with NAME/0.jpg to NAME/2.jpg for each of `photos`."""
    for name, files in photos.items():
        for number, file in enumerate(files[:3]):
            place(f"album/{name}/{number}.jpg", file)
    return tmp_path / "album"
