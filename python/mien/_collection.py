"""A gallery file as a collection of photos."""

import datetime
import operator
import os
from collections.abc import Iterable
from typing import Self, SupportsIndex, TypedDict, Unpack

from . import _core
from ._options import EngineOptions, Progress, StrPath
from ._pictures import Picture, native
from ._results import ExportSummary, Face, IndexSummary, Photo, Someone, Suggestion, XmpSummary

Who = str | int


class Query(TypedDict, total=False):
    who: str | int | None
    like: Picture | None
    threshold: float | None
    top: int | None
    after: int | None
    limit: int | None
    with_: Who | Iterable[Who] | None
    without: Who | Iterable[Who] | None
    since: str | int | datetime.date | None
    until: str | int | datetime.date | None
    under: StrPath | Iterable[StrPath] | None
    after_file: StrPath | None
    max_files: int | None
    newest_first: bool | None
    hidden: bool | None
    embeddings: bool | None


def _text(who: str | int) -> str:
    if who == "" or not isinstance(who, str | SupportsIndex):
        raise (ValueError if who == "" else TypeError)(f"who must be a name or a number, not {who!r}")
    return who if isinstance(who, str) else f"#{operator.index(who)}"


def _texts(who: Who | Iterable[Who] | None) -> list[str]:
    if who is None:
        return []
    return [_text(who)] if isinstance(who, str | int) or not isinstance(who, Iterable) else [*map(_text, who)]


def _date(date: str | int | datetime.date | None) -> str | None:
    if isinstance(date, datetime.datetime):
        return f"{date:%Y-%m-%dT%H:%M:%S}"
    return None if date is None else str(date)


def _native(query: Query) -> dict[str, object]:
    who, like = query.get("who"), query.get("like")
    return {
        **query,
        "who": None if who is None else _text(who),
        "like": None if like is None else native(like),
        "with_": _texts(query.get("with_")),
        "without": _texts(query.get("without")),
        "since": _date(query.get("since")),
        "until": _date(query.get("until")),
    }


class Collection:
    """Photos with every face in a group. Threads may share one, and processes the file.

    `who` is a person's name, or the number of a person or a group.
    """

    def __init__(self, path: StrPath, **options: Unpack[EngineOptions]) -> None:
        self._native = _core.Collection.open(path, True, options)

    @classmethod
    def open(cls, path: StrPath, **options: Unpack[EngineOptions]) -> Self:
        """Raises if there is no such file."""
        collection = cls.__new__(cls)
        collection._native = _core.Collection.open(path, False, options)
        return collection

    def index(
        self,
        inputs: StrPath | Iterable[StrPath] = (),
        *,
        progress: Progress | None = None,
        prune: bool = False,
        exclude: str | Iterable[str] = (),
        videos: bool = False,
    ) -> IndexSummary:
        """Brings the gallery up to date with these folders and files, and groups and names every new face.

        `prune` also erases the photos of inputs that are missing or empty, and of missing drives below them.
        `exclude` has shell patterns for files and folders to leave out. The gallery remembers `videos`.
        """
        return self._native.index(inputs, progress, None, bool(prune), exclude, bool(videos))

    def people(self) -> list[Someone]:
        """People by name, and then the groups with no name, the largest first."""
        return self._native.people()

    def hidden_people(self) -> list[Someone]:
        """Those that `people` leaves out."""
        return self._native.hidden_people()

    def find(self, who: Who) -> Someone:
        """The person or group that `who` stands for."""
        return self._native.find(_text(who))

    def suggest(self, who: Who | None = None, *, top: int = 100) -> list[Suggestion]:
        """Likely merges and likely faces of a person, the most alike first."""
        return self._native.suggest("" if who is None else _text(who), top)

    def faces(self, **query: Unpack[Query]) -> list[Photo]:
        """Photos by path, each with the faces of `who`, or those `like` a picture's; by default all."""
        return self._native.faces(_native(query))

    def crop(self, face: int) -> bytes:
        """The aligned crop of the face with this `id`, as a JPEG or PNG file."""
        return self._native.crop(face)

    def write_html(self, output: StrPath, **query: Unpack[Query]) -> None:
        """Writes a self-contained contact sheet."""
        self._native.write_html(os.fspath(output), _native(query))

    def write_xmp(self, *, progress: Progress | None = None, **query: Unpack[Query]) -> XmpSummary:
        """Writes names to XMP sidecars. No photo is modified."""
        return self._native.write_xmp(_native(query), progress)

    def export_album(
        self, folder: StrPath, *, copy: bool = False, progress: Progress | None = None, **query: Unpack[Query]
    ) -> ExportSummary:
        """Puts links to the wanted photos, or copies of them, into a folder. No file there is replaced."""
        return self._native.export_album(folder, _native(query), bool(copy), progress)

    def name(self, group: int, name: str) -> Someone:
        """Gives a group to the person of that name, who is added if need be."""
        return self._native.name(group, name)

    def rename(self, who: str | int, name: str) -> Someone:
        """Never joins people: a name that is in use makes a namesake."""
        return self._native.rename(_text(who), name)

    def merge(self, who: Iterable[str | int]) -> Someone:
        """Makes one of them all, which keeps the last name among them."""
        return self._native.merge([_text(each) for each in ([who] if isinstance(who, str) else who)])

    def detach(self, faces: int | Iterable[int]) -> list[int]:
        """Takes each face, by its `id`, from its group and person for good. Returns their new groups."""
        return self._native.detach(faces)

    def move(self, faces: int | Iterable[int], who: Who) -> Someone:
        """Gives faces to a group or a person. A name that nobody has adds a person."""
        return self._native.move(faces, _text(who))

    def unname(self, who: Who) -> list[Someone]:
        """Takes the name from a person, or from one of their groups. Returns those groups."""
        return self._native.unname(_text(who))

    def hide(self, who: Who) -> Someone:
        """Leaves a person or a group out of listings and suggestions."""
        return self._native.hide(_text(who))

    def unhide(self, who: Who) -> Someone:
        return self._native.unhide(_text(who))

    def reject(self, faces: int | Iterable[int]) -> None:
        """Marks detections as no faces."""
        self._native.reject(faces)

    def add(self, photo: StrPath, box: Iterable[float], who: Who | None = None) -> Face:
        """Stores a face that was missed in an indexed photo. The box is x, y, width and height."""
        return self._native.add(photo, box, "" if who is None else _text(who))

    def dismiss(self, others: Who | Iterable[Who], who: Who) -> None:
        """Refuses suggestions: none of `others` is `who`."""
        self._native.dismiss(_texts(others), _text(who))

    def undo(self) -> str:
        """Takes back the last correction, other than `forget`, and returns the name of its method."""
        return self._native.undo()

    def forget(self, who: str | int) -> int:
        """Erases a person, or a group with no name, and returns the number of faces."""
        return self._native.forget(_text(who))

    def reembed(self, *, progress: Progress | None = None) -> int:
        """Moves the gallery to the option `preset` or `embedder`, with its names. Returns its face count."""
        return self._native.reembed(progress)
