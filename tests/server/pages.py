"""The page of a running server in Chromium, and what every test requires of it."""

import contextlib
import sqlite3

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from servers import wait_until

PATIENCE_MS = 120_000  # The machine may be busy.
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def browsing(browser, server, **device):
    """A browser profile. No script in it may fail, break the security policy or ask another host."""
    faults = []

    def note_request(request):
        if not request.url.removeprefix("blob:").startswith(server.origin + "/"):
            faults.append(request.url)

    with contextlib.closing(browser.new_context(base_url=server.origin, **DESKTOP | device)) as profile:
        profile.set_default_timeout(PATIENCE_MS)
        profile.on("request", note_request)
        profile.on("weberror", lambda error: faults.append(error.error.stack))
        profile.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        yield profile
    assert faults == []


def go(page, path):
    """Waits until the view has loaded."""
    page.evaluate(
        """(hash) => new Promise((resolve) => {
            if (location.hash === hash) resolve();
            addEventListener("hashchange", () => resolve(), { once: true });
            location.hash = hash;
        })""",
        f"#/{path}",
    )
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def enter(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def wait_for_toast(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)


def card(page, number):
    return page.locator(f'.card[data-number="{number}"]')


def named(server):
    """Each person's number of faces."""
    return {person["name"]: person["faces"] for person in server.get("people", kind="named")["people"]}


def wait_for_named(server, expected):
    with contextlib.suppress(AssertionError):
        wait_until(lambda: named(server) == expected)
    assert named(server) == expected


def photo_at(server, ending):
    return next(
        photo for photo in server.get("photos", limit=1000)["photos"] if photo["file"].endswith(ending)
    )


def face_in(server, ending):
    return max(photo_at(server, ending)["faces"], key=lambda face: face["box"][2])


def split_off(server, *endings):
    """Gives each of these faces a group of its own, as grouping does when it is in doubt."""
    server.correct("detach", faces=[face_in(server, ending)["id"] for ending in endings])
    with sqlite3.connect("a.db") as database:
        database.execute("DELETE FROM refusals")
        database.execute("UPDATE face_groups SET settled = 1")


def serious_faults(page):
    """What axe-core finds, and whether the page is wider than the screen."""
    violations = Axe().run(page).response["violations"]
    faults = [
        (each["id"], node["html"], node["failureSummary"])
        for each in violations
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]
    is_too_wide = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
    return faults + ["too wide"] * is_too_wide
