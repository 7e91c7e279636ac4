"""A list of files, as `find` or a person writes it."""

import contextlib
import sys
from pathlib import Path

from . import _core
from ._results import Error

_MAX_BYTES = 1 << 30


def read_file_list(name: str) -> list[str]:
    """The paths in a file, or in standard input for "-". Lines that start with # are comments."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise Error(f"{name}: the list cannot be read ({error.strerror})") from None
    if len(content) > _MAX_BYTES:
        raise Error(f"{name}: the list is larger than 1 GiB; index it in parts")
    files = _core.parse_file_list(content, name)
    if not files:
        raise Error(f"{name}: the list names no file")
    return files
