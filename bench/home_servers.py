"""A real MQTT broker and a real RTSP server on loopback, for testing and timing `mien watch`."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import ROOT

SEARCHED = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(ROOT / "build/mediamtx/bin")])
MEDIAMTX = shutil.which("mediamtx", path=SEARCHED)
MOSQUITTO = shutil.which("mosquitto_sub") and shutil.which("mosquitto", path=SEARCHED)


class Server:
    """It keeps its port when it is stopped and started again."""

    def __init__(self) -> None:
        self.command: list[str | Path] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._reservation = socket.socket()  # Bound without listening, so the port is given to nobody else.
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port: int = self._reservation.getsockname()[1]

    def start(self) -> None:
        self._process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        raise RuntimeError(f"{self.command[0]} does not start")

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._reservation.close()


class RtspServer(Server):
    """Anyone may publish. Reading takes the user `viewer` and the password."""

    def __init__(self, folder: Path, password: str) -> None:
        super().__init__()
        self._password = password
        others = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
        (folder / "mediamtx.yml").write_text(
            "".join(f"{protocol}: false\n" for protocol in others)
            + f"rtspTransports: [tcp]\nrtspAddress: 127.0.0.1:{self.port}\n"
            "authInternalUsers:\n"
            "- {user: any, permissions: [{action: publish}]}\n"
            f"- {{user: viewer, pass: {password}, permissions: [{{action: read}}]}}\n"
            "paths: {all_others: }\n"
        )
        self.command = [str(MEDIAMTX), folder / "mediamtx.yml"]

    def address(self, path: str) -> str:
        return f"rtsp://viewer:{self._password}@127.0.0.1:{self.port}/{path}"

    def output(self, path: str) -> list[str]:
        """ffmpeg's options for publishing there."""
        return ["-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/{path}"]


class Broker(Server):
    """It keeps its subscribers' sessions when it is restarted."""

    def __init__(self, folder: Path, settings: Sequence[str] = ("allow_anonymous true",)) -> None:
        super().__init__()
        own = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", "log_dest stdout"]
        own += ["persistence true", f"persistence_location {folder}/"]
        (folder / "mosquitto.conf").write_text("\n".join([*own, *settings, ""]))
        self.command = [str(MOSQUITTO), "-c", folder / "mosquitto.conf"]
        self.address = f"mqtt://127.0.0.1:{self.port}"
        self.client_options = ["-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "--nodelay"]

    def publish(self, topic: str, payload: str, *options: str) -> None:
        subprocess.run(
            ["mosquitto_pub", *self.client_options, "-t", topic, "-m", payload, *options], check=True
        )


@dataclass
class Message:
    time: float
    topic: str
    payload: bytes


class Subscriber:
    """Collects every message, with a session that outlasts its connection."""

    def __init__(self, broker: Broker) -> None:
        self.messages: list[Message] = []
        self._broker = broker
        command = ["mosquitto_sub", *broker.client_options, "-t", "#", "-c", "-i", f"listener{id(self)}"]
        subprocess.run(
            [*command, "-E"], check=True, stdout=subprocess.DEVNULL
        )  # The session exists from here on.
        self._process = subprocess.Popen([*command, "-F", "%U %t %x"], stdout=subprocess.PIPE, text=True)
        self._reader = threading.Thread(target=self._collect)
        self._reader.start()

    def _collect(self) -> None:
        for line in self._process.stdout or ():
            when, topic, payload = line.split(" ")
            self.messages.append(Message(float(when), topic, bytes.fromhex(payload)))

    def settle(self) -> None:
        """Waits until the broker knows what has arrived, so that it repeats none of it after a restart."""
        for _ in range(2):
            mark = str(time.time_ns())
            self._broker.publish("mark", mark)
            while mark.encode() not in self.payloads("mark") and self._process.poll() is None:
                time.sleep(0.01)

    def payloads(self, topic: str) -> list[bytes]:
        return [message.payload for message in self.messages if message.topic == topic]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._reader.join()
        self._process.communicate()
