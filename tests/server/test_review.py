"""What people do in the editor of `mien review`, in a real Chromium."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from editors import (
    FALSE_COVER,
    FRAMES,
    LEFT_FACE,
    RIGHT_FACE,
    drag,
    draw,
    encode,
    export,
    is_filled,
    is_untouched,
    make_street,
    plate_in,
    point_on,
    saved_plan,
    texture,
    wait_for_frame,
)
from pages import DESKTOP, PHONE, serious_faults, wait_for_toast
from servers import wait_until
from videos import ffmpeg, frames_of, probe, times_of

STREET = (500, 320)
MARKUP = "<img src=x onerror=alert(1)><b>&amp;\"'"


@pytest.fixture
def street(mien, review, pair):
    """An editor whose plan has two people, a false cover as track 9, and two moments to check."""
    make_street(pair, "in.mp4")
    mien("blur", "in.mp4", "first.mp4", "--style", "fill", "--save-plan", "first.json")
    plan = saved_plan("first.json")
    assert len(plan["tracks"]) == 2
    plan["tracks"].append({"id": 9, "boxes": [[frame, *FALSE_COVER] for frame in range(FRAMES)]})
    plan["moments"] = [
        {"doubt": doubt, "track": track, "risk": risk, "box": box}
        | dict.fromkeys(("frame", "first_frame", "last_frame"), frame)
        for doubt, track, risk, frame, box in (
            ("faint", 0, 0.9, 7, plate_in(7)),
            ("unseen", 9, 0.2, 2, FALSE_COVER),
        )
    ]
    Path("out.mp4.plan.json").write_text(json.dumps(plan))
    return review("in.mp4", "out.mp4")


def test_one_person_stays_clear_a_box_is_added_and_a_false_one_deleted(street, visit):
    left = next(track["id"] for track in saved_plan()["tracks"] if track["boxes"][0][1] < 200)
    page = visit(street)
    page.get_by_role("switch", name=f"Cover Person {left}").click()
    wait_for_toast(page, f"Person {left} stays clear")
    for _ in range(5):
        page.get_by_role("button", name="Next frame").click()
    wait_for_frame(page, 5)
    page.get_by_role("button", name="Add a box").click()
    expect(page.locator(".drawing")).to_be_focused()
    draw(page, STREET, plate_in(5))
    wait_for_toast(page, "Box 10 covers 0:00.00 to 0:00.44")
    page.get_by_role("button", name="Person 9, covered").click()
    page.get_by_role("button", name="Delete").click()
    wait_for_toast(page, "Person 9 is deleted")

    page.reload()
    wait_for_frame(page, 5)
    expect(page.get_by_role("switch", name=f"Cover Person {left}")).not_to_be_checked()
    expect(page.get_by_role("switch", name="Cover Box 10")).to_be_checked()
    expect(page.get_by_role("heading", name="3 tracks")).to_be_visible()
    expect(export(page)).to_contain_text("no face that shows by mistake")

    frames = list(zip(frames_of("out.mp4"), frames_of("in.mp4"), strict=True))
    assert len(frames) == FRAMES
    for index, (frame, original) in enumerate(frames):
        x, y, width, height = plate_in(index)
        assert is_filled(frame, (x + 3, y + 3, width - 6, height - 6)), index
        assert is_filled(frame, RIGHT_FACE), index
        assert is_untouched(frame, original, LEFT_FACE), index
        assert is_untouched(frame, original, FALSE_COVER), index


@pytest.mark.parametrize("kind", ["rotated", "variable rate", "wide pixels"])
def test_a_box_lands_on_the_frame_and_the_pixels_where_it_was_drawn(review, visit, kind):
    size, box, chosen = (160, 240), (24, 56, 64, 40), 7
    frames = [Image.new("RGB", size, (90 + 12 * index,) * 3) for index in range(FRAMES)]
    for frame in frames:
        frame.paste(texture(*box[2:]), box[:2])
    if kind == "rotated":
        encode(frames, "-vf", "transpose=1", "plain.mp4")
        ffmpeg("-i", "plain.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "in.mp4")
        if "side_data_list" not in probe("in.mp4", "stream_side_data")["streams"][0]:
            ffmpeg("-display_rotation", 90, "-i", "plain.mp4", "-c", "copy", "in.mp4")
    elif kind == "variable rate":
        uneven = "settb=1/90000,setpts=(N+N*N/3)/25/TB"
        encode(frames, "-vf", uneven, "-fps_mode", "passthrough", "-enc_time_base", "1/90000", "in.mp4")
    else:
        encode(frames, "-vf", "setsar=3/2", "in.mp4")
    page = visit(review("in.mp4", "out.mp4", "--style", "fill"))
    page.keyboard.press("End")
    wait_for_frame(page, FRAMES - 1)
    for _ in range(FRAMES - 1 - chosen):
        page.keyboard.press("ArrowLeft")
    wait_for_frame(page, chosen)
    canvas = page.locator(".pane.preview canvas")
    grey = canvas.evaluate("(canvas) => canvas.getContext('2d').getImageData(4, 4, 1, 1).data[1]")
    assert grey == pytest.approx(90 + 12 * chosen, abs=4)
    area = canvas.bounding_box()
    assert area["width"] / area["height"] == pytest.approx(1 if kind == "wide pixels" else 2 / 3, abs=0.01)
    draw(page, size, box)
    wait_for_toast(page, "Box 1 covers")
    page.keyboard.press("[")
    page.keyboard.press("]")
    export(page)

    assert saved_plan()["tracks"][0]["boxes"] == [[chosen, *box]]
    assert times_of("out.mp4") == pytest.approx(times_of("in.mp4"), abs=1e-3)
    expected = np.zeros((FRAMES, size[1], size[0]), bool)
    expected[chosen, box[1] : box[1] + box[3], box[0] : box[0] + box[2]] = True
    assert np.array_equal(np.array(frames_of("out.mp4"))[..., 1] < 40, expected)


def test_the_keyboard_alone_checks_the_moments_and_mends_them(street, visit):
    def drawn():
        return {
            row[0]: row[1:] for track in saved_plan()["tracks"] if track["drawn"] for row in track["boxes"]
        }

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page = visit(street)
    wait_for_frame(page, 0)
    press("n")
    wait_for_frame(page, 7)
    mark = page.locator(".pane.preview .mark").bounding_box()
    assert (mark["x"], mark["y"]) == pytest.approx(point_on(page, STREET, *plate_in(7)[:2]), abs=1)
    press("a")
    expect(page.locator(".drawing")).to_be_focused()
    press("Enter")
    wait_for_toast(page, "Box 10 covers")
    assert drawn()[7] == [68, 262, 120, 48]  # The marked place, with a margin.

    press("m")
    expect(page.locator(".drawing")).to_be_focused()
    press(*["Shift+ArrowRight"] * 5, "Enter")
    wait_for_toast(page, "Moved in this frame only")
    assert [drawn()[frame][2] for frame in (7, 8)] == pytest.approx([144, 120], abs=6)
    press("f")
    wait_for_toast(page, "Box 10 now spans")
    assert drawn()[8][2] == pytest.approx(144, abs=6)
    press("ArrowRight", "]")
    wait_for_toast(page, "is not covered after 0:00.32")
    assert max(drawn()) == 8
    press("Control+z")
    wait_for_toast(page, "Undone")
    assert max(drawn()) == FRAMES - 1

    press("n")
    wait_for_frame(page, 2)
    expect(page.get_by_text("2 of 2 seen")).to_be_visible()
    press("Delete")
    wait_for_toast(page, "Person 9 is deleted")
    press("s", "c")
    wait_for_toast(page, "Person 1 stays clear")
    press(" ")
    wait_for_frame(page, FRAMES - 1)


def test_a_face_that_still_shows_is_listed_and_an_edit_outdates_the_export(street, visit):
    page = visit(street)
    page.get_by_role("button", name="Person 1, covered").click()
    page.keyboard.press("Delete")
    wait_for_toast(page, "Person 1 is deleted")
    panel = export(page)
    expect(panel).to_contain_text("1 face still shows")
    assert serious_faults(page) == []
    page.get_by_role("button", name="A face still shows").click()
    wait_for_frame(page, street.get("export")["visible"][0]["frame"])
    expect(page.locator(".pane.preview .mark")).to_be_visible()

    other = page.context.new_page()
    other.goto("/")
    other.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("switch", name="Cover Person 1")).to_be_checked()
    expect(panel).to_contain_text("Edited since the export")
    expect(export(page)).to_contain_text("no face that shows by mistake")


def test_a_folder_of_photos(review, visit, place, pair, portrait):
    place("photos/a.jpg", portrait)
    place("photos/b.png", pair)
    place("photos/c.jpg", b"not a picture")
    page = visit(review("photos", "safe/"))
    page.get_by_text("Look", exact=True).click()
    page.get_by_role("button", name="Fill").click()
    wait_until(lambda: saved_plan("safe.plan.json")["look"]["style"] == "fill")
    page.get_by_role("button", name="Next photo").click()
    wait_for_frame(page, 1)
    page.mouse.click(*point_on(page, (500, 250), 125, 125))
    page.keyboard.press("c")
    wait_for_toast(page, "stays clear")
    draw(page, (500, 250), (4, 4, 20, 20))
    wait_for_toast(page, "covers it")
    drag(page, (500, 250), (24, 24), (30, 40))
    wait_for_toast(page, "The box is moved")
    drag(page, (500, 250), (14, 14), (14, 24))
    wait_until(lambda: saved_plan("safe.plan.json")["tracks"][-1]["boxes"] == [[1, 4, 14, 26, 36]])
    page.keyboard.press("End")
    expect(page.get_by_role("heading", name="This photo cannot be shown")).to_be_visible()
    expect(export(page)).to_contain_text("1 photo could not be read")

    assert sorted(path.stem for path in Path("safe").iterdir()) == ["a", "b"]
    first, second = (Image.open(path).convert("RGB") for path in sorted(Path("safe").iterdir()))
    assert is_filled(first, LEFT_FACE)
    assert is_filled(second, RIGHT_FACE)
    assert is_filled(second, (4, 14, 26, 36))
    assert is_untouched(second, Image.open(pair), LEFT_FACE)


@pytest.mark.parametrize(
    "device",
    [DESKTOP | {"color_scheme": "light"}, PHONE | {"color_scheme": "dark"}],
    ids=["desktop", "phone"],
)
def test_it_is_accessible_and_shows_markup_as_text(review, visit, place, pair, device):
    place(f"{MARKUP}/{MARKUP}.png", pair)
    page = visit(review(MARKUP, f"safe {MARKUP}/"), reduced_motion="reduce", **device)
    page.get_by_role("switch", name="Cover Person 1").click()
    wait_for_toast(page, "stays clear")
    page.get_by_role("button", name="Person 2 Covered", exact=True).click()
    page.get_by_role("button", name="Both").click()
    page.get_by_text("Look", exact=True).click()
    for shown in (export(page), page.get_by_role("heading", level=1), page.locator(".position")):
        expect(shown).to_contain_text(MARKUP)
    expect(page.locator("b, [onerror]")).to_have_count(0)
    assert serious_faults(page) == []
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    assert serious_faults(page) == []


def test_a_thousand_tracks_have_rows_only_where_they_are_in_sight(street, review, visit):
    assert street.stop() == 0
    plan = saved_plan()
    plan["tracks"] = [{"id": n, "boxes": [[n % FRAMES, n % 480, 260, 16, 16]]} for n in range(1, 1001)]
    Path("out.mp4.plan.json").write_text(json.dumps(plan))
    page = visit(review("in.mp4", "out.mp4"))
    expect(page.get_by_role("heading", name="1,000 tracks")).to_be_visible()
    page.locator(".rows").evaluate("(rows) => rows.scrollTop = rows.scrollHeight")
    page.get_by_role("switch", name="Cover Person 1000").click()
    wait_for_toast(page, "Person 1000 stays clear")
    assert page.locator(".rows .row").count() < 30
