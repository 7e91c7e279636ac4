"""Finding, describing and naming faces."""

import os
from collections.abc import Iterable
from typing import Any, Self, Unpack, overload

from . import _core
from ._options import EngineOptions, StrPath
from ._pictures import Picture, Portraits, check, is_batch, native, native_batch, native_portraits, photos_of
from ._results import Comparison, Enrollment, Face, Photo, Portrait, TrackedFace


class Engine:
    """Finds and describes faces. Models are loaded when first needed. Threads may share one.

    One picture gives its faces, or raises. A list of pictures is one batch, and gives a list for each.
    """

    def __init__(self, **options: Unpack[EngineOptions]) -> None:
        self._native = _core.Engine.make(options)

    @overload
    def detect(self, pictures: Picture) -> Photo: ...  # type: ignore[overload-overlap]
    @overload
    def detect(self, pictures: Iterable[Picture]) -> list[Photo]: ...
    def detect(self, pictures: Any) -> Photo | list[Photo]:
        """Boxes, landmarks, head direction, and the labels of any `attributes`."""
        return photos_of(pictures, self._native.detect)

    @overload
    def embed(self, pictures: Picture) -> Photo: ...  # type: ignore[overload-overlap]
    @overload
    def embed(self, pictures: Iterable[Picture]) -> list[Photo]: ...
    def embed(self, pictures: Any) -> Photo | list[Photo]:
        """As `detect`, with each face's embedding."""
        return photos_of(pictures, self._native.embed)

    def compare(self, a: Picture, b: Picture, *, threshold: float | None = None) -> Comparison:
        """Compares the dominant faces of two pictures. Raises if either has none."""
        return self._native.compare(native(a, " a"), native(b, " b"), threshold)


class Gallery:
    """Known people in one file, which the first enrolment makes. Threads may share one."""

    def __init__(self, path: StrPath, **options: Unpack[EngineOptions]) -> None:
        self._native = _core.Gallery.open(path, True, options)

    @classmethod
    def open(cls, path: StrPath, **options: Unpack[EngineOptions]) -> Self:
        """Raises if there is no such file."""
        gallery = cls.__new__(cls)
        gallery._native = _core.Gallery.open(path, False, options)
        return gallery

    @overload
    def enroll(self, name: str, pictures: Picture, /) -> Enrollment: ...  # type: ignore[overload-overlap]
    @overload
    def enroll(self, name: str, pictures: Iterable[Picture], /) -> list[Enrollment]: ...
    @overload
    def enroll(self, portraits: Portraits, /) -> list[Enrollment]: ...
    def enroll(self, *arguments: Any) -> Enrollment | list[Enrollment]:
        """Stores each picture's dominant face under its name. Enrolling a picture again changes nothing.

        It takes a name and its pictures, pairs of both, or a folder of NAME/*.jpg or NAME.jpg.
        """
        match arguments:
            case [portraits]:
                in_batch = True
            case [name, pictures]:
                in_batch = is_batch(pictures)
                portraits = [Portrait(name, picture) for picture in native_batch(pictures)]
            case _:
                raise TypeError("enroll takes a name and its pictures, pairs of both, or a folder")
        results = self._native.enroll(native_portraits(portraits))
        for result in results:
            check(result.file, result.error, in_batch, result.error_kind)
        return results if in_batch else results[0]

    @overload
    def identify(  # type: ignore[overload-overlap]
        self, pictures: Picture, *, threshold: float | None = None, top: int = 0
    ) -> Photo: ...
    @overload
    def identify(
        self, pictures: Iterable[Picture], *, threshold: float | None = None, top: int = 0
    ) -> list[Photo]: ...
    def identify(self, pictures: Any, *, threshold: float | None = None, top: int = 0) -> Photo | list[Photo]:
        """As `Engine.embed`, with the names of known people, and the `top` nearest as `matches`."""
        return photos_of(pictures, lambda batch: self._native.identify(batch, threshold, top))


def draw_faces(
    picture: Picture, faces: Iterable[Face | TrackedFace], output: StrPath, *, force: bool = False
) -> None:
    """Writes a copy with each face's box, landmarks and name: a PNG if `output` ends so, or else a JPEG."""
    _core.draw_faces(native(picture), list(faces), os.fspath(output), bool(force))
