"""The `mien` command, which is the program beside the library."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    for number in (
        signal.SIGPIPE,
        signal.SIGXFSZ,
    ):  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/mien", ["mien", *sys.argv[1:]])


if __name__ == "__main__":
    main()
