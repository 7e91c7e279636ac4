"""Checks that all C++ sources still compile when a folder of newer headers comes before the system's.

Usage: compile_with.py COMPILE_COMMANDS FOLDER
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def compiles(entry):
    # A precompiled header would hold the system's version.
    command = re.sub(r" -o \S+| -include \S+cmake_pch\S+", "", entry["command"]) + " -fsyntax-only"
    return (
        subprocess.run(
            command, shell=True, cwd=entry["directory"], env=os.environ | {"CPATH": sys.argv[2]}, check=False
        ).returncode
        == 0
    )


entries = json.loads(Path(sys.argv[1]).read_text())
sources = [
    entry
    for entry in entries
    if re.search(r"(?<!hxx)\.(cc|cxx)$", entry["file"]) and "/nanobind" not in entry["file"]
]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    results = list(pool.map(compiles, sources))
print(f"{sum(results)} of {len(results)} sources compile with the headers in {sys.argv[2]}")
sys.exit(0 if results and all(results) else 1)
