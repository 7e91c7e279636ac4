"""The energy counters, against made-up sysfs folders and a fake NVML."""

import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from energy import Counter, Meter, Unreadable, find_counters, open_battery, open_nvml, open_rapl
from energy_table import EnergyTable
from sustained import Loop


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (folder / name).write_text(f"{value}\n")


def set_zone(sysfs, zone, name, joules):
    write(sysfs / "powercap" / zone, name=name, energy_uj=joules * 10**6, max_energy_range_uj=1000 * 10**6)


def set_battery(sysfs, name="BAT0", **files):
    write(sysfs / "power_supply" / name, **{"type": "Battery", "status": "Discharging"} | files)


def fake_libraries(millijoules, cuda_bus=b"", status=0):
    """`millijoules` has each GPU's counter, by its bus. A handle is 1 more than the index."""

    def give(pointer, value):
        pointer.contents.value = value

    def energy(gpu, out):
        give(out, list(millijoules.values())[gpu.value - 1])
        return status

    nvml = SimpleNamespace(
        nvmlInit_v2=lambda: 0,
        nvmlDeviceGetCount_v2=lambda out: give(out, len(millijoules)),
        nvmlDeviceGetHandleByIndex_v2=lambda index, out: give(out, index + 1),
        nvmlDeviceGetHandleByPciBusId_v2=lambda bus, out: give(out, list(millijoules).index(bus.value) + 1),
        nvmlDeviceGetName=lambda gpu, text, _: setattr(text, "value", b"GPU %d" % (gpu.value - 1)),
        nvmlDeviceGetTotalEnergyConsumption=energy,
    )
    cuda = SimpleNamespace(
        cuInit=lambda _: 0,
        cuDeviceGet=give,
        cuDeviceGetPCIBusId=lambda text, *_: setattr(text, "value", cuda_bus),
    )
    return {"libnvidia-ml.so.1": nvml, "libcuda.so.1": cuda}.get


def test_nvml_reads_the_gpu_that_cuda_uses():
    only = open_nvml(fake_libraries({b"a": 2**40}))
    assert (only.name, only.joules()) == ("NVML (GPU 0 alone)", 2**40 / 1e3)
    second = open_nvml(fake_libraries({b"a": 1000, b"b": 2500}, cuda_bus=b"b"))
    assert (second.name, second.joules()) == ("NVML (GPU 1 alone)", 2.5)


def test_nvml_says_why_it_gives_nothing(tmp_path):
    with pytest.raises(Unreadable, match="EnergyConsumption gives error 3"):
        open_nvml(fake_libraries({b"a": 0}, status=3))
    with pytest.raises(Unreadable, match="there is no libnvidia-ml"):
        open_nvml(lambda name: (tmp_path / name).read_bytes())


def test_rapl_counts_each_package_once_and_wraps_round(tmp_path):
    def set_all(first, second):
        set_zone(tmp_path, "intel-rapl:0", "package-0", first)
        set_zone(tmp_path, "intel-rapl:0:0", "core", first)
        set_zone(tmp_path, "intel-rapl-mmio:0", "package-0", first)
        set_zone(tmp_path, "intel-rapl:1", "package-1", second)
        set_zone(tmp_path, "intel-rapl:2", "psys", first)

    set_all(900, 10)
    counter = open_rapl(tmp_path)
    set_all(950, 13)
    assert counter.joules() == 53
    set_all(20, 14)
    assert counter.joules() == 124


def test_rapl_says_when_only_root_may_read_it(tmp_path, monkeypatch):
    def refuse_energy(path, read=Path.read_text):
        if path.name == "energy_uj":
            raise PermissionError
        return read(path)

    set_zone(tmp_path, "intel-rapl:0", "package-0", 1)
    monkeypatch.setattr(Path, "read_text", refuse_energy)  # A file's mode would not stop root.
    with pytest.raises(Unreadable, match=r"only root may read .*energy_uj"):
        open_rapl(tmp_path)


def test_the_power_of_discharging_batteries_is_integrated(tmp_path):
    set_battery(tmp_path, power_now=4_000_000)
    set_battery(tmp_path, "BAT1", current_now=-500_000, voltage_now=4_000_000)
    set_battery(tmp_path, "BAT2", status="Full", power_now=9_000_000)
    set_battery(tmp_path, "mouse", scope="Device")
    counter = open_battery(tmp_path, iter([0, 2, 3]).__next__)
    assert counter.joules() == 12
    set_battery(tmp_path, power_now=8_000_000)
    assert counter.joules() == 20


def test_a_charger_spoils_the_battery_s_figure(tmp_path):
    set_battery(tmp_path, power_now=4_000_000)
    with Meter([open_battery(tmp_path)], interval=60) as meter:
        write(tmp_path / "power_supply/AC", type="Mains", online=1)
    assert meter.summary().endswith("battery (whole machine): a charger supplies part of the power.")
    set_battery(tmp_path, status="Charging")
    assert "battery: it is not discharging" in find_counters(False, tmp_path)[1]


def test_without_counters_there_are_reasons_and_no_figures(tmp_path):
    counters, reasons = find_counters(False, tmp_path)
    assert reasons == [f"RAPL: {tmp_path}/powercap lists no processor package", "battery: there is none"]
    with Meter(counters, interval=60) as meter:
        pass
    assert meter.summary().endswith("No energy counter can be read.")


def test_a_loop_s_power_is_read_between_updates_within_it():
    now = 0
    # 10 W until 20 s and 50 W after, in steps of 4 s.
    stepped = Counter("stepped", lambda: now // 4 * 40 + max(now // 4 - 5, 0) * 160, 1)
    stuck = Counter("stuck", lambda: 7, 1)
    with Meter([stepped, stuck], 60, lambda: now) as meter:
        while now < 40:
            now += 1
            meter.sample()
    assert meter.watts(stepped, 21, 39) == 50
    with pytest.raises(Unreadable):
        meter.watts(stepped, 21, 26)
    assert meter.summary() == (
        "40.0 s, with its peers and set-up. stepped: 1,200.0 J, 30.0 W; stuck: the counter did not advance."
    )


def test_a_table_gives_a_gpu_s_energy_only_to_its_own_rows(capsys):
    def measure(seconds):
        assert seconds == 2
        begin = time.monotonic()
        time.sleep(0.5)
        return Loop(3, begin, time.monotonic()), {"More": "last"}

    def fail(_):
        raise subprocess.CalledProcessError(2, "program")

    table = EnergyTable([Counter("NVML", lambda: 100 * time.monotonic(), 2, of_gpu=True)])
    table.add("job", "cpu", False, lambda _: (Loop(5, 0, 1), {"More": "last"}))
    table.add("job", "gles", True, fail)
    table.add("job", "cuda", True, measure)
    table.show("Title")
    *_, cpu, gles, cuda = (line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines())
    assert cpu == ["job", "cpu", "5.00", "-", "-", "last"]
    assert (gles, table.failures) == (["job", "gles", "failed", "-", "-", "-"], ["job on gles"])
    assert [float(cell) for cell in cuda[2:5]] == pytest.approx([3, 100, 300], rel=0.3)
