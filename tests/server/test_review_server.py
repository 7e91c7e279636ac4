"""The server of `mien review`: who may use it, what it refuses, and how it starts and stops."""

import re
from pathlib import Path

import pytest

from editors import make_street, saved_plan
from servers import wait_until
from videos import ffmpeg, files_here


@pytest.fixture
def editor(review, pair):
    make_street(pair, "in.mp4")
    return review("in.mp4", "out.mp4")


def edit(server, name, status=200, **body):
    return server.send("POST", f"edits/{name}", status, json=body).json()


def test_no_route_answers_without_the_key_or_to_another_site(editor):
    plan = saved_plan()
    paths = editor.get("openapi.json")["paths"]
    del paths["/openapi.json"]
    assert len(paths) > 10
    for pattern, methods in paths.items():
        path = re.sub(r"{\w+}", "1", pattern[1:])
        for method in methods:
            editor.send(method, path, 401, headers={"x-api-key": None})
            editor.send(method, path, 401, headers={"x-api-key": "wrong"})
            editor.send(method, path, 403, headers={"origin": "http://example.org"})
            editor.send(method, path, 403, headers={"host": "example.org"})
    policy = editor.send("GET", "/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy
    for path in ("frames/0/picture?covered=false", "tracks/1/thumbnail"):
        assert editor.send("GET", path).headers["cache-control"] == "no-store"
    assert saved_plan() == plan


def test_a_wrong_edit_is_refused_and_changes_nothing(editor):
    plan = editor.get("plan")
    edit(editor, "cover", 404, track=99, covered=False)
    edit(editor, "draw", 404, frame=99, box=[0, 0, 10, 10])
    edit(editor, "draw", 400, frame=0, box=[0, 0, 10])
    edit(editor, "draw", 422, frame=0, box=[0, 0, 0, 10])
    edit(editor, "move", 422, track=1, frame=0, box=[900, 0, 10, 10])
    edit(editor, "trim", 422, track=1, first_frame=5, last_frame=4)
    edit(editor, "look", 400, style="sparkle")
    editor.get("frames/99", 404)
    editor.get("frames/99/picture", 404)
    assert editor.get("plan") == plan


def test_the_same_command_carries_on(editor, review):
    edit(editor, "cover", track=1, covered=False)
    before = edit(editor, "look", style="pixelate", shape="ellipse", soft_edge=True, margin=-0.1)
    editor.kill()
    again = review("in.mp4", "out.mp4")
    after = again.get("plan")
    assert (after["tracks"], after["look"]) == (before["tracks"], before["look"])
    assert after["look"] == {"style": "pixelate", "shape": "ellipse", "soft_edge": True, "margin": -0.1}
    assert "carrying on with out.mp4.plan.json" in again.log()


def test_a_damaged_plan_gives_its_cause_and_no_address(mien, review, pair):
    make_street(pair, "in.mp4")
    Path("edits.json").write_text("{")
    result = mien(
        "review", "in.mp4", "out.mp4", "--plan", "edits.json", "--listen", "127.0.0.1:0", status=None
    )
    assert result.status > 0
    assert result.stdout == ""
    assert "edits.json: this is not a plan, or it is damaged" in result.stderr


def test_a_stop_during_the_analysis_leaves_no_file(review, pair):
    make_street(pair, "short.mp4")
    ffmpeg("-stream_loop", 999, "-i", "short.mp4", "-c", "copy", "in.mp4")
    files = files_here()
    server = review("in.mp4", "out.mp4", waits=False)
    assert wait_until(lambda: (status := server.get("status"))["done"] and status)["state"] == "analysing"
    server.get("plan", 503)
    assert server.stop() == 0
    assert files_here() == files


def test_an_export_that_fails_says_why_and_can_be_repeated(review, pair):
    def export():
        server.post("export")
        return wait_until(lambda: (status := server.get("export"))["state"] != "running" and status)

    make_street(pair, "in.mp4")
    Path("safe").mkdir()
    server = review("in.mp4", "safe/out.mp4", "--plan", "edits.json")
    Path("safe").rmdir()
    assert "safe/out.mp4" in export()["error"]
    Path("safe").mkdir()
    assert export()["state"] == "done"
