"""Immich's calls to its machine-learning server, replayed."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image, ImageFilter

from servers import Server

NO_KEY = {"x-api-key": None}
FACES = "facial-recognition"
CLIP = {"clip": {"textual": {"modelName": "ViT-B-32__openai"}}}


class Upstream(BaseHTTPRequestHandler):
    """Stands for Immich's own server."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append((self.path, self.headers["content-type"], body))
        if b"hang up" not in body:
            self.send_response(500 if b"fail" in body else 200)
            self.end_headers()
            self.wfile.write(b'{"clip": "[0.5]"}')

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def upstream():
    with HTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def immich(mien, gallery, upstream):
    with Server(mien, gallery, "--immich", f"http://127.0.0.1:{upstream.server_port}/") as server:
        yield server


def face_task(min_score=0.7):
    model = {"modelName": "buffalo_l"}
    return {FACES: {"detection": model | {"options": {"minScore": min_score}}, "recognition": model}}


def predict(server, entries, status=200, **inputs):
    parts = {name: ("blob" if name == "image" else None, value) for name, value in inputs.items()}
    parts["entries"] = (None, entries if isinstance(entries, str) else json.dumps(entries))
    return server.send("POST", "/predict", status, NO_KEY, files=parts)


def jpeg(image, **options):
    image.save(file := io.BytesIO(), "JPEG", quality=95, **options)
    return file.getvalue()


def test_faces_come_as_immich_stores_them(immich, upstream, pair, blank):
    assert immich.send("GET", "/ping", 200, NO_KEY).text == "pong"
    response = predict(immich, face_task(), image=pair.read_bytes())
    assert "Roy" not in response.text
    reply = response.json()
    faces = sorted(reply.pop(FACES), key=lambda face: face["boundingBox"]["x1"])
    assert reply == {"imageHeight": 250, "imageWidth": 500}
    own_faces = sorted(immich.post("embed", pair)["faces"], key=lambda face: face["box"][0])
    for face, own in zip(faces, own_faces, strict=True):
        assert set(face) == {"boundingBox", "embedding", "score"}
        x, y, width, height = own["box"]
        edges = [face["boundingBox"][edge] for edge in ("x1", "y1", "x2", "y2")]
        assert edges == pytest.approx([x, y, x + width, y + height], abs=0.52)
        assert {type(edge) for edge in edges} == {int}
        padded = own["embedding"] + [0] * (512 - len(own["embedding"]))
        assert json.loads(face["embedding"]) == pytest.approx(padded, abs=1e-5)
    assert predict(immich, face_task(1), image=pair.read_bytes()).json()[FACES] == []
    assert predict(immich, face_task(), image=blank.read_bytes()).json()[FACES] == []
    assert not any(FACES.encode() in body for _, _, body in upstream.received)


def test_exif_rotation_is_not_applied(immich, pair):
    exif = Image.Exif()
    exif[0x0112] = 6
    plain, tagged = (
        predict(immich, face_task(), image=jpeg(Image.open(pair), **options)).json()
        for options in ({}, {"exif": exif})
    )
    assert tagged == plain
    assert len(plain[FACES]) == 2


def test_a_poor_face_is_dropped(immich, portrait, place):
    blurred = jpeg(Image.open(portrait).filter(ImageFilter.GaussianBlur(6)))
    [own] = immich.post("embed", place("a.jpg", blurred))["faces"]
    assert own["quality"] < 0.3
    assert predict(immich, face_task(0.1), image=blurred).json()[FACES] == []


def test_other_tasks_are_passed_on_as_they_came(immich, upstream, portrait):
    ocr = {"ocr": {"detection": {"modelName": "a"}, "recognition": {"modelName": "a"}}}
    for entries, inputs in ((CLIP, {"text": "a café"}), (ocr, {"image": portrait.read_bytes()})):
        response = predict(immich, entries, **inputs)
        assert response.json() == {"clip": "[0.5]"}
        sent = response.request
        assert upstream.received[-1] == ("/predict", sent.headers["content-type"], sent.body)
    predict(immich, CLIP, 500, text="fail")
    predict(immich, CLIP, 503, text="hang up")


def test_bad_requests(immich, portrait):
    image = portrait.read_bytes()
    for entries in ("", "{", "[]", "{}", {FACES: 1}, face_task("high"), face_task() | CLIP):
        predict(immich, entries, 422, image=image)
    predict(immich, face_task(), 400)
    predict(immich, face_task(), 400, text="a")
    predict(immich, CLIP, 400)
    predict(immich, face_task(), 422, image=b"no picture")


def test_the_routes_exist_only_on_request(mien, known, gallery, immich, portrait):
    known.send("GET", "/ping", 404, NO_KEY)
    predict(known, face_task(), 404, image=portrait.read_bytes())
    immich.send("GET", "people", 401, NO_KEY)
    assert "http://" in mien("serve", gallery, "--listen", 0, "--immich", "ml:3003", status=2).stderr
