"""A list of files, as `find` or a person writes it."""

import codecs
import contextlib
import os
import sys
from pathlib import Path

from ._results import Error

_MOST_BYTES = 1 << 30


def _text_of(name: str) -> str:
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise Error(f"{name}: the list cannot be read ({error.strerror})") from None
    if len(content) > _MOST_BYTES:
        raise Error(f"{name}: the list is larger than 1 GiB; index it in parts")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return content.decode("utf-8-sig", "surrogateescape")


def _locate(written: str, folder: Path) -> str:
    """A relative path starts from the list's folder, or else from the working folder."""
    if written.startswith("/") and not written[-1].isspace():
        return written
    plain = written.strip().strip('"').replace("\\", "/")
    places = (folder / written, Path(written), folder / plain, Path(plain))
    return os.fspath(next(filter(os.path.lexists, places), folder / plain))


def read_file_list(name: str) -> list[str]:
    """A path on each line, or before each null character. Lines that start with # are notes."""
    text = _text_of(name)
    lines = text.split("\0") if "\0" in text else text.replace("\r", "\n").split("\n")
    folder = Path(name).parent
    places = ((line, _locate(line, folder)) for line in lines if line.strip())
    files = [file for line, file in places if not line.lstrip().startswith("#") or os.path.lexists(file)]
    if not files:
        raise Error(f"{name}: the list names no file")
    return files
