"""Clips of LFW heads before busy backgrounds, with the exact box of every face, and how well they are covered."""

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 360
KINDS = ["pan", "fast", "leaves", "edges"]
FACE = np.array([83, 76, 84, 108])  # In an LFW photo.
HEAD = cv2.blur(cv2.ellipse(np.zeros((250, 250), np.uint8), (125, 118), (62, 86), 0, 0, 360, 255, -1), (5, 5))


def leaves(rng, width, height):
    picture = np.full((height, width, 3), (30, 50, 35), np.uint8)
    for _ in range(width * height // 70):
        length, light = int(rng.integers(4, 16)), rng.uniform(0.3, 1.6)
        colour = light * rng.normal([(50, 120, 70), (70, 120, 150)][int(rng.random() < 0.25)], 12)
        middle = int(rng.integers(width)), int(rng.integers(height))
        cv2.ellipse(picture, middle, (length, length // 2), rng.uniform(0, 180), 0, 360, colour.clip(20, 255), -1)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def paths(kind, rng):
    """The number of frames, the camera's place at any time, and for each head its scale and its place."""
    still = lambda _: np.array([300.0, 100])  # noqa: E731
    turn = rng.uniform(0, 6)
    if kind == "pan":
        places = [np.array([x, rng.uniform(200, 360)]) for x in (300, 800, 1350)]
        heads = [(rng.uniform(0.4, 1), lambda _, place=place: place) for place in places]
        return 110, lambda t: np.array([500 - 480 * np.cos(t / 19), 100 + 40 * np.sin(t / 11)]), heads
    if kind == "fast":
        dart = lambda t: np.array([620 + 230 * np.sin(t / 7 + turn), 280 + 80 * np.sin(t / 4.3)])  # noqa: E731
        return 80, still, [(rng.uniform(0.5, 0.9), dart)]
    if kind == "leaves":
        walk = lambda t: np.array([450 + 3 * t, 280 + 6 * np.sin(t / 3)])  # noqa: E731
        return 80, lambda t: still(t) + [2 * t, 8 * np.sin(t / 5 + turn)], [(rng.uniform(0.4, 0.8), walk)]
    heads = []
    for edge, inward, start in zip([(300, 200), (940, 330), (700, 100), (520, 460)], [(1, 0), (-1, 0), (0, 1), (0, -1)], rng.uniform(0, 25, 4), strict=True):
        speed, scale = rng.uniform(4, 12), rng.uniform(0.45, 0.8)
        def come_and_go(t, edge=edge, inward=inward, start=start, speed=speed):
            return np.add(edge, np.multiply(inward, min(speed * (38 - abs(t - start - 38)) - 80, 70)))
        heads.append((scale, come_and_go))
    return 105, still, heads


def clip(kind, photos, rng, background=None):
    """Yields each frame and its faces' boxes. The shutter is open for half of each frame, which smears motion."""
    frames, camera, heads = paths(kind, rng)
    scene = leaves(rng, 1640, 560) if background is None else cv2.resize(background, (1640, 560), interpolation=cv2.INTER_AREA)
    faces = [cv2.imread(str(path)) for path in rng.choice(photos, len(heads), replace=False)]

    def corner(scale, place, time):
        return place(time) - camera(time) - 125 * scale

    def moved(picture, scale, shift):
        return cv2.warpAffine(picture, np.c_[scale * np.eye(2), shift], (WIDTH, HEIGHT))

    def instant(time):
        picture = moved(scene, 1, -camera(time))
        for face, (scale, place) in zip(faces, heads, strict=True):
            shift = corner(scale, place, time)
            share = np.float32(moved(HEAD, scale, shift)) / 255
            picture = cv2.blendLinear(moved(face, scale, shift), picture, share, 1 - share)
        return picture

    for time in range(frames):
        picture = sum(np.uint16(instant(time + offset)) for offset in (-0.24, -0.08, 0.08, 0.24)) // 4
        boxes = [scale * FACE + [*corner(scale, place, time), 0, 0] for scale, place in heads]
        yield np.uint8(picture.clip(24, 255)), boxes


def write_clip(path, frames):
    """As Y4M. Returns what `frames` gives beside each picture."""
    truth = []
    with path.open("wb") as file:
        for picture, boxes in frames:
            if not truth:
                file.write(b"YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420jpeg\n" % picture.shape[1::-1])
            file.writelines([b"FRAME\n", cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes()])
            truth.append(boxes)
    return truth


def within(box, grow=0):
    x, y, width, height = box
    left, top, right, bottom = (max(round(edge), 0) for edge in (x - grow, y - grow, x + width + grow, y + height + grow))
    return np.s_[top:bottom, left:right]


def black_masks(path, first=0):
    video = cv2.VideoCapture(str(path / "%04d.jpg" if path.is_dir() else path))
    while (frame := video.read()[1]) is not None:
        if (first := first - 1) < 0:
            yield cv2.inRange(frame, (0, 0, 0), (10, 10, 10)) > 0


def coverage(original, filled, truth, first=0):
    """For each frame from the `first` of a video with black covers: the least share of any face that is covered,
    and the share of the picture that is covered more than a head's width from every face."""
    least, far = [], []
    for dark, black, boxes in zip(black_masks(original, first), black_masks(filled, first), truth, strict=True):
        least.append(min((black[within(box)].mean() for box in boxes if black[within(box)].size), default=1))
        for box in boxes:
            black[within(box, box[2])] = False
        far.append((black & ~cv2.dilate(np.uint8(dark), np.ones((5, 5))).astype(bool)).mean())
    return np.array(least), np.array(far)
