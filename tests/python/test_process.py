"""Imports, threads, forks, signals and exits."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import mien


def test_importing_starts_no_thread_and_no_gpu(script):
    source = """
        import os, mien
        maps = open("/proc/self/maps").read()
        print(len(os.listdir("/proc/self/task")), "cuda" in maps, "EGL" in maps, maps.count("libsqlite3") > 0)
        print(len({line.split()[-1] for line in maps.splitlines() if "libsqlite3" in line}))
    """
    assert script(source).split() == ["1", "False", "False", "True", "1"]


def test_eight_threads_share_an_engine_and_a_gallery(engine, gallery, photos):
    files = [file for each in photos.values() for file in each[:3]]
    known = mien.Gallery.open(gallery, device="cpu")

    def work(_):
        return engine.embed(files), [engine.embed(file) for file in files[:3]], known.identify(files)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(8))) == [work(0)] * 8


def test_the_gil_is_released(script, portrait):
    """The picture comes through a pipe that another thread fills, so holding the GIL would never end."""
    source = """
        import os, sys, threading, time, mien
        os.mkfifo("pipe.jpg")
        def fill():
            time.sleep(0.1)
            with open("pipe.jpg", "wb") as pipe:
                pipe.write(open(sys.argv[1], "rb").read())
        for pictures in ("pipe.jpg", ["pipe.jpg", sys.argv[1]]):
            threading.Thread(target=fill).start()
            print(len(mien.Engine(device="cpu").detect(pictures)))
    """
    assert script(source, portrait).split() == ["1", "2"]


def test_callbacks_run_on_the_callers_thread(album):
    threads = set()
    mien.Collection("a.db").index(album, progress=lambda *_: threads.add(threading.current_thread()))
    assert threads == {threading.current_thread()}


def test_a_forked_child_works_on_the_cpu(script, portrait):
    source = """
        import multiprocessing, sys, mien
        engine, batch = mien.Engine(device="cpu"), sys.argv[1:] * 6
        expected = engine.embed(batch)
        def work(_):
            return engine.embed(batch), mien.Engine().embed(batch)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(4)) == [(expected, expected)] * 4, engine.embed(batch) == expected)
    """
    assert script(source, portrait).split() == ["True", "True"]


def test_a_signal_ends_a_long_batch(script, portrait):
    """The whole batch would outlast the script's time limit."""
    source = """
        import signal, sys, mien
        engine, batch = mien.Engine(device="reference"), sys.argv[1:] * 20_000
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            engine.embed(batch)
        except KeyboardInterrupt:
            print(len(engine.detect(sys.argv[1])))
    """
    assert script(source, portrait).split() == ["1"]


@pytest.mark.parametrize(
    "call",
    [
        "engine.detect(huge)",
        "engine.compare(huge, huge)",
        "mien.blur_pictures(huge, 'a.jpg', device='reference')",
    ],
)
def test_a_signal_ends_the_work_on_one_huge_picture(script, portrait, call):
    """The reference device would outlast the script's time limit."""
    source = """
        import os, signal, sys, numpy, mien
        engine, huge = mien.Engine(device="reference"), numpy.zeros((16_000, 16_000), numpy.uint8)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 2)
        try:
            CALL
        except KeyboardInterrupt:
            print(len(engine.detect(sys.argv[1])), os.listdir())
    """
    assert script(source.replace("CALL", call), portrait) == "1 []\n"


def test_an_array_past_the_limits_is_refused_before_it_is_copied(script, shared):
    source = """
        import resource, sys, numpy, mien
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
        engine, huge = mien.Engine(device="cpu"), numpy.broadcast_to(numpy.uint8(0), (60_000, 60_000, 3))
        print(engine.detect([huge])[0].error, engine.detect(iter([huge]))[0].error, sep="\\n")
        try:
            mien.Network(sys.argv[1], device="cpu").run(huge.T[None])
        except mien.Error as error:
            print(error)
    """
    assert [
        "limit" in line for line in script(source, shared / "models/yunet_n_dynamic.onnx").splitlines()
    ] == [True] * 3


@pytest.mark.parametrize("seconds", [0.03, 0.08, 0.15, 0.4])
def test_busy_daemon_threads_let_python_exit(script, portrait, seconds):
    source = """
        import sys, threading, time, mien
        engine = mien.Engine(device="cpu")
        def work(pictures):
            while True:
                engine.embed(pictures)
        for pictures in (sys.argv[1], sys.argv[1:] * 3, sys.argv[1:] * 3000):
            threading.Thread(target=work, args=[pictures], daemon=True).start()
        time.sleep(SECONDS)
        print("end")
    """
    assert script(source.replace("SECONDS", str(seconds)), portrait) == "end\n"


def test_results_are_freed(engine, portrait):
    faces = engine.embed([portrait] * 2)
    assert hash(faces[0][0].box) == hash(tuple(faces[0][0].box))
    embedding = weakref.ref(faces[0][0].embedding)
    del faces
    assert embedding() is None
