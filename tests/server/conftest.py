"""Servers for the tests of `mien serve` and `mien review`."""

import contextlib

import pytest

from servers import Server, wait_until


@pytest.fixture
def serve(mien, shared, tmp_path, monkeypatch):
    """Starts a server on a.db in an empty folder, with the fast preset. It must stop cleanly in the end."""
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as running:

        def serve(*arguments, **options):
            return running.enter_context(Server(mien, "a.db", "--preset", "fast", *arguments, **options))

        yield serve


@pytest.fixture
def review(mien, shared, tmp_path, monkeypatch):
    """Starts `mien review` in an empty folder, with the fast preset, and waits for its analysis."""
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as running:

        def review(*arguments, waits=True, **options):
            server = Server(mien, *arguments, "--preset", "fast", command="review", **options)
            running.enter_context(server)
            wait_until(lambda: not waits or server.get("status")["state"] == "ready")
            return server

        yield review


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


@pytest.fixture(scope="module")
def browser():
    """It ends with the module, since Playwright's event loop would disturb other tests."""
    chromium = pytest.importorskip("chromium")
    if not chromium.PROGRAM:
        pytest.skip("chromium is not installed")
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a server's page in a new browser profile, as from the address that it prints."""
    pages = pytest.importorskip("pages")
    with contextlib.ExitStack() as profiles:

        def visit(server, **device):
            page = profiles.enter_context(pages.browsing(browser, server, **device)).new_page()
            page.goto(f"/#key={server.key}")
            page.wait_for_selector('main[aria-busy="false"]')
            return page

        yield visit
