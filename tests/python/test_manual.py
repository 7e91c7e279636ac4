"""The manual's examples run as they stand, and its links lead somewhere."""

import base64
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = {page.name: page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]}


def examples(pattern):
    found = {name: re.findall(pattern, page.read_text()) for name, page in PAGES.items()}
    return [pytest.param(blocks, id=name) for name, blocks in found.items() if blocks]


@pytest.fixture(scope="module")
def home(command, shared, lfw, photos, tmp_path_factory):
    """All the files that the examples name."""
    folder = tmp_path_factory.mktemp("home")
    ada, grace, other = photos.values()
    copies = {
        "ada.jpg": ada[2],
        "party.jpg": ada[3],
        "Grace Hopper.jpg": grace[2],
        "a.jpg": grace[3],
        "more/b.jpg": grace[0],
        "photos/a.jpg": other[0],
        "embedder.onnx": shared / "models/MobileFaceNet.onnx",
        "detector.onnx": shared / "models/yunet_n_dynamic.onnx",
    }
    for number in range(2):
        copies |= {f"{place}/{number}.jpg": ada[number] for place in ("people/Ada", "glasses/yes")}
        copies |= {f"{place}/{number}.jpg": grace[number] for place in ("people/Grace", "glasses/no")}
    copies |= {f"Pictures/{person.name}.jpg": min(person.iterdir()) for person in sorted(lfw.iterdir())[:14]}
    for name, source in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / "more.csv").write_text("ada.jpg,yes\na.jpg,no\n")
    (folder / "files.txt").write_text("photos/a.jpg\n")
    photo = base64.b64encode(min((lfw / "Vaclav_Havel").iterdir()).read_bytes()).decode()
    (folder / "contacts.vcf").write_text(
        f"BEGIN:VCARD\nVERSION:3.0\nFN:V\nPHOTO;ENCODING=b:{photo}\nEND:VCARD\n"
    )
    clip = ["ffmpeg", "-v", "error", "-loop", "1", "-i", ada[2], "-frames:v", "8", "-pix_fmt", "yuv420p"]
    subprocess.run([*clip, folder / "talk.mp4"], check=True)
    shutil.copy(folder / "talk.mp4", folder / "street.mp4")
    command("enroll", folder / "family.db", folder / "people", "--preset", "accurate")
    command("enroll", folder / "old.db", folder / "people")
    return folder


@pytest.mark.parametrize("blocks", examples(r"(?s)```python\n(.*?)```"))
def test_python(home, script, blocks):
    shutil.copytree(home, ".", dirs_exist_ok=True)
    assert script("\n".join([*blocks, "print('done')"])).endswith("done\n")


def start_and_stop(line, environment):
    with subprocess.Popen(["bash", "-c", line], env=environment, stdout=subprocess.PIPE) as server:
        announcement = server.stdout.readline()
        server.terminate()
    assert (b"http://127.0.0.1:" in announcement, server.returncode) == (True, 0), line


@pytest.mark.parametrize("lines", examples(r"(?m)^    (mien(?:-ray)? .*)"))
def test_commands(command, home, lines):
    shutil.copytree(home, ".", dirs_exist_ok=True)
    if any(line.startswith("mien-ray") for line in lines):  # Then it needs no cluster; test_ray.py has those.
        command("index", "family.db", "Pictures", "photos")
    prelude = (
        f'mien() {{ "{command.path}" "$@"; }}; mien-ray() {{ "{sys.executable}" -m mien._ray_command "$@"; }}'
    )
    environment = os.environ | {"HOME": str(Path.cwd())}
    for line in lines:
        if "://" in line:  # It names another machine.
            continue
        if server := re.match(r"mien ((?:serve|review) [^#&]*)", line):
            start_and_stop(f'exec "{command.path}" {server[1]} --listen 127.0.0.1:0 --json', environment)
            continue
        result = subprocess.run(["bash", "-c", f"{prelude}\n{line}"], env=environment, capture_output=True)
        assert result.returncode == 0, (line, result.stderr)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
