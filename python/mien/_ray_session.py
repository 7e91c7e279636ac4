"""Joining a Ray cluster, or starting one that keeps to this machine."""

import contextlib
import logging
import os
import socket
from collections.abc import Iterator

from ._results import Error


@contextlib.contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextlib.contextmanager
def confinement(dead_end: socket.socket) -> Iterator[None]:
    """For starting a cluster. Even with reporting off, Ray's head reports that it is off, and asks the
    metadata servers of clouds where it runs. So its processes get this socket as a proxy, which refuses all.
    """
    from ray._private import ray_constants

    dead_end.bind(("127.0.0.1", 0))
    proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, Ray then keeps to loopback.
        "http_proxy": proxy,
        "https_proxy": proxy,
        "no_proxy": "127.0.0.1,localhost",
    }
    # This process has read that second setting already.
    before, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with _environment(settings):
            yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


def _check_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if address.startswith("ray://"):
        raise Error(f"{address}: Ray Data cannot run through Ray Client; run this on a node of the cluster")
    if address == "auto":
        return
    if not host or not port.isdecimal():
        raise Error(f"{address}: a cluster's address is HOST:PORT, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise Error(f"{address}: no Ray cluster answers there ({error})") from None


@contextlib.contextmanager
def ray_session(address: str | None) -> Iterator[None]:
    """Leaves alone a cluster that the process has joined already."""
    import ray

    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            if address != "local":
                _check_reachable(address)
            dead_end = stack.enter_context(socket.socket())
            stack.callback(ray.shutdown)
            try:
                with confinement(dead_end) if address == "local" else contextlib.nullcontext():
                    ray.init(
                        address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR
                    )
            except (OSError, RuntimeError, ray.exceptions.RayError) as error:
                raise Error(f"Ray cannot start or join the cluster: {error}") from error
        yield
