"""Servers for the tests of `mien serve`."""

import contextlib

import pytest

from servers import Server


@pytest.fixture
def serve(mien, shared, tmp_path, monkeypatch):
    """Starts a server on a.db in an empty folder, with the fast preset. It must stop cleanly in the end."""
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as running:

        def serve(*arguments, **options):
            return running.enter_context(Server(mien, "a.db", "--preset", "fast", *arguments, **options))

        yield serve


@pytest.fixture(scope="session")
def known(mien, gallery):
    """A server of the fixture `gallery`, which tests must not change."""
    with Server(mien, gallery) as server:
        yield server


@pytest.fixture
def family(serve, album):
    """A server that has indexed the fixture `album`."""
    server = serve(album)
    server.index()
    return server
