"""Following and covering faces."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Unpack, overload

from . import _core
from ._options import BlurOptions, PlaybackOptions, Progress, StrPath, TrackerOptions, WatchOptions
from ._pictures import Picture, is_batch, native, native_batch, photos_of
from ._results import BlurSummary, Photo, TrackedFace, TrackedFrame, TrackedVideo, TrackingSummary, WatchEvent


def _native(video: StrPath | Collection[Picture]) -> StrPath | list[_core.Picture]:
    if isinstance(video, str | os.PathLike):
        return video
    if isinstance(video, Iterator):
        raise TypeError("a video's frames must be a list; give a stream of them to Tracker.step")
    if not is_batch(video):
        raise TypeError(f"a video is a path, an address or a list of frames, not {type(video).__name__}")
    return native_batch(video)


def _stopping_at_false(on_frame: Callable[..., object] | None) -> Callable[..., bool] | None:
    if not on_frame:
        return None

    def should_continue(*arguments: object) -> bool:
        answer = on_frame(*arguments)
        return type(answer).__name__ not in ("bool", "bool_") or bool(answer)  # NumPy has its own bool.

    return should_continue


class Tracker:
    """Follows the faces through frames that the caller has."""

    def __init__(self, **options: Unpack[TrackerOptions]) -> None:
        self._native = _core.Tracker.make(options)

    def step(self, frame: Picture, time: float) -> list[TrackedFace]:
        """The faces in the next frame, by track. `time` is in seconds."""
        return self._native.step(native(frame), time)


def track_video(
    video: StrPath | Collection[Picture],
    on_frame: Callable[[TrackedFrame], object] | None = None,
    **options: Unpack[PlaybackOptions],
) -> TrackingSummary:
    """Follows the faces in a file, a camera, a stream or a list of frames.

    `on_frame` gets each frame's faces, and returns False to stop there.
    """
    return _core.track_video(_native(video), _stopping_at_false(on_frame), options)


def track_videos(
    videos: Iterable[StrPath | Collection[Picture]],
    on_frame: Callable[[int, TrackedFrame], object] | None = None,
    **options: Unpack[PlaybackOptions],
) -> list[TrackedVideo]:
    """Follows the faces in several videos at once. One that fails does not stop the others.

    `on_frame` gets a video's index and each of its frames, and returns False to stop that video.
    """
    if isinstance(videos, str | os.PathLike):
        raise TypeError("give a list of videos, or call track_video")
    return _core.track_videos([_native(video) for video in videos], _stopping_at_false(on_frame), options)


def watch(
    gallery: StrPath,
    cameras: Mapping[str, StrPath],
    on_event: Callable[[WatchEvent], object],
    **options: Unpack[WatchOptions],
) -> None:
    """Tells who arrives at each camera and who leaves. `cameras` gives the address for each name.

    It goes on until `on_event` returns False, or every camera is a file that has ended.
    """
    if not isinstance(cameras, Mapping) or not callable(on_event):
        raise TypeError('give the cameras by name, as in {"door": "rtsp://door/stream"}, and then a function')
    _core.watch(gallery, dict(cameras), _stopping_at_false(on_event), options)


def blur_video(
    video: StrPath | Collection[Picture],
    output: StrPath,
    *,
    progress: Progress | None = None,
    nvenc: bool = False,
    **options: Unpack[BlurOptions],
) -> BlurSummary:
    """Writes a copy with the faces covered, the same times and sound, and no tags."""
    return _core.blur_video(
        _native(video), os.fspath(output), {**options, "progress": progress, "nvenc": nvenc}
    )


@overload
def blur_pictures(  # type: ignore[overload-overlap]
    pictures: Picture, outputs: StrPath, **options: Unpack[BlurOptions]
) -> Photo: ...
@overload
def blur_pictures(
    pictures: Iterable[Picture], outputs: Iterable[StrPath], **options: Unpack[BlurOptions]
) -> list[Photo]: ...
def blur_pictures(pictures: Any, outputs: Any, **options: Unpack[BlurOptions]) -> Photo | list[Photo]:
    """Writes a JPEG or PNG copy of each picture without its metadata, and returns the covered faces."""
    return photos_of(pictures, lambda batch: _core.blur_pictures(batch, outputs, options))
