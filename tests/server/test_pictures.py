"""The routes that take a picture, held to the command's results."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from PIL import Image

from servers import Server, wait_until


@pytest.mark.parametrize(
    ("route", "query", "words"),
    [
        ("detect", {}, []),
        ("embed", {}, []),
        ("identify", {}, []),
        ("identify", {"top": 2, "threshold": 0.99}, ["--top", 2, "--threshold", 0.99]),
        (
            "identify",
            {"box": "330,70,100,110", "false_accept": 1e-4},
            ["--box", "330,70,100,110", "--false-accept", 1e-4],
        ),
    ],
)
def test_the_reply_is_the_commands_json(mien, known, gallery, pair, route, query, words):
    (printed,) = mien(route, *[gallery] * (route == "identify"), pair, "--json", *words).lines
    assert printed["faces"]
    assert known.post(route, pair, **query) == printed | {"file": "image"}


def test_a_picture_may_come_in_any_of_the_ways_that_clients_send_one(known, pair):
    content = pair.read_bytes()
    expected = known.post("detect", pair)["faces"]
    for options in (
        {"files": {"image": ("/home/é <b>.png", content)}, "data": {"other": "field"}},
        {"data": content, "headers": {"content-type": "application/x-www-form-urlencoded"}},  # As curl does.
        {"data": (content[at : at + 999] for at in range(0, len(content), 999))},
    ):
        reply = known.send("POST", "detect/", **options).json()
        assert reply["faces"] == expected
        assert reply["file"] == ("é <b>.png" if "files" in options else "image")


def test_compare(mien, known, photos, portrait, stranger):
    for other, same in ((photos["Roy_Moore"][1], True), (stranger, False)):
        (printed,) = mien("compare", portrait, other, "--json").lines
        reply = known.send(
            "POST", "compare", files={"a": portrait.read_bytes(), "b": other.read_bytes()}
        ).json()
        assert (reply["similarity"], reply["same"]) == (printed["similarity"], same)


def test_blur_equals_the_commands_copy(mien, known, gallery, pair, tmp_path):
    mien("blur", pair, tmp_path / "copy.jpg", "--gallery", gallery, "--only", "John_Snow", "--style", "fill")
    reply = known.send("POST", "blur", params={"only": "John_Snow", "style": "fill"}, data=pair.read_bytes())
    assert reply.content == (tmp_path / "copy.jpg").read_bytes()
    change = np.abs(np.int16(Image.open(io.BytesIO(reply.content))) - np.int16(Image.open(pair)))
    assert change[100:150, 100:150].mean() < 5 < 30 < change[100:150, 350:400].mean()


def test_concurrent_requests_each_get_their_own_result(mien, known, gallery, photos):
    files = [file for some in photos.values() for file in some[:4]]
    expected = [line["faces"] for line in mien("identify", gallery, *files, "--json").lines]

    def identify(file):
        url = f"{known.origin}/mien/v1/identify"
        return requests.post(url, file.read_bytes(), headers={"x-api-key": known.key}, timeout=300).json()[
            "faces"
        ]

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(identify, files * 8)) == expected * 8


@pytest.mark.parametrize(
    ("route", "options", "status", "cause"),
    [
        ("detect", {}, 422, "the file is empty"),
        ("detect", {"data": b"plain text"}, 422, "the file is not a JPEG"),
        ("detect", {"files": {"file": b"x"}}, 400, "the part `image`"),
        (
            "detect",
            {"data": b"--x\r\nContent", "headers": {"content-type": "multipart/form-data; boundary=x"}},
            400,
            "form",
        ),
        ("detect", {"data": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "boundary"),
        ("identify?treshold=0.5", {}, 400, "no parameter 'treshold'"),
        ("identify?top=many", {}, 400, "top must be of the type integer"),
        ("identify?threshold=nan", {}, 400, "threshold must be of the type number"),
        ("identify?top=1&top=2", {}, 400, "top is given twice"),
        ("identify?box=1,2", {}, 422, "box"),
        ("enroll", {}, 400, "name is missing"),
        ("compare", {"files": {"a": b"x"}}, 400, "`a` and `b`"),
        ("blur?except=Nobody", {"data": b"x"}, 404, "nobody named Nobody"),
        ("nothing", {}, 404, "no such route"),
        ("people", {}, 405, "takes GET"),
    ],
)
def test_a_bad_request_is_told_the_cause(known, route, options, status, cause):
    assert cause in known.send("POST", route, status, **options).json()["error"]


def test_enrolling_through_either_door_is_seen_through_the_other(
    mien, serve, photos, portrait, stranger, blank
):
    server = serve()
    assert server.post("identify", portrait)["faces"][0]["name"] is None
    assert mien("people", "a.db", "--json").lines == []  # The gallery is there from the start.
    (face,) = server.post("enroll", portrait, name="Zoë </b>")["faces"]
    assert (face["name"], face["added"]) == ("Zoë </b>", True)
    assert not server.post("enroll", portrait, name="Zoë </b>")["faces"][0]["added"]
    assert "already enrolled" in server.post("enroll", portrait, 409, name="Other")["error"]
    assert "no face" in server.post("enroll", blank, 422, name="Other")["error"]
    assert (
        mien("identify", "a.db", photos["Roy_Moore"][1], "--json").lines[0]["faces"][0]["name"] == "Zoë </b>"
    )

    mien("enroll", "a.db", "--name", "Ann", stranger)
    assert server.post("identify", photos["Ann_Veneman"][1])["faces"][0]["name"] == "Ann"
    mien("people", "a.db", "forget", "Ann")
    assert server.post("identify", stranger)["faces"][0]["name"] is None


def test_a_new_gallery_is_accurate_and_the_server_follows_it_to_another_preset(mien, portrait, tmp_path):
    def embedding_of(*words):
        return mien("embed", portrait, "--json", *words).lines[0]["faces"][0]["embedding"]

    with Server(mien, tmp_path / "new.db") as server:
        server.post("enroll", portrait, name="Roy")
        assert server.post("embed", portrait)["faces"][0]["embedding"] == embedding_of("--preset", "accurate")
        mien("reembed", tmp_path / "new.db", "--preset", "fast")
        fast = embedding_of()
        wait_until(lambda: server.post("embed", portrait)["faces"][0]["embedding"] == fast)
        assert server.post("identify", portrait)["faces"][0]["name"] == "Roy"


@pytest.mark.parametrize(
    ("parameters", "disposition", "ending"),
    [
        (
            'boundary="b0"',
            "form-data; name=image; filename=a.jpg; filename*=utf-8''a.jpg",
            "",
        ),  # As .NET does.
        ("boundary=b0; charset=UTF-8", 'form-data;name="image";filename="a.jpg"', "\r\n"),
        ("charset=UTF-8; Boundary=b0", 'Form-Data; FileName="x; name=y/a.jpg"; Name="image"', "\r\n\r\nmore"),
    ],
)
def test_every_spelling_of_a_form_is_read(known, pair, parameters, disposition, ending):
    start = "before\r\n--b0\r\ncontent-disposition: form-data; name=top\r\n\r\n2\r\n"
    start += f"--b0\r\nContent-Disposition: {disposition}\r\n\r\n"
    body = start.encode() + pair.read_bytes() + f"\r\n--b0--{ending}".encode()
    reply = known.send(
        "POST", "identify", headers={"content-type": f"multipart/form-data; {parameters}"}, data=body
    )
    assert reply.json() == known.post("identify", pair, top=2) | {"file": "a.jpg"}


def test_a_name_of_digits_is_never_taken_for_a_number(serve, portrait, stranger):
    server = serve()
    person = server.post("enroll", portrait, name="Roy")["faces"][0]["person"]
    server.post("enroll", stranger, name=person)
    assert server.correct("forget", who=str(person))["erased"] == 1
    server.correct("forget", 404, who=str(person))
    assert [someone["name"] for someone in server.get("people")["people"]] == ["Roy"]
    assert "UTF-8" in server.send("POST", "enroll?name=Jos%E9", 422, data=stranger.read_bytes()).text


def test_the_server_follows_a_gallery_that_is_replaced_or_away(mien, serve, portrait, tmp_path):
    def name():
        reply = server.send("POST", "identify", None, data=portrait.read_bytes())
        return reply.json()["faces"][0]["name"] if reply.ok else reply.status_code

    server = serve()
    server.post("enroll", portrait, name="Roy")
    mien("enroll", "b.db", "--name", "Restored", portrait)
    (tmp_path / "b.db").replace("a.db")
    wait_until(lambda: name() == "Restored")
    (tmp_path / "a.db").replace("away.db")
    wait_until(lambda: name() == 503)
    assert "no such gallery" in server.get("ready", 503)["error"]
    (tmp_path / "away.db").replace("a.db")
    wait_until(lambda: name() == "Restored")
    mien("reembed", "a.db", "--preset", "accurate")  # The server was started with the other.
    wait_until(lambda: name() == "Restored")
