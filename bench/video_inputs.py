"""The videos that the job `video` times, and how a missed face is told."""

import itertools
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harness import SHARED

WIDTH, HEIGHT = 1920, 1080
PAN_FRAMES = 600
WIDER = SHARED / "data/wider-val"
TWO_FACES = WIDER / "images/35--Basketball/35_Basketball_playingbasketball_35_350.jpg"  # Of 300 pixels.
CLOSE_UP = (
    WIDER / "images/16--Award_Ceremony/16_Award_Ceremony_Awards_Ceremony_16_546.jpg"
)  # It fills the frame.
SCENE_SIZE = (2200, 1240)
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p"]

Boxes = Sequence[Sequence[float]]


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def pan_offset(index: int) -> tuple[int, int]:
    step = index % PAN_FRAMES
    return int(140 + 130 * np.sin(step / 40)), int(80 + 70 * np.cos(step / 55))


def pan_frames(scene: Path, count: int) -> Iterator[Any]:
    """1080p frames that pan over a photo."""
    photo: Any = cv2.imread(str(scene))
    enlarged = cv2.resize(photo, SCENE_SIZE)
    for x, y in map(pan_offset, range(count)):
        yield enlarged[y : y + HEIGHT, x : x + WIDTH]


def pan_boxes(scene: Path, count: int) -> list[Boxes]:
    """The faces of each of those frames, as WIDER labels them."""
    photo: Any = cv2.imread(str(scene))
    lines = (WIDER / "bbx_gt.txt").read_text().splitlines()
    at = next(number for number, line in enumerate(lines) if line.endswith(scene.name))
    boxes = np.array([line.split()[:4] for line in lines[at + 2 : at + 2 + int(lines[at + 1])]], float)
    boxes *= np.tile(np.divide(SCENE_SIZE, photo.shape[1::-1]), 2)
    return [(boxes - [*pan_offset(index), 0, 0]).tolist() for index in range(count)]


def write_pan(path: Path, scene: Path, count: int) -> Path:
    """As Y4M."""
    planes = (
        cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes() for frame in pan_frames(scene, PAN_FRAMES)
    )
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F30:1 Ip A1:1 C420jpeg\n".encode())
        for frame in itertools.islice(itertools.cycle(planes), count):
            file.writelines([b"FRAME\n", frame])
    return path


def write_pan_pictures(folder: Path, scene: Path, count: int) -> None:
    """The same frames as PPM files, which take no decoding."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index, frame in enumerate(pan_frames(scene, min(count, PAN_FRAMES))):
        cv2.imwrite(str(folder / f"{index:05}.ppm"), frame)
    for index in range(PAN_FRAMES, count):
        (folder / f"{index:05}.ppm").symlink_to(f"{index % PAN_FRAMES:05}.ppm")


def repeat_video(source: Path, target: Path, times: int) -> Path:
    ffmpeg("-stream_loop", times - 1, "-i", source, "-c", "copy", target)
    return target


def labelled_clips(folder: Path) -> Iterator[tuple[str, Path, list[Boxes]]]:
    """OTB's David and Girl as MP4, with the face in each frame."""
    otb = SHARED / "data/otb"
    david = ["-i", otb / "david/david.webm", "-vf", "trim=start_frame=299,setpts=PTS-STARTPTS"]
    girl = ["-pattern_type", "glob", "-i", otb / "girl/img/*.jpg"]
    for name, source, labels in (
        ("David", david, "david/gt.txt"),
        ("Girl", girl, "girl/groundtruth_rect.txt"),
    ):
        ffmpeg(*source, *H264, folder / f"{name}.mp4")
        rows = [line.replace(",", " ").split() for line in (otb / labels).read_text().splitlines()]
        yield (
            name,
            folder / f"{name}.mp4",
            [[np.subtract(np.array(row, float), [1, 1, 0, 0]).tolist()] for row in rows],
        )


def read_frames(path: Path) -> Iterable[Any]:
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def count_missed(filled: Path, faces: Sequence[Boxes]) -> int:
    """The frames of a video with black covers in which more than a tenth of a face's middle is not black.

    The middle is 60% of the box each way, which holds the eyes, nose and mouth.
    """

    def shows(frame: Any, box: Sequence[float]) -> bool:
        x, y, width, height = box
        left, right, top, bottom = (
            max(round(start + share * length), 0)
            for start, length in ((x, width), (y, height))
            for share in (0.2, 0.8)
        )
        middle = frame[top:bottom, left:right]
        return bool(middle.size > 0 and (middle.max(axis=2) > 12).mean() > 0.1)

    pairs = zip(read_frames(filled), faces, strict=True)
    return sum(any(shows(frame, box) for box in boxes) for frame, boxes in pairs)
