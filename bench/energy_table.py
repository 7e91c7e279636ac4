"""A table whose rows are sustained loops, with their time, power and energy."""

import subprocess
from collections.abc import Callable, Sequence

from energy import Counter, Meter, Unreadable
from harness import print_table
from sustained import Loop

LEAST_SECONDS = 0.3
SAMPLING_SECONDS = 0.025

Row = tuple[Loop, dict[str, str]]  # With any further cells, by their column.


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def energy_cells(meter: Meter, counter: Counter, loop: Loop) -> list[str]:
    try:
        watts = meter.watts(counter, loop.begin, loop.end)
    except Unreadable as reason:
        return [str(reason), "-"]
    return [figure(watts), figure(watts * loop.milliseconds)]


class EnergyTable:
    def __init__(self, counters: Sequence[Counter]) -> None:
        self._counters = counters
        self._rows: list[tuple[list[str], dict[str, str]]] = []
        self.milliseconds: dict[tuple[str, str], float] = {}  # By job and processor.
        self.failures: list[str] = []

    def add(self, job: str, processor: str, on_nvidia: bool, measure: Callable[[float], Row]) -> None:
        """`measure` runs its loop for so many seconds. A row that fails does not cost the others."""
        counters = [counter for counter in self._counters if on_nvidia or not counter.of_gpu]
        try:
            with Meter(counters, SAMPLING_SECONDS) as meter:
                loop, further = measure(max([LEAST_SECONDS, *(counter.seconds for counter in counters)]))
        except subprocess.CalledProcessError:
            self.failures.append(f"{job} on {processor}")
            self._rows.append(([job, processor, "failed", *["-", "-"] * len(self._counters)], {}))
            return
        self.milliseconds[job, processor] = loop.milliseconds
        cells = [job, processor, figure(loop.milliseconds)]
        for counter in self._counters:
            cells += energy_cells(meter, counter, loop) if counter in counters else ["-", "-"]
        self._rows.append((cells, further))

    def show(self, title: str) -> None:
        energy = [column for counter in self._counters for column in (f"W by {counter.name}", "mJ")]
        columns = dict.fromkeys(column for _, further in self._rows for column in further)
        rows = [cells + [further.get(column, "-") for column in columns] for cells, further in self._rows]
        print_table(title, ["Job", "On", "ms", *energy, *columns], rows)
