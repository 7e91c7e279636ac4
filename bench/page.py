"""The browser page with 100,000 faces: each view's first screen, each correction, and memory in scrolling."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Page

import chromium
from harness import SHARED, print_table
from large_gallery import ADA, FIRST, enlarge
from library import LFW, mien, timed

FACES, PEOPLE = 100_000, 5_000
REPEATS = 3
VIEWS = {
    "People": "people",
    "Unnamed groups": "people/unnamed",
    "Review": "review",
    "Review, as a grid": "review/grid",
    "A person's 10,000 faces": f"person/{ADA}",
    "Their photos": f"person/{ADA}?show=photos",
    "Their videos": f"person/{ADA}?show=videos",
    "All photos": "photos",
    "Two people together": f"photos?with=person:{ADA}&with=person:{ADA + 1}",
    "A photo": f"photo/{FIRST}",
}
# From the start of a page's load: when the view is there, and when every picture on the screen is.
# And from the last key that was pressed: when the server's answer is shown.
CLOCKS = """
const frame = () => new Promise(requestAnimationFrame);
const isMissing = (place) => !place.querySelector("img") && place.getBoundingClientRect().top < innerHeight;
window.firstScreen = (async () => {
    while (!document.querySelector('main[aria-busy="false"]')) await frame();
    await frame();
    const view = performance.now();
    while ([...document.querySelectorAll(".portrait, .thumbnail, .picture")].some(isMissing)) await frame();
    return [view, performance.now()];
})();
addEventListener("keydown", ({ timeStamp }) => window.answered = (async () => {
    const old = document.querySelector(".toast.news");
    while ([null, old].includes(document.querySelector(".toast.news"))) {
        const error = document.querySelector(".toast.error");
        if (error) throw new Error(error.textContent);
        await frame();
    }
    return performance.now() - timeStamp;
})(), true);
"""
Times = dict[str, list[float]]


def load(page: Page, origin: str, path: str) -> list[float]:
    page.goto("about:blank")
    page.goto(f"{origin}/#/{path}")
    return list(page.evaluate("firstScreen"))


def time_views(page: Page, origin: str) -> tuple[Times, Times]:
    """Each is a whole load of the page, with no picture in the browser's cache."""
    views: Times = defaultdict(list)
    pictures: Times = defaultdict(list)
    session = page.context.new_cdp_session(page)
    for name, path in [*VIEWS.items()] * REPEATS:
        session.send("Network.clearBrowserCache")
        view, complete = load(page, origin, path)
        views[name].append(view)
        pictures[name].append(complete)
    return views, pictures


def time_corrections(page: Page, origin: str) -> Times:
    """Each is undone, so that the next finds the same gallery."""
    times: Times = defaultdict(list)

    def measure(name: str, prepare: Callable[[], object], key: str) -> None:
        for _ in range(REPEATS):
            prepare()
            for row, pressed in ((name, key), ("Undo", "Control+z")):
                page.wait_for_timeout(300)  # As quick as a hand.
                page.keyboard.press(pressed)
                times[row].append(page.evaluate("answered"))

    def type_name(name: str) -> None:
        page.locator(".card input").first.fill(name)

    def select_faces() -> None:
        page.get_by_role("checkbox").first.click()
        page.get_by_role("checkbox").nth(9).click(modifiers=["Shift"])

    def prepare_move() -> None:
        select_faces()
        page.keyboard.press("m")
        page.keyboard.type("Person 7")
        page.get_by_role("option").first.wait_for()

    load(page, origin, "people/unnamed")
    measure("Naming a group", lambda: type_name("Grace"), "Enter")
    measure("Merging it with 10,000 faces", lambda: type_name("Ada"), "Enter")
    measure("Hiding it", lambda: type_name(""), "Alt+h")
    load(page, origin, "review")
    measure("Yes", lambda: None, "y")
    measure("No", lambda: None, "n")
    load(page, origin, f"person/{ADA}")
    measure("Moving ten faces", prepare_move, "Enter")
    measure("Detaching ten", select_faces, "n")
    measure("Marking ten as no faces", select_faces, "x")
    return times


def measure_memory(page: Page, origin: str) -> None:
    browser = page.context.browser
    assert browser
    processes = browser.new_browser_cdp_session()

    def sample() -> tuple[float, ...]:
        heap, nodes = chromium.memory_of(page)
        listed: list[dict[str, Any]] = processes.send("SystemInfo.getProcessInfo")["processInfo"]
        texts = [
            Path(f"/proc/{each['id']}/status").read_text() for each in listed if each["type"] == "renderer"
        ]
        return heap / 2**20, nodes, max(int(text.split("RssAnon:")[1].split()[0]) for text in texts) / 1024

    rows = []
    for name in ("People", "A person's 10,000 faces", "All photos"):
        load(page, origin, VIEWS[name])
        samples = [sample()]
        while True:
            if chromium.scroll_down(page, 200):
                page.wait_for_timeout(1000)  # For the next page of photos.
                if chromium.scroll_down(page, 1):
                    break
            samples.append(sample())
        samples.append(sample())
        rows.append(
            [
                name,
                *(f"{each[0]:.0f}, {max(each):.0f}, {each[-1]:.0f}" for each in zip(*samples, strict=True)),
            ]
        )
    header = ["View", "JavaScript heap, MiB", "DOM nodes", "The tab's private memory, MiB"]
    print_table("Scrolling through every screen: at the top, the most, and at the end", header, rows)
    print("\nPlaywright records responses in the tab, which adds up to about 200 MB to its memory.")


def print_times(title: str, columns: dict[str, Times]) -> None:
    rows = [
        [name, *(f"{statistics.median(each[name]):.0f} ({max(each[name]):.0f})" for each in columns.values())]
        for name in next(iter(columns.values()))
    ]
    print_table(f"{title}, in ms: the median (and the longest)", ["", *columns], rows)


def make_library(folder: Path) -> None:
    """The gallery a.db, whose photos have 12 megapixels, and thousands more to index in waiting/."""
    gallery, portraits = folder / "a.db", sorted(LFW.rglob("*.jpg"))
    photo = Image.open(min((SHARED / "data/wider-val").rglob("*.jpg"))).resize((4032, 3024))
    photo.paste(Image.open(portraits[0]).resize((1000, 1000)), (1500, 1000))
    photo.save(folder / "photo.jpg", quality=92)
    timed(*mien("index", gallery, folder / "photo.jpg", "--preset", "fast"))
    enlarge(gallery, FACES, PEOPLE)
    timed(*mien("index", gallery, portraits[0]))  # A gallery that mien has grouped has its groups' means.
    (folder / "waiting").mkdir()
    for index, file in enumerate(portraits * 24):  # Copies differ in width, so each must be searched.
        Image.open(file).resize((500 + index % 97, 500)).save(folder / f"waiting/{index}.jpg")


def measure_times(page: Page, origin: str, folder: Path) -> None:
    def state() -> str:
        """It also has the server look at the folder now."""
        return str(page.request.post(f"{origin}/mien/v1/indexing").json()["state"])

    views, pictures = time_views(page, origin)
    corrections = time_corrections(page, origin)
    (folder / "waiting").rename(folder / "watched/new")
    while state() != "reading":
        page.wait_for_timeout(100)
    busy_corrections = time_corrections(page, origin)
    busy_views, busy_pictures = time_views(page, origin)
    if state() == "idle":
        print("\nIndexing ended too early, so some times during it are too good.")
    print_times(
        "A view's first screen",
        {
            "Shown": views,
            "With every picture": pictures,
            "Shown, during indexing": busy_views,
            "With every picture, during indexing": busy_pictures,
        },
    )
    print_times(
        "From a key to the saved correction", {"Alone": corrections, "During indexing": busy_corrections}
    )


@contextlib.contextmanager
def open_page(folder: Path) -> Iterator[tuple[Page, str]]:
    """Serves the library, and gives a tab that has logged in, and the server's address."""
    (folder / "watched").mkdir()
    command = mien(
        "serve", folder / "a.db", folder / "watched", "--listen", "127.0.0.1:0", "--json", "--device", "cpu"
    )
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, env=os.environ | {"MIEN_API_KEY": ""}
    ) as server:
        try:
            assert server.stdout
            address = json.loads(server.stdout.readline())["url"]
            with chromium.launch() as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.add_init_script(CLOCKS)
                page.goto(address)
                page.evaluate("firstScreen")
                yield page, address.split("/#")[0]
        finally:
            server.terminate()


def run() -> None:
    if not chromium.PROGRAM:
        print("\nThe job page is left out: chromium is not installed.")
        return
    with tempfile.TemporaryDirectory() as name:
        make_library(Path(name))
        with open_page(Path(name)) as (page, origin):
            measure_memory(page, origin)
            measure_times(page, origin, Path(name))
