"""A running `mien watch`, and cameras whose scene a test sets."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress

from PIL import Image

SECRET = "hunter2"
WIDTH, HEIGHT = 320, 160


def eventually(probe):
    """What `probe` returns, once that is true."""
    deadline = time.monotonic() + 90
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return answer


class Scene:
    """Up to two photos side by side, as Y4M at 10 frames a second."""

    def __init__(self):
        self.sent = 0
        self.show()

    def show(self, *photos):
        picture = Image.new("RGB", (WIDTH, HEIGHT), "grey")
        for seat, photo in enumerate(photos):
            if photo:
                picture.paste(Image.open(photo).crop((45, 45, 205, 205)), (seat * HEIGHT, 0))
        self.frame = b"FRAME\n" + b"".join(plane.tobytes() for plane in picture.convert("YCbCr").split())

    def play(self, write, goes_on):
        with suppress(OSError, ValueError):  # The reader has gone.
            write(b"YUV4MPEG2 W%d H%d F10:1 C444 XCOLORRANGE=FULL\n" % (WIDTH, HEIGHT))
            while goes_on():
                write(self.frame)
                self.sent += 1
                time.sleep(0.1)

    def wait_for_frames(self, count):
        last = self.sent + count
        eventually(lambda: self.sent >= last)


class TcpCamera(Scene):
    """It closes each connection at once while `is_up` is false."""

    def __init__(self):
        super().__init__()
        self.is_up = True
        self.server = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.server.getsockname()[1]}?password={SECRET}"
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while True:
                with self.server.accept()[0] as connection:
                    if self.is_up:
                        self.play(connection.sendall, lambda: self.is_up)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_up = False
        self.server.shutdown(socket.SHUT_RDWR)
        self.server.close()


class Watcher:
    def __init__(self, process):
        self.process, self.lines, self.errors = process, [], []
        self.readers = [
            threading.Thread(
                target=lambda stream=stream, kept=kept: [kept.append(line.decode()) for line in stream]
            )
            for stream, kept in ((process.stdout, self.lines), (process.stderr, self.errors))
        ]
        for reader in self.readers:
            reader.start()

    def events(self, **wanted):
        return [event for event in map(json.loads, self.lines) if wanted.items() <= event.items()]

    def wait_for(self, event, count=1, **wanted):
        """Returns the last of so many such events."""
        eventually(
            lambda: len(self.events(event=event, **wanted)) >= count or self.process.poll() is not None
        )
        assert self.process.poll() is None, self.errors
        return self.events(event=event, **wanted)[count - 1]

    def wait_for_error(self, words):
        eventually(lambda: any(words in line for line in self.errors))

    def story(self, **wanted):
        return [(event["event"], event["name"]) for event in self.events(**wanted) if "visit" in event]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.errors
        for reader in self.readers:
            reader.join()
        assert SECRET not in "".join(self.lines + self.errors)


@contextmanager
def watching(mien, *arguments, **options):
    with mien.start("watch", *arguments, "--device", "cpu", **options) as process:
        watcher = Watcher(process)
        try:
            yield watcher
        finally:
            process.kill()
            print(*watcher.lines, *watcher.errors, sep="")  # For a test that fails.
