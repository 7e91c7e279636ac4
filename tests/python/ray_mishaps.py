"""Indexes FOLDER into GALLERY on a head and two workers, killing the command, a node and a worker."""

import contextlib
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time

from ray.cluster_utils import Cluster

from mien._ray_session import confinement

GALLERY, FOLDER = sys.argv[1:]


def stored():
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"file:{GALLERY}?mode=ro", uri=True)) as database,
    ):
        return database.execute("SELECT count(*) FROM photos").fetchone()[0]
    return 0


def await_progress(process):
    before = stored()
    while stored() == before and process.poll() is None:
        time.sleep(0.02)


def busy_workers():
    return subprocess.run(["pgrep", "-f", "^ray::MapBatches"], stdout=subprocess.PIPE).stdout.split()


def await_worker(process):
    while not (workers := busy_workers()):
        assert process.poll() is None, "the work was done before the mishap"
        time.sleep(0.02)
    return int(workers[-1])


with socket.socket() as dead_end, confinement(dead_end):
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
    nodes = [cluster.add_node(num_cpus=1, wait=False) for _ in range(2)]
    line = [sys.executable, "-m", "mien._ray_command", GALLERY, FOLDER, "--address", cluster.address]

    with subprocess.Popen(line) as process:
        await_progress(process)
        process.kill()
    with subprocess.Popen(line) as process:
        await_progress(process)
        await_worker(process)
        cluster.remove_node(nodes[0], allow_graceful=False)
        while True:
            with contextlib.suppress(ProcessLookupError):  # It may have gone with its node.
                os.kill(await_worker(process), signal.SIGKILL)
                break
    sys.exit(process.returncode)
