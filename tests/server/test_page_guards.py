"""What the page must withstand: markup, a second tab, a restart, a small screen and a large gallery."""

import pytest
from playwright.sync_api import expect

import chromium
from large_gallery import ADA, enlarge
from pages import (
    DESKTOP,
    PHONE,
    card,
    enter,
    face_in,
    go,
    named,
    photo_at,
    serious_faults,
    split_off,
    wait_for_named,
    wait_for_toast,
)

MARKUP = "<img src=x onerror=alert(1)><b>&amp;\"'"


@pytest.mark.parametrize(
    "device",
    [DESKTOP | {"color_scheme": "light"}, PHONE | {"color_scheme": "dark"}],
    ids=["desktop", "phone"],
)
def test_every_view_is_accessible_and_shows_markup_as_text(serve, visit, album, place, device):
    (album / "Roy_Moore/0.jpg").rename(album / f"{MARKUP}.jpg")
    place(f"album/{MARKUP}.png", b"not a picture")
    server = serve(album)
    server.index()
    roy = face_in(server, f"{MARKUP}.jpg")
    split_off(server, "Roy_Moore/1.jpg")
    policy = server.send("GET", "/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy
    page = visit(server, reduced_motion="reduce", **device)

    def check(shown):
        expect(shown).to_contain_text(MARKUP)
        expect(page.locator("b, [onerror]")).to_have_count(0)
        assert serious_faults(page) == [], page.url

    card(page, roy["group"]).get_by_role("combobox").focus()
    enter(page, MARKUP)
    wait_for_toast(page, MARKUP)
    check(page.get_by_role("region", name="Likely faces"))
    page.get_by_role("combobox").first.fill("<img")
    check(page.get_by_role("option"))
    page.get_by_role("button", name="1 failed").click()
    check(page.get_by_role("dialog"))
    page.keyboard.press("Escape")

    person = server.get(f"people/{roy['group']}")["number"]
    photo = photo_at(server, f"{MARKUP}.jpg")["photo"]
    others = ("review", "review/grid", f"photo/{photo}", f"photos?with=person:{person}")
    for path in (*others, *(f"person/{person}?show={tab}" for tab in ("photos", "videos", "faces"))):
        go(page, path)
        if path.endswith("faces"):
            page.get_by_role("checkbox").first.click()
        check(page.locator("main"))
    go(page, "person/99999")
    expect(page.get_by_role("heading", name="This is not here")).to_be_visible()


def test_two_tabs_lose_nothing_and_both_show_the_truth(family, visit):
    group = face_in(family, "Roy_Moore/0.jpg")["group"]
    tabs = [visit(family)]
    tabs.append(tabs[0].context.new_page())
    tabs[1].goto("/")
    for tab, name in zip(tabs, ("Roy", "Moore"), strict=True):
        card(tab, group).get_by_role("combobox").fill(name)
    tabs[0].keyboard.press("Enter")
    expect(card(tabs[1], group)).to_contain_text("Named Roy meanwhile")
    tabs[1].keyboard.press("Enter")
    wait_for_toast(tabs[1], "“Moore” was not saved. This was changed elsewhere meanwhile, and is Roy now.")
    for tab in tabs:
        tab.get_by_role("link", name="Roy, 3 faces").click()

    # One renames while the other takes a face out: both hold.
    tabs[0].get_by_role("button", name="Rename").click()
    tabs[0].keyboard.type("Roy Moore")
    tabs[1].get_by_role("checkbox").first.click()
    tabs[1].keyboard.press("n")
    wait_for_named(family, {"Roy": 2})
    tabs[0].keyboard.press("Enter")
    for tab in tabs:
        expect(tab.get_by_role("heading", level=1)).to_have_text("Roy Moore")
        expect(tab.get_by_role("checkbox")).to_have_count(2)

    # Neither takes back the other's work.
    tabs[1].keyboard.press("Control+z")
    wait_for_toast(tabs[1], "Nothing was undone")
    assert named(family) == {"Roy Moore": 2}
    tabs[0].keyboard.press("Control+z")
    wait_for_named(family, {"Roy": 2})
    tabs[1].keyboard.press("Control+z")
    for tab in tabs:
        expect(tab.get_by_role("checkbox")).to_have_count(3)


def test_a_merge_of_several_overwrites_no_name_that_its_sender_missed(family):
    roy, john, ann = (
        face_in(family, f"{name}/0.jpg")["group"] for name in ("Roy_Moore", "John_Snow", "Ann_Veneman")
    )
    family.correct("name", group=john, name="John")
    family.correct("merge", 409, who=[f"group:{group}" for group in (roy, john, ann)], current_name="")
    assert named(family) == {"John": 3}


def test_the_key_is_kept_nowhere_and_asked_for_after_a_restart(serve, visit):
    server = serve()
    page = visit(server)
    expect(page.get_by_role("heading", name="No people yet")).to_be_visible()
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert not any(server.key in entry["url"] for entry in history)
    assert server.key not in str(page.context.storage_state(indexed_db=True))
    assert page.evaluate("[document.cookie, sessionStorage.length]") == ["", 0]

    assert server.stop() == 0
    expect(page.get_by_text("mien is not answering")).to_be_visible()
    serve(port=server.port, key="another key")
    field = page.get_by_label("Key or address")
    expect(field).to_be_focused()
    enter(page, server.key)
    expect(page.get_by_role("dialog")).to_contain_text("That is not the key")
    assert serious_faults(page) == []
    field.fill("another key")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text("mien is not answering")).to_be_hidden()


def test_scrolling_through_thousands_keeps_memory_flat_and_back_returns_to_the_place(
    mien, serve, visit, portrait, tmp_path
):
    mien("index", "a.db", portrait, "--preset", "fast")
    enlarge(tmp_path / "a.db", faces=10_000, people=2_000)
    page = visit(serve())
    for path in ("people", f"person/{ADA}", f"person/{ADA}?show=photos"):
        go(page, path)
        chromium.scroll_down(page, 3)
        heap, nodes = chromium.memory_of(page)
        while not chromium.scroll_down(page, 50):
            pass
        later_heap, later_nodes = chromium.memory_of(page)
        assert later_heap < heap + 2**21, path
        assert later_nodes < 2 * nodes, path

    go(page, "people")
    chromium.scroll_down(page, 20)
    link = page.locator(".card > a").nth(12)
    link.scroll_into_view_if_needed()
    label = link.get_attribute("aria-label")
    link.click()
    expect(page.get_by_role("button", name="Rename")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name=label, exact=True)).to_be_in_viewport()
