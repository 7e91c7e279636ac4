"""What people do on the browser page, in a real Chromium."""

import re
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import link_copies
from pages import card, enter, face_in, go, named, photo_at, split_off, wait_for_named, wait_for_toast
from servers import wait_until
from videos import ffmpeg


def draw_box(page, photo, box):
    area = page.locator(".drawing").bounding_box()
    scale = area["width"] / photo["width"]
    x, y, width, height = (scale * value for value in box)
    page.mouse.move(area["x"] + x, area["y"] + y)
    page.mouse.down()
    page.mouse.move(area["x"] + x + width, area["y"] + y + height, steps=2)
    page.mouse.up()


def test_from_an_empty_gallery_to_two_people_together(mien, serve, visit, lfw):
    Path("album").mkdir()
    server = serve("album", "--device", "cpu", "--threads", 1)
    page = visit(server)
    expect(page.get_by_role("heading", name="No groups yet")).to_be_visible()
    link_copies(lfw, Path("lfw"), 1)
    Path("lfw").rename("album/lfw")
    server.post("indexing")
    expect(page.get_by_role("region", name="Indexing")).to_contain_text(re.compile(r"of 807 files"))
    expect(page.locator(".card").first).to_be_visible()
    server.index()

    groups = server.get("people", kind="groups", limit=32)["people"]
    files = [server.get("faces", who=group["number"])["photos"][0]["file"] for group in groups]
    names = [f"{' '.join(Path(file).stem.split('_')[:-1])} {rank}" for rank, file in enumerate(files)]
    expect(card(page, groups[0]["number"]).get_by_role("combobox")).to_be_focused()
    page.keyboard.type("".join(f"{name}\n" for name in names[:30]))
    expected = {name: group["faces"] for name, group in zip(names[:30], groups, strict=False)}
    wait_for_named(server, expected)
    assert [server.get(f"people/{group['number']}")["name"] for group in groups[:30]] == names[:30]

    # A name that is known completes and merges, here wrongly.
    expect(page.get_by_text("30 named")).to_be_visible()
    page.keyboard.type(names[0][:-3].lower())
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    wait_for_named(server, expected | {names[0]: groups[0]["faces"] + groups[30]["faces"]})
    page.keyboard.press("Control+z")
    wait_for_named(server, expected)
    expect(card(page, groups[30]["number"]).get_by_role("combobox")).to_be_visible()

    intruder = server.get("faces", who=names[1])["photos"][0]["faces"][0]["id"]
    server.correct("move", faces=[intruder], who=names[0])
    page.evaluate("scrollTo(0, 0)")
    card(page, groups[0]["number"]).get_by_role("link").click()
    first = page.get_by_role("group", name="Faces", exact=True).get_by_role("checkbox").first
    expect(first).to_have_accessible_name(f"Face {intruder}")
    first.click()
    page.get_by_role("button", name="Move to").click()
    enter(page, names[1])
    wait_for_named(server, expected)

    page.get_by_role("link", name=re.compile("^Photo of face")).first.click()
    expect(page.locator(".picture img")).to_be_visible()
    photo = server.get(f"faces/{page.url.rsplit('/')[-1]}")
    page.get_by_role("button", name="Add a missed face").click()
    draw_box(page, photo, (4, 6, 50, 60))
    expect(page.get_by_role("dialog")).to_be_visible()
    enter(page, names[2])
    expect(page.locator(".box .label", has_text=names[2])).to_be_visible()

    page.get_by_role("link", name="Photos", exact=True).click()
    for name in (names[0], names[2]):
        page.get_by_role("combobox", name="With", exact=True).focus()
        enter(page, name)
        expect(page.get_by_role("list", name="Conditions")).to_contain_text(name)
    expect(page.locator(".thumbnail")).to_have_count(1)
    expect(page.locator(".thumbnail")).to_have_attribute("href", f"#/photo/{photo['photo']}")

    server.index()
    listed = {line["name"]: line["faces"] for line in mien("people", "a.db", "--json").lines if line["name"]}
    assert listed == expected | {names[2]: groups[2]["faces"] + 1}
    (together,) = mien("faces", "a.db", "--with", names[0], "--with", names[2], "--json").lines
    assert together["file"] == photo["file"]
    (drawn,) = (face for face in together["faces"] if face["name"] == names[2])
    assert drawn["box"] == pytest.approx([4, 6, 50, 60], abs=1)


def test_a_refresh_takes_neither_the_focus_nor_the_text(family, visit, photos, place, album):
    page = visit(family)
    last = family.get("people", kind="groups")["people"][-1]["number"]
    field = card(page, last).get_by_role("combobox")
    field.focus()
    page.keyboard.type("Half a n")
    # Another group becomes the largest, a stranger arrives, and a file fails.
    for number, file in enumerate(
        [*photos["John_Snow"][3:], *sorted(photos["John_Snow"][0].parents[1].glob("Jimmy_Carter/*"))]
    ):
        place(f"more/{number}.jpg", file)
    place("more/broken.jpg", b"\xff\xd8 not a picture").parent.rename(album / "more")
    family.index()
    expect(page.locator(".card")).to_have_count(family.get("people", kind="groups")["total"])
    expect(page.get_by_role("button", name="1 failed")).to_be_visible()
    expect(field).to_be_focused()
    enter(page, "ame")
    wait_until(lambda: family.get(f"people/{last}")["name"] == "Half a name")
    page.get_by_role("button", name="1 failed").click()
    expect(page.get_by_role("dialog")).to_contain_text("more/broken.jpg")


def test_suggestions_are_answered_by_keyboard_singly_and_as_a_grid(serve, visit, photos, place):
    for number, file in enumerate(photos["Roy_Moore"][:5]):
        place(f"album/{number}.jpg", file)
    server = serve("album")
    server.index()
    split_off(server, "2.jpg", "3.jpg", "4.jpg")
    page = visit(server)
    expect(page.get_by_role("combobox")).to_be_focused()
    enter(page, "Roy")
    tray = page.get_by_role("region", name="Likely faces")
    expect(tray.get_by_role("checkbox", checked=True)).to_have_count(3)
    page.keyboard.press("Alt+Enter")
    wait_for_named(server, {"Roy": 5})
    page.keyboard.press("Control+z")
    wait_for_named(server, {"Roy": 2})

    def open_questions():
        return len(server.get("suggestions", who="Roy")["suggestions"])

    go(page, "review/grid")
    page.get_by_role("checkbox").first.focus()
    page.keyboard.type(" y")
    wait_until(lambda: named(server) == {"Roy": 4} and open_questions() == 0)
    page.keyboard.press("Control+z")  # Both the merge and the refusal.
    wait_for_named(server, {"Roy": 2})
    assert open_questions() == 3

    go(page, "review?who=Roy")
    expect(page.get_by_role("heading", name="Is this Roy?")).to_be_visible()
    page.keyboard.type("uyn")
    expect(page.locator(".notice")).to_contain_text("unsure about 1 suggestion")
    wait_until(lambda: named(server) == {"Roy": 3} and open_questions() == 1)


def test_corrections_by_keyboard_alone_and_forgetting_asks_first(family, visit):
    def tab_to(target):
        expect(target).to_be_attached()
        for _ in range(40):
            if target.evaluate("(element) => element === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        raise AssertionError(f"the Tab key does not reach {target}")

    page = visit(family)
    expect(page.get_by_role("combobox").first).to_be_focused()
    page.keyboard.press("Alt+h")
    enter(page, "Ada")
    wait_for_named(family, {"Ada": 3})
    assert family.get("people", kind="hidden")["total"] == 1

    tab_to(page.get_by_role("link", name="Ada, 3 faces"))
    tab_to(page.get_by_role("checkbox").first)
    page.keyboard.press("ArrowRight")
    page.keyboard.type(" n")
    wait_for_named(family, {"Ada": 1})
    page.keyboard.press("Control+z")
    expect(page.get_by_role("checkbox")).to_have_count(3)
    page.keyboard.press("Control+a")
    page.keyboard.press("x")
    wait_until(lambda: family.get("people", kind="hidden")["total"] == 4)
    page.keyboard.press("Control+z")

    tab_to(page.get_by_role("link", name=re.compile("^Photo of face")).first)
    expect(page.locator(".picture img")).to_be_visible()
    for key in ["a", *["ArrowLeft", "ArrowUp"] * 25, "Shift+ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_be_visible()
    enter(page, "Grace")
    wait_for_named(family, {"Ada": 3, "Grace": 1})
    assert family.get("faces", who="Grace")["photos"][0]["faces"][0]["box"] == pytest.approx(
        [0, 0, 55, 50], abs=1
    )

    page.keyboard.press("Escape")
    tab_to(page.get_by_label("More"))
    tab_to(page.get_by_role("button", name="Forget…"))
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    assert "Ada" in named(family)
    tab_to(page.get_by_role("button", name="Forget for good"))
    wait_for_named(family, {"Grace": 1})


def test_searches_have_addresses_and_their_results_can_be_taken_out(serve, visit, album, pair, photos):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2011:05:17 14:30:00"
    exif[0x0112] = 6
    Image.open(pair).rotate(90, expand=True).save(album / "pair.jpg", exif=exif)
    server = serve(album)
    server.index()
    page = visit(server)
    thumbnails = page.locator(".thumbnail")

    go(page, f"photo/{photo_at(server, 'pair.jpg')['photo']}")
    assert page.locator(".picture img").evaluate("(image) => image.naturalWidth / image.naturalHeight") == 2
    page.route("**/people?kind=named*", lambda route: None)  # Typing must not wait for the known names.
    page.locator(".box").first.click()
    page.keyboard.type("Roy\nJohn\n")
    wait_for_named(server, {"Roy": 4, "John": 4})
    page.unroute_all(behavior="ignoreErrors")
    page.reload()

    page.wait_for_selector('main[aria-busy="false"]')
    go(page, "photos")
    for label, text, count in (("With", "ro", 4), ("Without", "john", 3)):
        page.get_by_label(label, exact=True).focus()
        enter(page, text)
        expect(thumbnails).to_have_count(count)
    page.go_back()
    expect(thumbnails).to_have_count(4)
    page.get_by_label("Until").focus()
    enter(page, "soon")
    expect(page.locator("main .problem")).to_contain_text(re.compile("soon", re.IGNORECASE))
    page.get_by_label("Until").fill("2011")
    page.keyboard.press("Enter")
    expect(thumbnails).to_have_count(1)
    page.reload()
    expect(thumbnails).to_have_accessible_name(re.compile("Photo of (Roy, John|John, Roy), 17 May 2011"))

    def downloaded():
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        return zipfile.ZipFile(download.value.path()).namelist()

    assert downloaded() == ["pair.jpg"]

    go(page, "people")
    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "who.jpg"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(photos["John_Snow"][3].read_bytes()))
    expect(thumbnails).to_have_count(4)
    assert len(downloaded()) == 4
    page.get_by_role("button", name="Write sidecars").click()
    page.get_by_role("button", name="Write", exact=True).click()
    wait_for_toast(page, "Wrote 4 sidecars")
    assert {file.parent.name for file in album.rglob("*.xmp")} == {"album", "John_Snow"}

    second = thumbnails.nth(1).get_attribute("href")
    thumbnails.first.click()
    page.get_by_role("button", name="Next photo").click()
    expect(page).to_have_url(f"/{second}")
    page.get_by_role("button", name="Back").click()
    expect(thumbnails).to_have_count(4)


def test_scenes_play_from_their_moment_also_without_the_codec(serve, visit, portrait, place):
    place("album/photo.jpg", portrait)
    source = ("-loop", 1, "-framerate", 10, "-t", 6, "-i", portrait, "-vf", "pad=320:256,fade=in:st=3:d=0.04")
    ffmpeg(*source, "-c:v", "mpeg2video", "-q:v", 2, "album/old.mts")
    ffmpeg(*source, "-c:v", "libvpx", "-b:v", "1M", "-deadline", "realtime", "album/new.webm")
    server = serve("album")
    server.index()
    page = visit(server)
    page.evaluate("""() => {
        window.starts = [];
        const note = ({ target }) => starts.push([target.currentSrc, target.currentTime]);
        addEventListener("playing", note, true);
    }""")
    for file, scheme in (("new.webm", "http:"), ("old.mts", "blob:")):
        face = face_in(server, file)
        go(page, f"person/{face['group']}?show=videos")
        expect(page.locator(".scene")).to_have_count(2)
        page.evaluate("starts = []")
        page.locator(f'.scene[href="#/face/{face["id"]}"]').click()
        source, began = wait_until(lambda: page.evaluate("starts.pop()"))
        assert source.startswith(scheme)
        assert began >= face["start"] - 0.01 or scheme == "blob:"  # A clip is only the scene.
        assert face["start"] > 2
