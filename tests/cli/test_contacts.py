"""Enrolment from an address book."""

import base64
import csv
import io
import textwrap


def card(version, photo, *lines):
    start = {
        "2.1": "PHOTO;ENCODING=BASE64;JPEG:",
        "3.0": "PHOTO;ENCODING=b;TYPE=JPEG:",
        "4.0": "PHOTO:data:image/jpeg;base64,",
    }
    if photo:
        lines += ("\r\n ".join(textwrap.wrap(start[version] + base64.b64encode(photo).decode(), 74)),)
    return "\r\n".join(["BEGIN:VCARD", f"VERSION:{version}", *lines, "", "END:VCARD", ""])


def test_matches_carry_the_contact(mien, photos, place, album, index, stored):
    roy, john, ann = (files[3].read_bytes() for files in photos.values())
    cards = [
        card("2.1", roy, "FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Ren=C3=A9", "EMAIL;HOME:r@example.org"),
        card("3.0", john, "FN:Sam", "UID:one", "item1.EMAIL;type=INTERNET:j@example.org"),
        card("4.0", ann, "FN:Sam", "UID:urn:uuid:2"),
        card("3.0", None, "FN:Has no photo"),
    ]
    wanted = [("René", None, "r@example.org"), ("Sam", "one", "j@example.org"), ("Sam", "urn:uuid:2", None)]
    book = place("book.vcf", "".join(cards).encode())
    index()
    first = mien("enroll", "a.db", book).stderr
    assert "3 faces of 3 people added" in first
    assert "1 contact has no photo" in first
    assert "0 faces added, 3 already there" in mien("enroll", "a.db", book).stderr

    def contacts(faces):
        return [(face["name"], face["uid"] or None, face["email"] or None) for face in faces]

    files = [files[0] for files in photos.values()]
    found = [photo["faces"][0] for photo in mien("identify", "a.db", *files, "--top", 1, "--json").lines]
    assert contacts(found) == contacts(face["matches"][0] for face in found) == wanted
    table = csv.DictReader(io.StringIO(mien("identify", "a.db", *files, "--top", 2, "--csv").stdout))
    assert contacts(row for row in table if row["name"]) == wanted
    assert contacts(stored()[f"{name}/0"] for name in photos) == wanted


def test_a_bad_card_costs_no_other(mien, portrait, blank, place):
    link = card("3.0", None, "FN:Has a link", "PHOTO;VALUE=uri:https://example.org/a.jpg")
    cards = [card("3.0", blank.read_bytes(), "FN:Cat"), link, card("3.0", portrait.read_bytes(), "FN:Roy")]
    result = mien("enroll", "a.db", place("book.vcf", "".join(cards).encode()), "--json", status=1)
    assert "book.vcf, line 1: no face" in result.stderr
    assert "link" in result.lines[0]["error"]
    assert result.lines[2]["faces"][0]["name"] == "Roy"
