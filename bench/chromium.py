"""Debian's Chromium, as the tests and the benchmark of the browser page drive it."""

import contextlib
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, sync_playwright

PROGRAM = shutil.which("chromium")


@contextlib.contextmanager
def launch() -> Iterator[Browser]:
    """It can reach only loopback."""
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=PROGRAM, args=flags, timeout=300_000)


def memory_of(page: Page) -> tuple[int, int]:
    """The live bytes of its JavaScript heap, and the number of its DOM nodes, detached ones too."""
    session = page.context.new_cdp_session(page)
    session.send("HeapProfiler.collectGarbage")
    usage = session.send("Runtime.getHeapUsage")["usedSize"], session.send("Memory.getDOMCounters")["nodes"]
    session.detach()
    return usage


def scroll_down(page: Page, screens: int) -> bool:
    """Shows so many screens, a frame each. True if it has reached the end."""
    script = """async (screens) => {
        for (; screens > 0; --screens) {
            scrollBy(0, innerHeight);
            await new Promise(requestAnimationFrame);
            if (scrollY + innerHeight >= document.documentElement.scrollHeight - 1) return true;
        }
        return false;
    }"""
    return bool(page.evaluate(script, screens))
