"""Loops that last long enough to read their energy, each in a fresh process, as mobile.cc runs mien's."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

# Unscaled, a transform and its inverse multiply by up to 2^20, so a float survives this many of them.
PAIRS = 5


@dataclass(frozen=True)
class Loop:
    milliseconds: float  # The mean of one round.
    begin: float  # On the monotonic clock, which all processes share.
    end: float
    start_up: float = 0  # Milliseconds from opening the device to the first result.


def report_loop(
    work: Callable[[], object],
    seconds: float,
    rounds: int = 1,
    start_up: float = 0,
    between: Callable[[], object] = lambda: None,
) -> None:
    """Repeats `work`, which does so many rounds, and prints the Loop. `between` is not timed."""
    begin, busy, calls = time.monotonic(), 0.0, 0
    while calls == 0 or time.monotonic() < begin + seconds:
        between()
        start = time.monotonic()
        work()
        busy += time.monotonic() - start
        calls += 1
    print(json.dumps(asdict(Loop(1e3 * busy / calls / rounds, begin, time.monotonic(), start_up))))


def run_loop(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Loop:
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, env=environment)
    return Loop(**json.loads(done.stdout))
