"""The editor of `mien review` in a browser, and the clips that tests give it."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from videos import ffmpeg

FRAMES = 12
# Boxes in the street clip, as x, y, width and height.
LEFT_FACE, RIGHT_FACE = (95, 95, 60, 70), (345, 95, 60, 70)
PLATE, FALSE_COVER = (60, 270, 80, 32), (380, 264, 50, 44)


def texture(width, height):
    """Bright blocks, which a tracker can follow and a black cover hides."""
    blocks = np.random.default_rng(1).integers(90, 256, (height // 8, width // 8), np.uint8)
    return Image.fromarray(blocks).resize((width, height), Image.Resampling.NEAREST)


def encode(frames, *arguments):
    Path("frames").mkdir()
    for index, frame in enumerate(frames):
        frame.save(f"frames/{index}.bmp")
    ffmpeg("-i", "frames/%d.bmp", "-pix_fmt", "yuv420p", "-crf", 12, "-g", 5, *arguments)


def plate_in(frame):
    return (PLATE[0] + 4 * frame, *PLATE[1:])


def make_street(pair, name):
    """Two people, and below them a number plate that moves."""
    frames = [Image.new("RGB", (500, 320), "grey") for _ in range(FRAMES)]
    for index, frame in enumerate(frames):
        frame.paste(Image.open(pair))
        frame.paste(texture(*PLATE[2:]), plate_in(index)[:2])
    encode(frames, name)


def saved_plan(path="out.mp4.plan.json"):
    return json.loads(Path(path).read_text())


def is_filled(picture, box):
    x, y, width, height = box
    return np.asarray(picture)[y : y + height, x : x + width].max() < 40


def is_untouched(picture, original, box):
    x, y, width, height = box
    difference = np.asarray(picture, float) - np.asarray(original, float)
    return np.abs(difference[y : y + height, x : x + width]).mean() < 6


def wait_for_frame(page, frame):
    expect(page.locator(".stage")).to_have_attribute("data-frame", str(frame))


def point_on(page, size, x, y):
    """Where a pixel of the picture is on the screen."""
    area = page.locator(".pane.preview canvas").bounding_box()
    return area["x"] + x * area["width"] / size[0], area["y"] + y * area["height"] / size[1]


def drag(page, size, start, end):
    page.mouse.move(*point_on(page, size, *start))
    page.mouse.down()
    page.mouse.move(*point_on(page, size, *end), steps=2)
    page.mouse.up()


def draw(page, size, box):
    x, y, width, height = box
    drag(page, size, (x, y), (x + width, y + height))


def export(page):
    """Returns the panel that tells the outcome."""
    page.get_by_role("button", name="Export").click()
    panel = page.get_by_role("region", name="Export")
    expect(panel).to_contain_text("Exported")
    return panel
