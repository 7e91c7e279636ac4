"""The contact sheet, and names that must stay text."""

import base64
import csv
import io
import os
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

from PIL import Image

NAMES = ["</h2><script>alert('x')</script>", '=HYPERLINK("a","b") &amp; ]]>', "김민준 محمد Zoë"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, tag, attribute):
        return [attributes[attribute] for name, attributes in self.tags if name == tag]


def test_shows_every_face_and_needs_no_other_file(mien, album, index, stored):
    odd = album / os.fsdecode(b'"><img src=x> #%\xff.jpg')
    (album / "Roy_Moore/2.jpg").rename(odd)
    index()
    assert mien("faces", "a.db", "--html", "a.html").stdout == ""
    page = Page("a.html")
    sources = page.values("img", "src")
    assert len(sources) == sum(len(photo["faces"]) for photo in mien("faces", "a.db", "--json").lines)
    for source in sources:
        data = base64.b64decode(source.removeprefix("data:image/jpeg;base64,"), validate=True)
        assert Image.open(io.BytesIO(data)).size == (112, 112)
    assert b"file://" + os.fsencode(odd) in map(unquote_to_bytes, page.values("a", "href"))
    assert f"Group {stored()['John_Snow/0']['group']} " in page.texts


def test_names_stay_text(mien, album, photos, index, stored):
    index()
    for person, name in zip(photos, NAMES, strict=True):
        mien("people", "a.db", "name", stored()[f"{person}/0"]["group"], name)
    listed = mien("faces", "a.db", "--html", "a.html", "--write-xmp", "--csv").stdout
    page = Page("a.html")
    assert set(NAMES) <= set(page.texts)
    assert "script" not in dict(page.tags)
    for table in (listed, mien("people", "a.db", "--csv").stdout):
        assert {row["name"] for row in csv.DictReader(io.StringIO(table))} - {""} == {
            NAMES[0],
            "'" + NAMES[1],
            NAMES[2],
        }
    for person, name in zip(photos, NAMES, strict=True):
        elements = ElementTree.parse(album / f"{person}/0.jpg.xmp").iter()
        assert any(name in (element.text, *element.attrib.values()) for element in elements)


def test_overwrites_neither_gallery_nor_photo(mien, album, index):
    index()
    for target in (Path("a.db"), album / "Roy_Moore/0.jpg"):
        before = target.read_bytes()
        mien("faces", "a.db", "--html", target, status=2)
        assert target.read_bytes() == before
