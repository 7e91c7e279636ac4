"""CompreFace's protocol, through its own SDK and as Double Take speaks it."""

import base64
import io
import math
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from servers import KEY

API = "/api/v1"
R = f"{API}/recognition"
EDGES = ("x_min", "y_min", "x_max", "y_max")
UNKNOWN = str(uuid.UUID(int=7))


@pytest.fixture
def sdk(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    compreface = pytest.importorskip("compreface")
    return lambda server: compreface.CompreFace("http://127.0.0.1", str(server.port))


def upload(server, path, picture, status=200, /, **values):
    return server.send("POST", path, status, params=values, files={"file": picture.read_bytes()}).json()


def send_json(server, path, body, status=200, method="POST"):
    return server.send(method, path, status, json=body).json()


def query(sql):
    with closing(sqlite3.connect("a.db", timeout=60, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_the_sdk_manages_subjects_and_examples(sdk, serve, photos):
    service = sdk(serve()).init_face_recognition(KEY)
    subjects, faces = service.get_subjects(), service.get_face_collection()
    roy, john = ([str(path) for path in photos[name]] for name in ("Roy_Moore", "John_Snow"))
    assert service.recognize(roy[0])["result"][0]["subjects"] == []

    assert subjects.add("Zoë O'Neil") == {"subject": "Zoë O'Neil"}
    assert subjects.add("zoë o'neil")["code"] == 43
    first = faces.add(roy[0], "Roy", {"det_prob_threshold": 0.8})
    assert first == {"image_id": str(uuid.UUID(first["image_id"])), "subject": "Roy"}
    second, third = faces.add(Path(roy[1]).read_bytes(), "12"), faces.add(john[0], "John")
    assert subjects.list() == {"subjects": ["12", "John", "Roy", "Zoë O'Neil"]}
    listed = faces.list()
    assert listed.pop("faces") == [first, second, third]
    assert listed == {"page_number": 0, "page_size": 20, "total_pages": 1, "total_elements": 3}

    same, other = (faces.verify(path, first["image_id"])["result"][0] for path in (roy[2], john[1]))
    assert same["subject"] == other["subject"] == "Roy"
    assert same["similarity"] > 0.6 > 0.4 > other["similarity"]

    assert subjects.update("12", "Roy") == {"updated": True}  # It merges.
    assert subjects.update("Roy", "Roy M") == {"updated": True}
    assert subjects.update("Roy M", "Roy M") == {"updated": False}
    assert subjects.update("Nobody", "Roy")["code"] == 42
    assert [face["subject"] for face in faces.list()["faces"]] == ["Roy M", "Roy M", "John"]
    assert service.recognize(roy[2])["result"][0]["subjects"][0]["subject"] == "Roy M"

    assert faces.delete(first["image_id"]) == first | {"subject": "Roy M"}
    assert faces.delete(first["image_id"])["code"] == 44
    assert faces.delete_all("Roy M") == {"deleted": 1}
    assert subjects.list() == {"subjects": ["John", "Roy M", "Zoë O'Neil"]}
    assert service.recognize(roy[2])["result"][0]["subjects"][0]["similarity"] < 0.5
    assert subjects.delete("Zoë O'Neil") == {"subject": "Zoë O'Neil"}
    assert subjects.delete("1")["code"] == 42  # A name is never read as a person's number.
    assert subjects.delete_all() == {"deleted": 2}
    assert (subjects.list(), faces.list()["faces"]) == ({"subjects": []}, [])


def test_the_sdk_detects_recognizes_and_verifies(sdk, known, pair, portrait, stranger):
    client = sdk(known)
    options = {"limit": 0, "status": True, "face_plugins": "age,gender,landmarks,calculator"}
    own = known.post("embed", pair)["faces"]
    reply = client.init_face_detection(KEY).detect(str(pair), options)
    assert reply["plugins_versions"] == {"detector": "yunet", "calculator": "mobilefacenet"}
    assert sorted(face["embedding"] for face in reply["result"]) == [
        pytest.approx(embedding, abs=1e-5) for embedding in sorted(face["embedding"] for face in own)
    ]
    areas = []
    for face in reply["result"]:
        assert set(face) == {"box", "landmarks", "embedding", "execution_time"}
        left, top, right, bottom = (face["box"][edge] for edge in EDGES)
        assert {type(value) for value in (left, top, right, bottom, *face["landmarks"][0])} == {int}
        assert [left < x < right and top < y < bottom for x, y in face["landmarks"]] == [True] * 5
        areas.append((right - left) * (bottom - top))
    assert areas[0] > areas[1]
    assert client.init_face_detection(KEY).detect(str(pair), {"limit": 1}) == {
        "result": [{"box": reply["result"][0]["box"]}]
    }

    recognize = client.init_face_recognition(KEY).recognize
    faces = sorted(recognize(str(pair), {"prediction_count": 5})["result"], key=lambda f: f["box"]["x_min"])
    assert [[(s["subject"], s["similarity"] > 0.5) for s in face["subjects"]] for face in faces] == [
        [("Roy_Moore", True), ("John_Snow", False)],
        [("John_Snow", True), ("Roy_Moore", False)],
    ]
    [nearest] = recognize(str(stranger))["result"][0]["subjects"]
    assert nearest["similarity"] < 0.5

    verify = client.init_face_verification(KEY).verify
    [result] = verify(str(portrait), str(pair))["result"]
    assert set(result["source_image_face"]) == {"box"}
    assert {(f["box"]["x_min"] < 250, f["similarity"] > 0.5) for f in result["face_matches"]} == {
        (True, True),
        (False, False),
    }
    assert verify(str(pair), str(portrait))["code"] == 31


def test_half_is_the_gallerys_own_decision(known, photos, tmp_path):
    """Blurring takes a face across the threshold, which itself moves with the face's quality."""
    decisions = set()
    for side in (250, 60, 45, 36, 30, 26, 22):
        Image.open(photos["Roy_Moore"][2]).resize((side, side)).resize((250, 250)).save(tmp_path / "a.png")
        own = known.post("identify", tmp_path / "a.png")["faces"]
        if len(own) == 1:
            [face] = upload(known, f"{R}/recognize", tmp_path / "a.png", det_prob_threshold=0)["result"]
            decisions.add((own[0]["name"] is not None, face["subjects"][0]["similarity"] >= 0.5))
    assert decisions == {(True, True), (False, False)}


def test_embeddings_follow_one_curve(known, portrait):
    [face] = upload(known, f"{API}/detection/detect", portrait, face_plugins="calculator,pose")["result"]
    assert set(face["pose"]) == {"pitch", "roll", "yaw"}
    source = face["embedding"]
    across = [value for a, b in zip(source[::2], source[1::2], strict=True) for value in (-b, a)]
    angles = [0.6, 0.9, 1.2, 1.5]
    targets = [
        [math.cos(angle) * s + math.sin(angle) * a for s, a in zip(source, across, strict=True)]
        for angle in angles
    ]
    example = known.get(f"{R}/faces", subject="Roy_Moore")["faces"][0]["image_id"]
    for path, body in (
        (f"{API}/verification/embeddings/verify", {"source": source, "targets": targets}),
        (f"{R}/embeddings/faces/{example}/verify", {"embeddings": targets}),
    ):
        results = send_json(known, path, body)["result"]
        assert [result["embedding"] for result in results] == [pytest.approx(t, abs=1e-6) for t in targets]
        assert results[0]["similarity"] > results[1]["similarity"] > 0.5 > results[3]["similarity"]
        if "source" in body:
            centres = [
                math.atanh(2 * result["similarity"] - 1) / 5.552 + 2 * math.sin(angle / 2)
                for result, angle in zip(results[1:], angles[1:], strict=True)
            ]
            assert centres == pytest.approx([centres[0]] * 3, abs=0.02)

    path = f"{R}/embeddings/recognize?prediction_count=-1"
    near, far = send_json(known, path, {"embeddings": [source, across]})["result"]
    assert [match["subject"] for match in near["similarities"]] == ["Roy_Moore", "John_Snow"]
    assert near["similarities"][0]["similarity"] > 0.99
    assert far["similarities"][0]["similarity"] < 0.5
    for embeddings in ([[1, 2]], [], [["1"]], None):
        assert send_json(known, path, {"embeddings": embeddings}, 400)["code"] == 26


def test_pages_images_crops_and_base64(known, portrait, tmp_path):
    examples = known.get(f"{R}/faces/")["faces"]
    page = known.get(f"{R}/faces", page=1, size=3)
    assert (page["faces"], page["total_pages"], page["total_elements"]) == (examples[3:], 2, 4)
    assert known.get(f"{R}/faces", page=9)["faces"] == known.get(f"{R}/faces", subject="X")["faces"] == []

    image = known.send("GET", f"{R}/faces/{examples[0]['image_id']}/img").content
    assert Image.open(io.BytesIO(image)).size == (112, 112)
    static = f"{API}/static/{KEY}/images/{examples[0]['image_id']}"
    assert known.send("GET", static, headers={"x-api-key": None}).content == image
    assert known.send("GET", f"{R}/faces/{UNKNOWN}/img").content == b""
    assert KEY not in known.log() + known.send("GET", "metrics").text

    (tmp_path / "crop.png").write_bytes(image)
    [face] = upload(known, f"{R}/recognize", tmp_path / "crop.png", detect_faces="false")["result"]
    assert [face["box"][edge] for edge in EDGES] == [0, 0, 112, 112]
    assert face["subjects"][0]["subject"] == "Roy_Moore"
    assert face["subjects"][0]["similarity"] > 0.6

    encoded = {"file": base64.b64encode(portrait.read_bytes()).decode()}
    assert send_json(known, f"{R}/recognize", encoded) == upload(known, f"{R}/recognize", portrait)


def test_each_error_has_its_code(known, portrait, pair, blank):
    for path, picture, status, code in (
        ("recognize", blank, 400, 28),
        ("recognize?det_prob_threshold=1", portrait, 400, 28),
        ("recognize", Path(__file__), 400, 21),
        ("recognize?limit=-1", portrait, 400, 26),
        ("recognize?det_prob_threshold=nan", portrait, 400, 26),
        ("recognize?prediction_count=0", portrait, 404, 400),
        ("faces?subject=Two", pair, 400, 31),
        ("faces?subject=Nobody", blank, 400, 28),
        ("faces", portrait, 400, 33),
        ("faces?subject=a%0Ab", portrait, 400, 26),
        ("faces?subject=John_Snow", portrait, 400, 0),  # It is enrolled as someone else.
        (f"faces/{UNKNOWN}/verify", portrait, 404, 44),
        ("faces/1/verify", portrait, 400, 26),
    ):
        reply = upload(known, f"{R}/{path}", picture, status)
        assert (path, set(reply), reply["code"]) == (path, {"message", "code"}, code)
    assert known.send("POST", f"{R}/recognize", 400, files={"other": b"x"}).json()["code"] == 34
    assert known.send("POST", f"{R}/subjects", 400, data="{").json()["code"] == 36
    assert send_json(known, f"{R}/recognize", {"file": f"{known.origin}/a.jpg"}, 400)["code"] == 26
    for body in ({}, {"subject": 1}, {"subject": " "}, []):
        assert send_json(known, f"{R}/subjects", body, 400)["code"] == 26


def test_no_route_answers_without_the_key(known, portrait):
    example = known.get(f"{R}/faces")["faces"][0]["image_id"]
    routes = {
        "GET": ["faces", f"faces/{example}/img", "subjects"],
        "PUT": ["subjects/Roy_Moore"],
        "DELETE": ["faces", f"faces/{example}", "subjects", "subjects/Roy_Moore"],
        "POST": [
            *("recognize", "faces?subject=A", "faces/delete", f"faces/{example}/verify", "subjects"),
            *("embeddings/recognize", f"embeddings/faces/{example}/verify", f"{API}/detection/detect"),
            *(f"{API}/verification/verify", f"{API}/verification/embeddings/verify"),
        ],
    }
    for key, status, code in ((None, 400, 20), ("secret", 400, 26), (UNKNOWN, 404, 10)):
        for method, paths in routes.items():
            for path in paths:
                whole = path if path.startswith("/") else f"{R}/{path}"
                reply = known.send(method, whole, status, {"x-api-key": key}, files={"file": b"x"})
                assert reply.json()["code"] == code
                assert "Roy" not in reply.text
    reply = known.send("GET", f"{API}/static/{UNKNOWN}/images/{example}", 404, {"x-api-key": None})
    assert reply.json()["code"] == 10
    assert known.get(f"{R}/faces")["total_elements"] == 4


def test_double_take_retrains_and_recognizes(serve, photos, blank):
    server = serve()

    def stream(path, picture, status):
        """Node sends a file that it reads as it goes in chunks."""
        head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'
        chunks = iter([head, picture.read_bytes(), b"\r\n--edge--\r\n"])
        kind = {"content-type": "multipart/form-data; boundary=edge"}
        return server.send("POST", f"{R}/{path}", status, kind, data=chunks).json()

    recognize = "recognize?face_plugins=undefined&det_prob_threshold=0.8"
    for deleted in (0, 2):
        assert server.send("DELETE", f"{R}/faces?subject=roy").json() == {"deleted": deleted}
        added = [stream("faces?subject=roy", picture, 201) for picture in photos["Roy_Moore"][:2]]
        face = stream(recognize, photos["Roy_Moore"][2], 200)["result"][0]
        assert face["subjects"][0]["subject"] == "roy"
        assert face["subjects"][0]["similarity"] > 0.6
    assert stream(recognize, blank, 400)["code"] == 28
    assert send_json(server, f"{R}/faces/delete", [UNKNOWN, added[1]["image_id"]]) == added[1:]
    assert server.send("DELETE", f"{R}/faces").json() == {"deleted": 1}


@pytest.mark.parametrize("has_album", [False, True])
def test_deleting_leaves_no_trace_and_spares_indexed_faces(serve, album, photos, has_album):
    server = serve(*[album] * has_album)
    picture = photos["Roy_Moore"][-1]  # The album lacks it.
    example = upload(server, f"{R}/faces", picture, 201, subject="Xerxes")["image_id"]
    upload(server, f"{R}/faces", photos["John_Snow"][-1], 201, subject="John")
    send_json(server, f"{R}/subjects/Xerxes", {"subject": "Quirinus"}, method="PUT")
    server.index()
    crop = server.send("GET", f"{R}/faces/{example}/img").content

    [(embedding,)] = query("SELECT embedding FROM faces WHERE picture != '' ORDER BY id LIMIT 1")
    traces = [embedding[:32], embedding[-32:], crop[100:132], crop[-64:-32], b"Xerxes", b"Quirinus"]
    assert all(trace in Path("a.db").read_bytes() for trace in traces)
    indexed = query("SELECT id FROM faces WHERE picture = ''")
    assert bool(indexed) == has_album

    assert server.send("DELETE", f"{R}/subjects/Quirinus").json() == {"subject": "Quirinus"}
    server.index()
    assert not any(trace in Path("a.db").read_bytes() for trace in traces)
    assert query("SELECT * FROM meta WHERE key = 'scrub_at'") == query("SELECT * FROM history") == []
    assert query("SELECT id FROM faces WHERE picture = ''") == indexed
    assert server.get(f"{R}/subjects") == {"subjects": ["John"]}

    assert upload(server, f"{R}/faces", picture, 201, subject="Quirinus")["image_id"] != example
    server.index()
    people = {person["name"]: person["faces"] for person in server.get("people")["people"]}
    assert people["Quirinus"] == (4 if has_album else 1)


def test_a_large_file_is_rewritten_only_after_a_pause(serve, portrait):
    server = serve()
    query("INSERT INTO meta VALUES ('ballast', zeroblob(17 << 20))")
    upload(server, f"{R}/faces", portrait, 201, subject="Roy")
    server.send("DELETE", f"{R}/subjects/Roy")
    query("DELETE FROM meta WHERE key = 'ballast'")
    server.index()
    assert Path("a.db").stat().st_size > 17 << 20
    query("UPDATE meta SET value = value - 120000 WHERE key = 'scrub_at'")
    server.index()
    assert Path("a.db").stat().st_size < 1 << 20
