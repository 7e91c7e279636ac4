"""Finds, names and follows the faces in photos and video.

for face in mien.Engine().detect("party.jpg"):
    print(face.box)
"""

import contextlib as _contextlib

# Two copies of SQLite in one process undo each other's file locks. The one that is loaded first serves both.
with _contextlib.suppress(ImportError):
    import _sqlite3  # noqa: F401

from . import cluster
from ._collection import Collection
from ._core import NO_THRESHOLD
from ._core import version as _version
from ._evaluation import (
    EvaluationReport,
    GroupingScores,
    NamingScores,
    OperatingPoint,
    ScoredPair,
    Scores,
    VerificationScores,
    evaluate,
)
from ._faces import Engine, Gallery, draw_faces, write_crops
from ._pictures import Picture, find_pictures, find_portraits, find_videos, read_address_book
from ._results import (
    AddressBook,
    Appearance,
    Attribute,
    AttributeSettings,
    AttributeSummary,
    BlurSummary,
    Box,
    Comparison,
    DeviceInfo,
    Doubt,
    Enrollment,
    Error,
    Evaluation,
    ExportSummary,
    Face,
    Failure,
    IndexSummary,
    Match,
    ModelInfo,
    Moment,
    Photo,
    Point,
    Portrait,
    Pose,
    Someone,
    Suggestion,
    TrackedFace,
    TrackedFrame,
    TrackedVideo,
    TrackingSummary,
    TrainingSummary,
    WatchEvent,
    XmpSummary,
)
from ._system import Network, Session, download_models, list_devices, list_models
from ._training import train_attribute, train_embedder
from ._video import Tracker, blur_pictures, blur_video, track_video, track_videos, watch

__version__ = _version()
__all__ = [
    "NO_THRESHOLD",
    "AddressBook",
    "Appearance",
    "Attribute",
    "AttributeSettings",
    "AttributeSummary",
    "BlurSummary",
    "Box",
    "Collection",
    "Comparison",
    "DeviceInfo",
    "Doubt",
    "Engine",
    "Enrollment",
    "Error",
    "Evaluation",
    "EvaluationReport",
    "ExportSummary",
    "Face",
    "Failure",
    "Gallery",
    "GroupingScores",
    "IndexSummary",
    "Match",
    "ModelInfo",
    "Moment",
    "NamingScores",
    "Network",
    "OperatingPoint",
    "Photo",
    "Picture",
    "Point",
    "Portrait",
    "Pose",
    "ScoredPair",
    "Scores",
    "Session",
    "Someone",
    "Suggestion",
    "TrackedFace",
    "TrackedFrame",
    "TrackedVideo",
    "Tracker",
    "TrackingSummary",
    "TrainingSummary",
    "VerificationScores",
    "WatchEvent",
    "XmpSummary",
    "blur_pictures",
    "blur_video",
    "cluster",
    "download_models",
    "draw_faces",
    "evaluate",
    "find_pictures",
    "find_portraits",
    "find_videos",
    "list_devices",
    "list_models",
    "read_address_book",
    "track_video",
    "track_videos",
    "train_attribute",
    "train_embedder",
    "watch",
    "write_crops",
]
