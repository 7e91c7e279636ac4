"""`mien watch` on eight cameras, from an RTSP server to an MQTT broker, each of which is also restarted.

A delay runs from the sending of a face's first frame to the server, until a subscriber has the event.
"""

import json
import os
import random
import statistics
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import CORES, PROGRAMS, ROOT, SHARED, WITH_MODULE, print_table
from home_movies import SEATS, Appearance, choose_cast, render
from home_servers import MEDIAMTX, MOSQUITTO, Broker, RtspServer, Subscriber

CAMERAS, RATE, HEIGHT = 8, 10, 720
ROUND, FIRST_ARRIVAL = 20, 7  # In seconds. Each camera repeats one round.
CODING = ["-bf", "0", "-g", str(RATE), "-b:v", "2M"]
CLIPS = ROOT / "build/watch-clips"


def plan(lfw: Path, family: dict[str, list[Path]]) -> list[list[Appearance]]:
    """Two of the family and a stranger come to each camera. The first come to all cameras at once."""
    chance = random.Random(0)
    others = [min(folder.iterdir()) for folder in sorted(lfw.iterdir()) if folder.name not in family]
    plans = []
    for _ in range(CAMERAS):
        visitors = [(name, chance.choice(family[name][2:])) for name in chance.sample(sorted(family), 2)]
        visitors.append(("", chance.choice(others)))
        chance.shuffle(visitors)
        starts = [
            FIRST_ARRIVAL,
            *(FIRST_ARRIVAL + chance.randrange(step, step + 35) / RATE for step in (10, 45)),
        ]
        plans.append(
            [
                Appearance(*visitors[seat], seat, starts[seat] - 0.01, starts[seat] + 4)
                for seat in range(SEATS)
            ]
        )
    return plans


def make_clips(plans: Sequence[Sequence[Appearance]]) -> None:
    CLIPS.mkdir(parents=True, exist_ok=True)
    if (CLIPS / "still.mp4").exists():
        return
    for number, appearances in enumerate(plans):
        render(appearances, CLIPS / f"{number}.mp4", ROUND, HEIGHT, RATE, CODING)
    noisy = f"trim=end_frame=1,loop={2 * RATE}:1,noise=alls=8:allf=t"
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        str(CLIPS / "0.mp4"),
        "-vf",
        noisy,
        "-preset",
        "superfast",
        *CODING,
    ]
    subprocess.run([*command, CLIPS / "still.mp4"], check=True)


class Publisher:
    """Sends a clip again and again, and notes when each frame has gone."""

    def __init__(self, clip: Path, output: Sequence[str]) -> None:
        self.sent: list[float] = []
        source = ["ffmpeg", "-v", "fatal", "-nostdin", "-re", "-stream_loop", "-1", "-i", str(clip)]
        log = ["-c", "copy", "-flush_packets", "1", "-f", "framecrc", "-"]
        self._process = subprocess.Popen([*source, "-c", "copy", *output, *log], stdout=subprocess.PIPE)
        threading.Thread(target=self._note, daemon=True).start()

    def _note(self) -> None:
        for line in self._process.stdout or ():
            if not line.startswith(b"#"):
                self.sent.append(time.time())

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def core_seconds(process: int) -> tuple[float, float]:
    """Its own, and those of its children, alive or not."""
    ticks = [
        int(field) for field in Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
    ]
    listed = subprocess.run(["pgrep", "-P", str(process)], stdout=subprocess.PIPE).stdout
    alive = sum(sum(core_seconds(int(child))) for child in listed.split())
    return sum(ticks[:2]) / os.sysconf("SC_CLK_TCK"), sum(ticks[2:]) / os.sysconf("SC_CLK_TCK") + alive


@dataclass
class Usage:
    time: float
    own: float
    ffmpeg: float
    mebibytes: float

    @staticmethod
    def of(process: int) -> "Usage":
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        return Usage(time.time(), *core_seconds(process), pages * os.sysconf("SC_PAGESIZE") / 2**20)

    def since(self, start: "Usage") -> list[str]:
        seconds = self.time - start.time
        cores = [(self.own - start.own) / seconds, (self.ffmpeg - start.ffmpeg) / seconds]
        return [*(f"{each:.2f}" for each in cores), f"{self.mebibytes:.0f}"]


class Trial:
    def __init__(self, stack: ExitStack, folder: Path, plans: Sequence[Sequence[Appearance]]) -> None:
        self.plans = plans
        self.server = stack.enter_context(RtspServer(folder, "secret"))
        self.broker = stack.enter_context(Broker(folder))
        self.server.start()
        self.broker.start()
        self.subscriber = stack.enter_context(Subscriber(self.broker))
        self.publishers: list[Publisher] = []
        self.rounds = 0
        stack.callback(self.publish, [])
        cameras = [f"{number}={self.server.address(str(number))}" for number in range(CAMERAS)]
        command = [str(PROGRAMS / "mien"), "watch", str(folder / "family.db"), *cameras, "--device", "cpu"]
        command += ["--mqtt", self.broker.address, "--snapshots", str(folder / "snapshots")]
        self.publish([f"{number}.mp4" for number in range(CAMERAS)])
        self.watcher = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, env=WITH_MODULE)
        )
        stack.callback(self.watcher.terminate)

    def publish(self, clips: Sequence[str]) -> None:
        for publisher in self.publishers:
            publisher.stop()
        self.publishers = [
            Publisher(CLIPS / clip, self.server.output(str(i))) for i, clip in enumerate(clips)
        ]
        self.rounds = 0

    def wait_until(self, second: float) -> None:
        """Of this round."""
        deadline = time.time() + 2 * ROUND
        while min(len(each.sent) for each in self.publishers) < (self.rounds * ROUND + second) * RATE:
            if time.time() > deadline:
                raise RuntimeError("a camera has stopped sending")
            time.sleep(0.1)

    def play_round(self, title: str, broker_is_down: bool = False) -> list[object]:
        heard = len(self.subscriber.messages)
        self.wait_until(FIRST_ARRIVAL - 1)
        before = Usage.of(self.watcher.pid)
        if broker_is_down:
            self.broker.stop()
            self.wait_until(ROUND - 4)
            self.broker.start()
        self.wait_until(ROUND)
        usage = Usage.of(self.watcher.pid).since(before)
        events = [
            (each.time, json.loads(each.payload))
            for each in self.subscriber.messages[heard:]
            if each.topic.endswith("/event")
        ]
        arrivals = [(when, event) for when, event in events if event["event"] == "arrived"]
        delays = []
        for camera, (appearances, publisher) in enumerate(zip(self.plans, self.publishers, strict=True)):
            for each in appearances:
                wanted = (str(camera), each.name or None)
                times = [when for when, event in arrivals if (event["camera"], event["name"]) == wanted]
                if len(times) == 1:
                    delays.append(times[0] - publisher.sent[round((self.rounds * ROUND + each.start) * RATE)])
        self.rounds += 1
        spread = [f"{pick(delays):.2f}" if delays else "" for pick in (statistics.median, max)]
        return [title, f"{len(delays)} of {CAMERAS * SEATS}", len(arrivals) - len(delays), *spread, *usage]

    def play(self) -> list[list[object]]:
        rows = [self.play_round("From the start"), self.play_round("Again")]
        self.server.stop()
        self.server.start()
        self.publish([f"{number}.mp4" for number in range(CAMERAS)])
        rows.append(self.play_round("After the server's restart"))
        self.broker.stop()
        self.broker.start()
        rows.append(self.play_round("After the broker's restart"))
        rows.append(self.play_round("While the broker is down for 10 s", broker_is_down=True))
        self.publish(["still.mp4"] * CAMERAS)
        self.wait_until(ROUND - 5)  # By then everyone has left.
        before = Usage.of(self.watcher.pid)
        self.wait_until(ROUND + 5)
        return [
            *rows,
            ["Still scenes, with noise", "", "", "", "", *Usage.of(self.watcher.pid).since(before)],
        ]


def run() -> None:
    if not (MEDIAMTX and MOSQUITTO):
        print("\nThe job watch is left out: it needs MediaMTX and Mosquitto.")
        return
    lfw = SHARED / "data/lfw/images"
    family = choose_cast(lfw, 10)
    plans = plan(lfw, family)
    make_clips(plans)
    with TemporaryDirectory() as name, ExitStack() as stack:
        for person, photos in family.items():
            enroll = [
                str(PROGRAMS / "mien"),
                "enroll",
                f"{name}/family.db",
                "--preset",
                "accurate",
                "--name",
                person,
            ]
            subprocess.run(
                [*enroll, "-q", *photos[:2]], check=True, stdout=subprocess.DEVNULL, env=WITH_MODULE
            )
        rows = Trial(stack, Path(name), plans).play()
    print_table(
        f"Watching {CAMERAS} cameras of {HEIGHT}p at {RATE} frames a second, on {CORES} cores",
        [
            "Round",
            "Reported once, rightly",
            "Other arrivals",
            "Median delay, s",
            "Longest",
            "Cores, mien",
            "Cores, ffmpeg",
            "MiB, mien",
        ],
        rows,
    )


if __name__ == "__main__":
    run()
