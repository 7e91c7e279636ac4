"""The options that calls take by name. Their defaults are the library's, and None stands for those."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias, TypedDict

StrPath: TypeAlias = str | os.PathLike[str]
Preset: TypeAlias = Literal["fast", "accurate"]
Progress: TypeAlias = Callable[[int, int], object]


class DeviceOptions(TypedDict, total=False):
    device: str | None
    threads: int | None
    precision: Literal["auto", "float32"] | None


class EngineOptions(DeviceOptions, total=False):
    detector: StrPath | None
    embedder: StrPath | None
    models: StrPath | None
    min_score: float | None
    min_face: int | None
    any_rotation: bool | None
    scale_step: float | None
    min_neighbors: int | None
    attributes: StrPath | Iterable[StrPath] | None
    detector_input: str | None
    embedder_input: str | None
    force: bool | None
    preset: Preset | None
    thresholds: StrPath | None
    mesh: bool | None
    liveness: bool | None
    crops: bool | None
    session: object  # A mien.Session, in place of the three DeviceOptions.


class IdentifyOptions(TypedDict, total=False):
    threshold: float | None
    false_accept: float | None
    top: int | None
    box: Sequence[float] | None


class TrainingOptions(EngineOptions, total=False):
    method: Literal["eigenfaces", "gabor"] | None
    components: int | None
    distance: Literal["l1", "l2"] | None
    picture: StrPath | None


class AttributeOptions(EngineOptions, total=False):
    input: Literal["picture", "face", "embedding"] | None
    width: int | None
    height: int | None
    epochs: int | None
    seed: int | None
    hidden: int | Sequence[int] | None
    learning_rate: float | None
    momentum: float | None
    shifts: bool | None
    tune: bool | None
    plain: bool | None
    curve: StrPath | None
    picture: StrPath | None
    progress: Progress | None


class TrackerOptions(EngineOptions, total=False):
    detect_interval: int | None
    particles: int | None
    plain: bool | None
    seed: int | None
    start_box: Sequence[float] | None
    gallery: StrPath | None
    threshold: float | None
    false_accept: float | None
    only: str | Iterable[str] | None


class PlaybackOptions(TrackerOptions, total=False):
    start_frame: int | None
    output: StrPath | None
    window: bool | None
    live: bool | None
    mot: StrPath | None
    nvenc: bool | None
    progress: Progress | None


class WatchOptions(EngineOptions, total=False):
    threshold: float | None
    false_accept: float | None
    absence: float | None
    snapshots: StrPath | None
    keep_days: float | None


class BlurOptions(EngineOptions, total=False):
    style: Literal["blur", "pixelate", "fill"] | None
    shape: Literal["box", "ellipse"] | None
    soft_edge: bool | None
    margin: float | None
    only: str | Iterable[str] | None
    except_: str | Iterable[str] | None
    except_photos: StrPath | Iterable[StrPath] | None
    except_tracks: int | Iterable[int] | None
    save_plan: StrPath | None
    plan: StrPath | None
    check_interval: int | None
    gallery: StrPath | None
    threshold: float | None
