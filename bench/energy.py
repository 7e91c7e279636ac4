"""Reads the machine's energy counters: NVML, RAPL and the battery. Nothing is modelled or estimated."""

import ctypes
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

SYSFS = Path("/sys/class")


class Unreadable(Exception):
    """Says why a source gives no figure."""


@dataclass(frozen=True)
class Counter:
    name: str  # The source, and what it covers.
    joules: Callable[[], float]  # Since some moment in the past.
    seconds: float  # A loop this long spans enough of its updates.
    of_gpu: bool = False


def read_text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except PermissionError:
        raise Unreadable(f"only root may read {path}") from None
    except OSError as error:
        raise Unreadable(f"{path} cannot be read ({error.strerror})") from None


def read_number(path: Path) -> int:
    try:
        return int(read_text(path))
    except ValueError:
        raise Unreadable(f"{path} holds no number") from None


def open_nvml(load: Callable[[str], Any] = ctypes.CDLL) -> Counter:
    """The GPU that CUDA uses first."""

    def call(library: str, function: str, *arguments: object) -> None:
        if library not in libraries:
            try:
                libraries[library] = load(library)
            except OSError:
                raise Unreadable(f"there is no {library}") from None
        if status := getattr(libraries[library], function)(*arguments):
            raise Unreadable(f"{function} gives error {status}")

    def joules() -> float:
        millijoules = ctypes.c_ulonglong()
        call(nvml, "nvmlDeviceGetTotalEnergyConsumption", gpu, ctypes.pointer(millijoules))
        return millijoules.value / 1e3

    libraries: dict[str, Any] = {}
    nvml, cuda = "libnvidia-ml.so.1", "libcuda.so.1"
    count, gpu, text = ctypes.c_uint(), ctypes.c_void_p(), ctypes.create_string_buffer(96)
    call(nvml, "nvmlInit_v2")
    call(nvml, "nvmlDeviceGetCount_v2", ctypes.pointer(count))
    if count.value > 1:  # NVML has an order of its own, and ignores CUDA_VISIBLE_DEVICES.
        device = ctypes.c_int()
        call(cuda, "cuInit", 0)
        call(cuda, "cuDeviceGet", ctypes.pointer(device), 0)
        call(cuda, "cuDeviceGetPCIBusId", text, len(text), device)
        call(nvml, "nvmlDeviceGetHandleByPciBusId_v2", text, ctypes.pointer(gpu))
    else:
        call(nvml, "nvmlDeviceGetHandleByIndex_v2", 0, ctypes.pointer(gpu))
    call(nvml, "nvmlDeviceGetName", gpu, text, len(text))
    joules()
    return Counter(f"NVML ({text.value.decode()} alone)", joules, 1, of_gpu=True)


def open_rapl(sysfs: Path = SYSFS) -> Counter:
    """The sum of the packages. Their sub-zones, psys and the MMIO zones would count the same energy again."""
    zones = [
        zone
        for zone in sorted(sysfs.glob("powercap/intel-rapl:*"))
        if read_text(zone / "name").startswith("package")
    ]
    if not zones:
        raise Unreadable(f"{sysfs / 'powercap'} lists no processor package")
    ranges = {zone: read_number(zone / "max_energy_range_uj") for zone in zones}
    last = {zone: read_number(zone / "energy_uj") for zone in zones}
    microjoules = 0

    def joules() -> float:
        nonlocal microjoules
        for zone in zones:
            now = read_number(zone / "energy_uj")
            microjoules += now - last[zone] + (ranges[zone] if now < last[zone] else 0)
            last[zone] = now
        return microjoules / 1e6

    return Counter("RAPL (processor packages)", joules, 0.5)


def discharge_watts(sysfs: Path) -> float:
    def has(supply: Path, name: str, value: str) -> bool:
        return (supply / name).exists() and read_text(supply / name) == value

    def watts(battery: Path) -> float:
        if (battery / "power_now").exists():
            return read_number(battery / "power_now") / 1e6
        return read_number(battery / "current_now") * read_number(battery / "voltage_now") / 1e12

    supplies = [each for each in sysfs.glob("power_supply/*") if not has(each, "scope", "Device")]  # A mouse.
    batteries = [each for each in supplies if has(each, "type", "Battery")]
    draining = [each for each in batteries if has(each, "status", "Discharging")]
    if not draining:
        raise Unreadable("it is not discharging" if batteries else "there is none")
    if any(has(each, "online", "1") for each in supplies if each not in batteries):
        raise Unreadable("a charger supplies part of the power")
    return sum(abs(watts(battery)) for battery in draining)  # Drivers disagree on the sign.


def open_battery(sysfs: Path = SYSFS, clock: Callable[[], float] = time.monotonic) -> Counter:
    """The integral of its power, since its charge is reported in steps of many joules."""
    watts, then, total = discharge_watts(sysfs), clock(), 0.0

    def joules() -> float:
        nonlocal watts, then, total
        before, watts, now = watts, discharge_watts(sysfs), clock()
        total += (before + watts) / 2 * (now - then)
        then = now
        return total

    return Counter("battery (whole machine)", joules, 10)


def find_counters(nvidia: bool, sysfs: Path = SYSFS) -> tuple[list[Counter], list[str]]:
    """Those that can be read, and why the others cannot. `nvidia` is whether such a GPU is in use."""
    sources: dict[str, Callable[[], Counter]] = {"NVML": open_nvml} if nvidia else {}
    sources |= {"RAPL": lambda: open_rapl(sysfs), "battery": lambda: open_battery(sysfs)}
    counters, reasons = [], []
    for name, source in sources.items():
        try:
            counters.append(source())
        except Unreadable as reason:
            reasons.append(f"{name}: {reason}")
    return counters, reasons


class Meter:
    """Samples counters every `interval` seconds of a `with` block. A counter serves one meter at a time."""

    def __init__(
        self, counters: Sequence[Counter], interval: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._samples: dict[Counter, list[tuple[float, float]]] = {counter: [] for counter in counters}
        self._failures: dict[Counter, Unreadable] = {}
        self._interval, self._clock = interval, clock
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._poll)

    def __enter__(self) -> Self:
        self._begin = self._clock()
        self.sample()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self.sample()
        self.seconds = self._clock() - self._begin

    def _poll(self) -> None:
        while not self._stop.wait(self._interval):
            self.sample()

    def sample(self) -> None:
        for counter, samples in self._samples.items():
            try:
                joules = counter.joules()
                samples.append((self._clock(), joules))
            except Unreadable as reason:
                self._failures[counter] = reason

    def _sound_samples(self, counter: Counter) -> list[tuple[float, float]]:
        if counter in self._failures:
            raise self._failures[counter]
        return self._samples[counter]

    def joules(self, counter: Counter) -> float:
        """Over the whole block."""
        samples = self._sound_samples(counter)
        if samples[-1][1] <= samples[0][1]:
            raise Unreadable("the counter did not advance")
        return samples[-1][1] - samples[0][1]

    def watts(self, counter: Counter, begin: float, end: float) -> float:
        """From the counter's first update after `begin` to its last before `end`: it is stale between two."""
        within = [sample for sample in self._sound_samples(counter) if begin <= sample[0] <= end]
        updates = [now for before, now in itertools.pairwise(within) if now[1] > before[1]]
        if len(updates) < 2:
            raise Unreadable("the counter did not advance")
        return (updates[-1][1] - updates[0][1]) / (updates[-1][0] - updates[0][0])

    def summary(self) -> str:
        def figures(counter: Counter) -> str:
            try:
                joules = self.joules(counter)
            except Unreadable as reason:
                return f"{counter.name}: {reason}"
            return f"{counter.name}: {joules:,.1f} J, {joules / self.seconds:.1f} W"

        energy = "; ".join(map(figures, self._samples)) or "No energy counter can be read"
        return f"{self.seconds:.1f} s, with its peers and set-up. {energy}."
