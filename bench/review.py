"""The editor of `mien review` with an hour of 1080p H.264 and a thousand tracks: from a key to its frame."""

import contextlib
import hashlib
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

import chromium
from harness import MODELS, PROGRAMS, SHARED, print_table

RATE, CLIP_SECONDS = 25, 10  # The clip has one key frame, as x264's defaults give.
FRAMES = 3600 * RATE
TRACKS, TRACK_FRAMES, MOMENTS = 1_000, 250, 720
STEPS, JUMPS, EDITS = 300, 20, 10
STEP_PAUSE_MS, JUMP_PAUSE_MS = 100, 3_000  # Between a frame and the next key.
# From a key until the browser has painted what it asked for: another frame, or the preview after an edit.
CLOCK = """
addEventListener("keydown", ({ timeStamp }) => window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("no frame came in a minute")), 60_000);
    const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    observer.observe(document.querySelector(".stage"), { attributeFilter: ["data-frame"] });
}), true);
"""


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def make_video(folder: Path) -> Path:
    """It repeats a clip of 5 Mbit/s, without encoding it again."""
    clip, video = folder / "clip.mp4", folder / "hour.mp4"
    ffmpeg(
        *("-stream_loop", -1, "-i", SHARED / "data/multiface-video/video_02.mp4", "-an"),
        *("-vf", f"fps={RATE},scale=1920:1080,setsar=1", "-frames:v", RATE * CLIP_SECONDS),
        *("-c:v", "libx264", "-preset", "veryfast", "-b:v", "5M", "-sc_threshold", 0, clip),
    )
    ffmpeg("-stream_loop", FRAMES // (RATE * CLIP_SECONDS) - 1, "-i", clip, "-c", "copy", video)
    return video


def write_plan(video: Path, path: Path) -> None:
    """Each moment to check lies within its track."""
    chance = random.Random(1)
    tracks, moments = [], []
    for index in range(TRACKS):
        first = index * (FRAMES - TRACK_FRAMES) // (TRACKS - 1)
        x, y = chance.randrange(1400), chance.randrange(800)
        boxes = [[first + step, x + step, y, 200, 240] for step in range(TRACK_FRAMES)]
        tracks.append({"id": index + 1, "boxes": boxes})
        frame, *box = chance.choice(boxes)
        frames = dict.fromkeys(("frame", "first_frame", "last_frame"), frame)
        moments.append({"doubt": "faint", "track": index + 1, "risk": 0.5, "box": box, **frames})
    with video.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    plan = {
        "format": "mien-plan",
        "version": 1,
        "video": {"name": video.name, "sha256": digest, "width": 1920, "height": 1080},
        "tracks": tracks,
        "moments": chance.sample(moments, MOMENTS),
        "times": [frame / RATE for frame in range(FRAMES)],
    }
    path.write_text(json.dumps(plan))


@contextlib.contextmanager
def open_editor(video: Path, plan: Path) -> Iterator[Page]:
    command = [
        PROGRAMS / "mien",
        "review",
        video,
        video.with_name("out.mp4"),
        "--plan",
        plan,
        "--models",
        MODELS,
    ]
    with subprocess.Popen(
        [*map(str, command), "--listen", "127.0.0.1:0", "--json", "--quiet"],
        stdout=subprocess.PIPE,
        env=os.environ | {"MIEN_API_KEY": ""},
    ) as server:
        try:
            assert server.stdout
            address = json.loads(server.stdout.readline())["url"]
            with chromium.launch() as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.add_init_script(CLOCK)
                page.goto(address)
                page.wait_for_selector(".stage[data-frame]", timeout=120_000)
                yield page
        finally:
            server.terminate()


def time_key(page: Page, name: str, key: str, presses: int, pause: int = STEP_PAUSE_MS) -> list[object]:
    """A row of the table."""
    times = []
    for _ in range(presses):
        page.keyboard.press(key)
        times.append(page.evaluate("painted"))
        page.wait_for_timeout(pause)
    if page.locator(".failure").is_visible():
        raise RuntimeError(page.locator(".failure").inner_text())
    figures = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1], max(times)
    return [name, presses, *(f"{figure:.0f}" for figure in figures)]


def measure(page: Page) -> list[list[object]]:
    """Each run of steps begins right after a jump, and passes a key frame."""
    rows = [time_key(page, "A jump to a far moment", "n", JUMPS, JUMP_PAUSE_MS)]
    rows.append(time_key(page, "A frame forward", "ArrowRight", STEPS))
    page.keyboard.press("n")
    page.evaluate("painted")
    rows.append(time_key(page, "A frame back", "ArrowLeft", STEPS))
    page.keyboard.press("n")
    page.evaluate("painted")
    rows.append(time_key(page, "A cover switched, saved and shown", "c", EDITS))
    page.keyboard.press("b")
    page.evaluate("painted")
    rows.append(time_key(page, "A frame forward, beside the original", "ArrowRight", STEPS))
    return rows


def run() -> None:
    if not chromium.PROGRAM:
        print("\nThe job review is left out: chromium is not installed.")
        return
    with tempfile.TemporaryDirectory() as name:
        video, plan = make_video(Path(name)), Path(name) / "plan.json"
        write_plan(video, plan)
        with open_editor(video, plan) as page:
            print_table(
                "The editor with an hour of 1080p and 1,000 tracks, in ms from the key",
                ["Action", "Presses", "Median", "95th percentile", "Slowest"],
                measure(page),
            )
