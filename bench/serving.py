"""`mien serve` under wrk's load, beside the command and a FastAPI service. All use the fast preset."""

import contextlib
import http.client
import json
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import CORES, PROGRAMS, ROOT, SHARED, WITH_MODULE, link_copies, print_table

WIDER = SHARED / "data/wider-val"
KEY = "benchmark"
ROUTE = "/mien/v1/identify"
ROUNDS = 2
SECONDS = 6


@dataclass(frozen=True)
class Load:
    statuses: Counter[int]
    seconds: float
    p50: float
    p99: float
    generator_share: float  # Of all the cores' time.

    @property
    def rate(self) -> float:
        return self.statuses[200] / self.seconds

    @property
    def rate_without_generator(self) -> float:
        return self.rate / (1 - self.generator_share)


@dataclass(frozen=True)
class Server:
    port: int
    process: int

    def load(self, photos: Sequence[Path], clients: int, seconds: int = SECONDS) -> Load:
        command = ["wrk", f"-t{max(CORES // 8, 1)}", f"-c{clients}", f"-d{seconds}", "--timeout=60"]
        command += ["-H", f"x-api-key: {KEY}", "-s", str(ROOT / "bench/serving.lua")]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.check_output([*command, f"http://127.0.0.1:{self.port}{ROUTE}", "--", *photos])
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        result = json.loads(output.splitlines()[-1])
        statuses = sum((Counter({status: count}) for status, count in result["statuses"]), Counter[int]())
        assert statuses[200], "no request succeeded"
        self.post(photos[0].read_bytes())  # It waits behind the requests that wrk has left.
        return Load(
            statuses, result["seconds"], result["p50"], result["p99"], used / result["seconds"] / CORES
        )

    def post(self, content: bytes) -> int:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as client:
            client.request("POST", ROUTE, content, {"x-api-key": KEY})
            return len(json.load(client.getresponse()).get("faces", []))

    def mebibytes(self, field: str) -> int:
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.process}/status").read_text())
        return int(found[1]) >> 10 if found else 0


@contextlib.contextmanager
def running(command: Sequence[object], **variables: str) -> Iterator[Server]:
    """{port} in the command stands for a free one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(word).format(port=port) for word in command]
    with subprocess.Popen(
        words, env=WITH_MODULE | variables, cwd=ROOT / "bench", stdout=subprocess.DEVNULL
    ) as process:
        try:
            server = Server(port, process.pid)
            photo = min(WIDER.rglob("*.jpg")).read_bytes()
            while True:
                assert process.poll() is None, f"{words[0]} has failed"
                with contextlib.suppress(ConnectionError):
                    if server.post(photo):
                        break
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()


def mien_server(gallery: Path, device: str, *options: str) -> contextlib.AbstractContextManager[Server]:
    command = [PROGRAMS / "mien", "serve", gallery, "-q", "--device", device, "--listen", "{port}", *options]
    return running(command, MIEN_API_KEY=KEY)


def fastapi_server(workers: int) -> contextlib.AbstractContextManager[Server]:
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "fastapi_service:app",
        "--port={port}",
        f"--workers={workers}",
    ]
    return running([*command, "--log-level=error"], THREADS=str(CORES // workers))


def command_rate(gallery: Path, folder: Path, count: int, device: str) -> float:
    start = time.perf_counter()
    command = [PROGRAMS / "mien", "identify", gallery, folder, "--json", "--device", device]
    subprocess.run(list(map(str, command)), env=WITH_MODULE, check=True, stdout=subprocess.DEVNULL)
    return count / (time.perf_counter() - start)


def compare_rates(gallery: Path, source: Path, copies: int, device: str) -> None:
    folder = gallery.with_name(source.name)
    count = link_copies(source, folder, copies)
    photos = sorted(source.rglob("*.jpg"))
    contenders: dict[str, Callable[[], contextlib.AbstractContextManager[Server]]] = {
        "mien serve": lambda: mien_server(gallery, device),
        "mien serve --max-batch 1": lambda: mien_server(gallery, device, "--max-batch", "1"),
    }
    if device == "cpu":
        contenders["FastAPI, a worker for each core"] = lambda: fastapi_server(CORES)
        contenders["FastAPI, one worker"] = lambda: fastapi_server(1)
    command = max(
        command_rate(gallery, folder, count, device) for _ in range(ROUNDS if device == "cpu" else 1)
    )
    rows: list[list[object]] = [["mien identify", "", "", f"{command:.0f}", "", "1.00", "", ""]]
    for title, start in contenders.items():
        with start() as server:
            faces = sum(server.post(photo.read_bytes()) for photo in photos)
            for clients in (32, 128) if device == "cuda" else (32,):
                best = max((server.load(photos, clients) for _ in range(ROUNDS)), key=lambda load: load.rate)
                rates = (best.rate, best.rate_without_generator)
                times = (f"{best.p50:.0f}", f"{best.p99:.0f}")
                rows.append(
                    [
                        title,
                        clients,
                        faces,
                        *(f"{rate:.1f}" for rate in rates),
                        f"{rates[1] / command:.2f}",
                        *times,
                    ]
                )
    header = [
        "Program",
        "Clients",
        "Faces",
        "Photos/s",
        "Without wrk's share",
        "Of the command",
        "Median ms",
        "99% ms",
    ]
    print_table(f"{len(photos)} photos of {source.name} over HTTP, {device}, {CORES} cores", header, rows)


def time_lone_requests(server: Server, gallery: Path, photos: Sequence[Path]) -> None:
    sys.path.append(WITH_MODULE["PYTHONPATH"])
    os.environ["MIEN_MODELS"] = WITH_MODULE["MIEN_MODELS"]
    import mien

    library = mien.Gallery(gallery, device="cpu")
    client = http.client.HTTPConnection("127.0.0.1", server.port)
    calls, extras = [], []
    for content in [photo.read_bytes() for photo in photos] * 5:
        start = time.perf_counter()
        library.identify(content)
        calls.append(time.perf_counter() - start)
        time.sleep(0.005)  # The library's threads spin for a moment after a call.
        start = time.perf_counter()
        client.request("POST", ROUTE, content, {"x-api-key": KEY})
        client.getresponse().read()
        extras.append(time.perf_counter() - start - calls[-1])
        time.sleep(0.005)
    row = [f"{1e3 * statistics.median(seconds):.2f}" for seconds in (calls, extras)]
    print_table("A lone request, medians", ["The library's call, ms", "More over HTTP, ms"], [row])


def strain(server: Server, photos: Sequence[Path], small: Path) -> None:
    usual = server.load(photos, 32)
    usual_peak = server.mebibytes("VmHWM")
    flood = server.load(photos, 800)
    offered = flood.statuses.total() / flood.seconds / usual.rate
    row = [f"{offered:.0f}", dict(flood.statuses), usual_peak, server.mebibytes("VmHWM")]
    print_table("Overload", ["Times the load that it serves", "Statuses", "Peak MiB before", "After"], [row])

    served, rows = 0, []
    while served < 100_000:
        served += server.load([small], 32, 10).statuses[200]
        rows.append([served, server.mebibytes("VmRSS")])
    print_table("Memory over many requests", ["Requests", "MiB"], rows)


def run(device: str) -> None:
    import cv2

    photos = sorted(WIDER.rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as name:
        gallery, small = Path(name, "people.db"), Path(name, "small.jpg")
        enroll = [PROGRAMS / "mien", "enroll", "-q", "--preset", "fast", "--device", "cpu", gallery, *photos]
        subprocess.run(
            list(map(str, enroll)), env=WITH_MODULE, capture_output=True
        )  # A few have no clear face.
        compare_rates(gallery, WIDER, 1000 if device == "cuda" else 3 * CORES, device)
        if device == "cpu":
            compare_rates(gallery, SHARED / "data/lfw", CORES, device)
            portrait = cv2.imread(str(min((SHARED / "data/lfw/images").rglob("*.jpg"))))
            assert portrait is not None
            cv2.imwrite(str(small), portrait[::2, ::2])
            with mien_server(gallery, device) as server:
                time_lone_requests(server, gallery, photos)
                strain(server, photos, small)
