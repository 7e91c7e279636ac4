"""`mien.watch`."""

import time

import pytest

import mien
from watching import TcpCamera


def test_events_come_until_the_function_has_had_enough(gallery, portrait, tmp_path):
    events, start = [], time.time()

    def keep(event):
        events.append(event)
        return event.kind != "arrived"

    with TcpCamera() as door:
        door.show(portrait)
        mien.watch(gallery, {"door": door.address}, keep, snapshots=tmp_path, device="cpu")
    connection, arrival = events
    assert connection == mien.WatchEvent("connected", connection.time, "door", None, None, None, None, None)
    assert (arrival.identity.name, arrival.visit) == ("Roy_Moore", 1)
    assert start < arrival.time < time.time()
    assert [str(file) for file in tmp_path.iterdir()] == [arrival.snapshot]


def test_cameras_need_names(gallery):
    with pytest.raises(TypeError, match="by name"):
        mien.watch(gallery, ["talk.mp4"], print)
