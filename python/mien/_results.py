"""What calls return. The native module makes these, and gives their fields in order."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._pictures import Picture

LOG = logging.getLogger("mien")


class Error(Exception):
    """Bad input or an unusable device. It names the file and the cause.

    `kind` is "bad input", "not found", "conflict", "resource" or "internal".
    """

    __module__ = "mien"
    kind: str = "bad input"


class Point(NamedTuple):
    """Pixels from the top left of the picture as displayed."""

    x: float
    y: float


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(slots=True)
class Match:
    """A person of a gallery, and how much a face looks like them: higher is closer, at most 1."""

    name: str
    person: int
    similarity: float
    uid: str | None = None
    email: str | None = None


@dataclass(slots=True)
class Pose:
    """Where a head points, in degrees. Left is the subject's."""

    yaw: float
    pitch: float
    roll: float
    direction: Literal["straight", "left", "right", "up"]


@dataclass(slots=True)
class Attribute:
    label: str
    score: float


@dataclass(slots=True, eq=False)
class Face:
    box: Box
    score: float = 1
    landmarks: list[Point] = field(default_factory=list)
    """Eye, eye, nose, mouth corner, mouth corner, picture left first. A cascade gives only the eyes."""
    embedding: NDArray[np.float32] | None = field(default=None, repr=False)
    quality: float = 1
    """With an embedding: from 0 to 1. Under 0.3 the face is too poor to name or group."""
    identity: Match | None = None
    similarity: float | None = None
    """To `identity`, or to a stranger's nearest person."""
    matches: list[Match] = field(default_factory=list)
    pose: Pose | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """By the file name of each model in the option `attributes`, without its extension."""
    id: int | None = None
    group: int | None = None
    mesh: NDArray[np.float32] | None = field(default=None, repr=False)
    """With the option `mesh`: 468 rows of x, y and depth, in pixels. None if the mesh sees no face."""
    liveness: float | None = None
    """With the option `liveness`: from 0 to 1. From 0.5 on it is live."""
    crop: NDArray[np.uint8] | None = field(default=None, repr=False)
    """With the option `crops`: the aligned face, as (112, 112, 3) in RGB."""
    start: float | None = None
    end: float | None = None
    time: float | None = None
    """In an indexed video, in seconds: the face's appearance, and the frame that `box` belongs to."""

    @property
    def name(self) -> str | None:
        """None for a stranger."""
        return self.identity.name if self.identity else None

    def __eq__(self, other: object) -> bool:
        return self._values() == other._values() if isinstance(other, Face) else NotImplemented

    def _values(self) -> list[object]:
        values = (getattr(self, each.name) for each in fields(self))
        return [value.tolist() if hasattr(value, "tolist") else value for value in values]


class Photo(list[Face]):
    """A picture's faces, the highest score first. In a batch, a bad picture has none, and an `error`."""

    __slots__ = ("error", "error_kind", "file", "height", "left_clear", "width")

    def __init__(
        self,
        faces: Iterable[Face] = (),
        file: str = "",
        width: int = 0,
        height: int = 0,
        error: str | None = None,
        left_clear: Iterable[Face] = (),
        error_kind: str | None = None,
    ) -> None:
        super().__init__(faces)
        self.file = file
        self.width = width
        self.height = height
        self.error = error
        self.error_kind = error_kind  # As `Error.kind`.
        self.left_clear = list(left_clear)  # From `blur_pictures`: the faces that are not covered.

    def __repr__(self) -> str:
        return f"Photo(file={self.file!r}, error={self.error!r})" if self.error else super().__repr__()


@dataclass(slots=True)
class Comparison:
    """It is true if the two are the same person."""

    similarity: float
    same: bool

    def __bool__(self) -> bool:
        return self.same


@dataclass(slots=True)
class Failure:
    file: str
    error: str


class Portrait(NamedTuple):
    """A picture of a known person, or an example of a label. A plain pair of the first two serves too."""

    name: str
    picture: Picture
    uid: str = ""
    email: str = ""


@dataclass(slots=True)
class AddressBook:
    portraits: list[Portrait]
    faults: list[Failure]
    without_photo: int


@dataclass(slots=True)
class Enrollment:
    """What became of one portrait. `added` is false if the gallery held it already, or on an error."""

    file: str
    face: Face | None
    id: int | None
    person: int | None
    added: bool
    error: str | None
    error_kind: str | None = None


@dataclass(slots=True)
class IndexSummary:
    """Counts of photos, and what was passed over."""

    added: int
    changed: int
    moved: int
    unchanged: int
    removed: int
    failures: list[Failure]
    found: list[Someone] = field(default_factory=list, compare=False)
    """The named people in the photos that were read, with the number of their faces there."""
    videos_passed_over: int = field(default=0, compare=False)


@dataclass(slots=True)
class XmpSummary:
    written: int
    unchanged: int
    failures: list[Failure]


@dataclass(slots=True)
class Someone:
    """A person, or a group that has no name yet."""

    name: str | None
    person: int | None
    uid: str | None
    email: str | None
    groups: list[int]
    faces: int
    hidden: bool = False


@dataclass(slots=True)
class Suggestion:
    """A group or person that may be someone whom the gallery has already."""

    from_: Someone
    into: Someone
    similarity: float


@dataclass(slots=True)
class ExportSummary:
    added: int
    unchanged: int
    failures: list[Failure]


@dataclass(slots=True)
class TrainingSummary:
    people: int
    faces: int
    dimensions: int
    threshold: float
    failures: list[Failure]


@dataclass(slots=True)
class AttributeSettings:
    hidden: list[int]
    learning_rate: float
    momentum: float
    shifts: bool


@dataclass(slots=True)
class Evaluation:
    """Accuracy and error are after each epoch. `confusion` is by true label, and then by given label."""

    faces: int
    accuracy: list[float]
    error: list[float]
    confusion: list[list[int]]


@dataclass(slots=True)
class AttributeSummary:
    labels: list[str]
    settings: AttributeSettings
    training: Evaluation
    tests: list[Evaluation]
    failures: list[Failure]


@dataclass(slots=True)
class TrackedFace:
    track: int
    box: Box
    score: float
    identity: Match | None
    attributes: dict[str, Attribute]
    liveness: float | None = None
    """With the option `liveness`: the mean over its detections since it came into sight."""

    @property
    def name(self) -> str | None:
        """None for a stranger."""
        return self.identity.name if self.identity else None


@dataclass(slots=True)
class TrackedFrame:
    index: int
    time: float
    faces: list[TrackedFace]


@dataclass(slots=True)
class Moment:
    """A stretch of frames, and their times in seconds."""

    first_frame: int
    last_frame: int
    start: float
    end: float


@dataclass(slots=True)
class Appearance:
    track: int
    identity: Match | None
    moment: Moment
    liveness: float | None = None


@dataclass(slots=True)
class TrackingSummary:
    frames: int
    detections: int
    dropped: int
    appearances: list[Appearance]


@dataclass(slots=True)
class TrackedVideo:
    """One of several videos. If it failed it has an `error`, and only a lost stream then has frames."""

    name: str
    summary: TrackingSummary
    error: str | None
    error_kind: str | None


@dataclass(slots=True)
class WatchEvent:
    """Its `time` is as time.time() gives it. An event about a camera has nothing after `reason`."""

    kind: Literal["arrived", "named", "left", "connected", "lost"]
    time: float
    camera: str
    reason: str | None
    visit: int | None
    identity: Match | None
    box: Box | None
    snapshot: str | None


@dataclass(slots=True)
class Doubt:
    """A moment of a blurred video that a person should check."""

    kind: Literal["unseen", "faint", "uncertain", "visible"]
    track: int
    moment: Moment
    risk: float = 0.0  # From 0 to 1, for ranking.
    frame: int = 0  # The one to look at first,
    box: Box | None = None  # and where.


@dataclass(slots=True)
class BlurSummary:
    frames: int
    tracks: int
    doubts: list[Doubt]
    left_clear: list[Appearance] = field(default_factory=list)


@dataclass(slots=True)
class DeviceInfo:
    name: str
    available: bool
    description: str


@dataclass(slots=True)
class ModelInfo:
    name: str
    role: str
    licence: str
    url: str
    sha256: str
    path: str
    status: Literal["ready", "missing", "damaged"]
