"""Who may use the server."""

import re
import socket
import uuid

import pytest

from servers import KEY

PUBLIC = {"/health", "/ready", "/openapi.json"}
NO_KEY = {"x-api-key": None}


def test_only_three_routes_answer_without_the_key(known, portrait):
    for path, methods in known.get("openapi.json")["paths"].items():
        for method in methods:
            for headers in (
                NO_KEY,
                {"x-api-key": KEY[:-1]},
                {"x-api-key": ""},
                NO_KEY | {"authorization": "Bearer "},
            ):
                reply = known.send(
                    method,
                    "/mien/v1" + re.sub(r"\{\w+\}", "1", path),
                    200 if path in PUBLIC else 401,
                    headers,
                )
                assert b"Roy" not in reply.content
    known.send("GET", f"people?key={KEY}", 401, NO_KEY)
    known.send("GET", "people", 200, NO_KEY | {"authorization": f"bearer {KEY}"})


def test_a_key_is_made_if_none_is_given_and_none_is_ever_logged(serve):
    made, given = serve(key=None), serve()
    assert made.address == f"{made.origin}/#key={uuid.UUID(made.key)}"
    assert given.address == given.origin + "/"
    made.send("GET", "people", 401, {"x-api-key": KEY})
    for server in (made, given):
        server.get("people")
        server.send("GET", f"faces/{server.key}", 400)
        assert server.key not in server.log() + server.send("GET", "metrics").text


def test_a_key_file_is_made_once_and_is_private(mien, serve, tmp_path):
    first = serve("--key-file", "key", key=None)
    key = (tmp_path / "key").read_text().strip()
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
    assert key not in first.address + first.log()
    first.get("people", 401)
    (tmp_path / "key").write_text(f"{key}\r\n")
    for server in (first, serve("--key-file", "key", key=None)):
        server.send("GET", "people", 200, {"x-api-key": key})
    for content in ("\n", key.encode("utf-16").decode("latin-1")):
        (tmp_path / "key").write_text(content)
        refused = mien(
            "serve", "a.db", "--listen", 0, "--key-file", "key", status=2, env={"MIEN_API_KEY": None}
        )
        assert "one line of plain ASCII" in refused.stderr


def test_it_listens_on_loopback_alone_by_default(mien, shared, tmp_path):
    assert "127.0.0.1:8000" in mien("serve", "--help").stdout
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = mien("serve", tmp_path / "a.db", "--listen", taken.getsockname()[1], status=2)
    assert "Address already in use" in result.stderr
    assert "HOST:PORT" in mien("serve", tmp_path / "a.db", "--listen", "here", status=2).stderr
    assert (
        "no such folder" in mien("serve", tmp_path / "a.db", tmp_path / "x", "--listen", 0, status=2).stderr
    )
    assert not (tmp_path / "a.db").exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.com"},
        {"host": "localhost.example.com:8000"},
        {"origin": "http://example.com"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "example.com", "origin": "http://example.com"},
    ],
)
def test_other_web_sites_are_refused(known, headers):
    reply = known.send("GET", "people", 403, headers)
    assert not any(name.lower().startswith("access-control") for name in reply.headers)


def test_a_reverse_proxy_needs_its_name_allowed(serve):
    proxied = {"host": "Faces.Example", "origin": "https://faces.example"}
    assert "--allow-host faces.example" in serve().send("POST", "session", 403, proxied).text
    assert (
        "; Secure"
        in serve("--allow-host", "faces.example").send("POST", "session", 200, proxied).headers["set-cookie"]
    )


def test_a_cookie_stands_for_the_key_only_on_our_own_pages(serve):
    server, other = serve(), serve()
    cookie = server.send("POST", "session", headers={"origin": server.origin}).headers["set-cookie"]
    assert "HttpOnly; SameSite=Strict" in cookie
    assert KEY not in cookie
    logged_in = NO_KEY | {"cookie": "theme=dark; " + cookie.split(";")[0]}
    server.send("GET", "people", 200, logged_in | {"sec-fetch-site": "same-origin"})
    server.send("GET", "people", 401, logged_in | {"sec-fetch-site": "same-site"})
    server.send("POST", "corrections/undo", 403, logged_in | {"origin": other.origin})
    server.send("GET", "people", 401, NO_KEY | {"cookie": logged_in["cookie"][:-1]})
    other.send("GET", "people", 401, logged_in | {"host": f"127.0.0.1:{server.port}"})
