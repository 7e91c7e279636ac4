"""ffmpeg and ffprobe, as the tests of video use them."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

HEADER = b"YUV4MPEG2 W320 H256 F25:1 Cmono\n"


def ffmpeg(*arguments):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def probe(path, entries):
    command = ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", path]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def times_of(path):
    frames = probe(path, "frame=media_type,best_effort_timestamp_time")["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in frames if frame["media_type"] == "video"]


def files_here():
    return sorted(path.name for path in Path().iterdir())


def frames_of(path):
    """In RGB, as a player shows them."""
    parts = ffmpeg(
        "-i", path, "-fps_mode", "passthrough", "-f", "image2pipe", "-c:v", "png", "-pix_fmt", "rgb24", "-"
    )
    return [np.array(Image.open(io.BytesIO(b"\x89PNG" + part))) for part in parts.split(b"\x89PNG")[1:]]
