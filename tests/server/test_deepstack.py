"""DeepStack's protocol, through deepstack-python and as Double Take speaks it."""

import pytest

from servers import KEY

NO_HEADER = {"x-api-key": None}


@pytest.fixture
def deepstack(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return pytest.importorskip("deepstack.core")


def call(server, path, files=None, status=200, **fields):
    files = {name: file.read_bytes() for name, file in (files or {}).items()}
    form = {"api_key": KEY} | fields
    reply = server.send("POST", f"/v1/vision/face{path}", status, NO_HEADER, data=form, files=files).json()
    assert reply["success"] == (status == 200) == ("error" not in reply)
    return reply


def test_the_client_registers_lists_detects_and_recognizes(deepstack, serve, photos, pair, stranger, blank):
    port = serve().port
    client = deepstack.DeepstackFace("127.0.0.1", port, KEY, timeout=300)
    assert client.get_registered_faces() == []
    roy = photos["Roy_Moore"]
    assert [client.register("Roy", path.read_bytes()) for path in roy[:2]] == ["face added", "face updated"]
    assert client.get_registered_faces() == ["Roy"]

    detected = client.detect(pair.read_bytes())
    assert [set(face) for face in detected] == [{"confidence", "x_min", "y_min", "x_max", "y_max"}] * 2
    left, right = sorted(client.recognize(pair.read_bytes()), key=lambda face: face["x_min"])
    assert left["userid"] == "Roy"
    assert 0.67 < left["confidence"] < 1
    assert type(left["x_max"]) is int
    assert left["x_max"] < 250 < right["x_min"]
    # The client's own min_confidence of 0.45 would name every stranger.
    for face in (right, *client.recognize(stranger.read_bytes())):
        assert (face["userid"], face["confidence"]) == ("unknown", 0)
    # The second registration has not replaced the first.
    assert client.recognize(roy[0].read_bytes())[0]["confidence"] == pytest.approx(1, abs=1e-3)
    assert client.recognize(blank.read_bytes()) == client.detect(blank.read_bytes()) == []

    with pytest.raises(deepstack.DeepstackException, match="400"):
        client.register("Nobody", blank.read_bytes())
    with pytest.raises(deepstack.DeepstackException, match="401"):
        deepstack.DeepstackFace("127.0.0.1", port, timeout=300).recognize(pair.read_bytes())
    with pytest.raises(deepstack.DeepstackException, match="404"):
        deepstack.DeepstackObject("127.0.0.1", port, KEY, timeout=300).detect(pair.read_bytes())


def test_confidence_is_half_of_one_plus_the_cosine(known, photos, blank):
    a, b = photos["Roy_Moore"][2], photos["Roy_Moore"][3]
    cosine = known.post("identify", a)["faces"][0]["similarity"]
    reply = call(known, "/recognize/", {"image": a})
    assert reply["predictions"][0]["confidence"] == pytest.approx((1 + cosine) / 2, abs=1e-4)
    assert {"count", "message", "inferenceMs", "duration"} < set(reply)
    assert reply["count"] == len(reply["predictions"])
    assert call(known, "/recognize", {"image": a}, min_confidence=1)["predictions"][0]["userid"] == "unknown"
    assert call(known, "", {"image": a}, min_confidence=1)["predictions"] == []

    own = known.send("POST", "compare", files={"a": a.read_bytes(), "b": b.read_bytes()}).json()["similarity"]
    assert call(known, "/match", {"x": a, "y": b})["similarity"] == pytest.approx((1 + own) / 2, abs=1e-4)
    call(known, "/match", {"x": a, "y": blank}, 400)
    call(known, "/match", {"x": a}, 400)
    call(known, "/recognize", {"other": a}, 400)
    call(known, "/recognize", {"image": a}, 400, min_confidence="high")
    call(known, "/register", {"image": a}, 400)
    call(known, "/delete", status=400)


def test_double_take_retrains(serve, photos, blank, place):
    server, roy = serve(), photos["Roy_Moore"]
    call(server, "/register", {"a": roy[0], "b": place("b.jpg", b"no picture")}, 400, userid="roy")
    assert call(server, "/list")["faces"] == []
    for _ in range(2):
        call(server, "/delete", userid="roy")
        assert call(server, "/recognize", {"image": roy[2]})["predictions"][0]["userid"] == "unknown"
        added = call(server, "/register", {"image1": roy[0], "none": blank, "image2": roy[1]}, userid="roy")
        assert added["message"] == "face added"
        face = call(server, "/recognize", {"image": roy[2]})["predictions"][0]
        assert face["userid"] == "roy"
        assert face["confidence"] > 0.6
        assert [person["faces"] for person in server.get("people")["people"]] == [2]


@pytest.mark.parametrize("key", [None, "", KEY[:-1]])
def test_no_route_answers_without_the_key(known, portrait, key):
    for path in ("", "/recognize", "/register", "/match", "/list", "/delete"):
        for files in (None, {"image": portrait}):
            assert "Roy" not in str(call(known, path, files, 401, api_key=key, userid="Roy_Moore"))
    assert call(known, "/list")["faces"] == ["John_Snow", "Roy_Moore"]
