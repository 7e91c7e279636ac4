"""Clips in which one LFW face gives way to another, with how much of each shows in every frame."""

import cv2
import numpy as np

WIDTH, HEIGHT = 480, 256
KINDS = ["dissolve", "wipe", "crossing"]
STILL_FRAMES = 30
OVAL = cv2.ellipse(np.zeros((250, 250), np.uint8), (125, 122), (66, 88), 0, 0, 360, 255, -1)
CORE = cv2.ellipse(np.zeros((250, 250), np.uint8), (125, 128), (30, 40), 0, 0, 360, 255, -1)


def placed(photo, x, y=HEIGHT / 2):
    """The photo, its head and the core of its face, with their middle at this place."""
    matrix = np.float32([[1, 0, x - 125], [0, 1, y - 125]])
    picture, head, core = (cv2.warpAffine(part, matrix, (WIDTH, HEIGHT)) for part in (photo, OVAL, CORE))
    return picture, head > 127, core > 127


def transition(kind, first, second, rng):
    """Yields each frame, and for each of the two faces how much of it shows at every pixel of its core."""
    length = rng.integers(8, 50)
    for frame in range(length + 2 * STILL_FRAMES):
        done = np.clip((frame - STILL_FRAMES) / length, 0, 1)
        sway = WIDTH / 2 + 6 * np.sin(frame / 9)
        apart = 300 * (done - 0.5) * (kind == "crossing")
        (a, head_a, core_a), (b, head_b, core_b) = placed(first, sway + apart), placed(second, sway - apart)
        share_b = np.full((HEIGHT, WIDTH), done)
        if kind == "wipe":
            share_b[:] = np.arange(WIDTH) < WIDTH / 2 + 280 * (done - 0.5)
        if kind == "crossing":
            a, share_b = np.where(head_a[..., None], a, 110), np.float64(head_b)
        picture = a * (1 - share_b[..., None]) + b * share_b[..., None] + rng.normal(0, 2, a.shape)
        yield np.uint8(picture.clip(16, 255)), (core_a * (1 - share_b), core_b * share_b)


def entrance(photo, rng):
    """Likewise for one face that enters at the edge or from behind a door, and leaves again."""
    door, speed = rng.choice([0, 160]), rng.uniform(3, 12)
    frames = int(520 / speed)
    for frame in range(frames):
        picture, head, core = placed(photo, door - 90 + speed * min(frame, frames - frame))
        head[:, :door] = core[:, :door] = False
        yield np.uint8(np.where(head[..., None], picture, 110).clip(16, 255)), (np.float64(core),)


def write_clip(path, frames):
    """Returns what `frames` gives beside each picture."""
    shares = []
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420jpeg\n".encode())
        for picture, share in frames:
            file.write(b"FRAME\n" + cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes())
            shares.append([np.float32(each) for each in share])
    return shares


def uncovered(path):
    """For each frame of a clip that was blurred with `--style fill`, which pixels show."""
    body = np.frombuffer(path.read_bytes().split(b"\n", 1)[1], np.uint8).reshape(
        -1, 6 + WIDTH * HEIGHT * 3 // 2
    )
    return body[:, 6 : 6 + WIDTH * HEIGHT].reshape(-1, HEIGHT, WIDTH) > 16


def showing(share, shown):
    """How much of a face's core shows, from 0 to 1."""
    return share[shown].sum() / np.count_nonzero(CORE)
