"""Galleries as earlier versions wrote them."""

import sqlite3
from contextlib import closing

FORMAT_2 = {
    *("meta", "people", "faces", "crops", "contacts", "former_names", "photos", "face_groups", "sightings"),
    *("refusals", "past_faces", "markers", "people_by_name", "faces_by_person", "faces_by_picture"),
    *("contacts_by_uid", "photos_by_content", "face_groups_by_person", "unsettled_face_groups"),
    *("sightings_by_photo", "sightings_by_group", "sightings_by_content", "refusals_by_face"),
    "past_faces_by_group",
}
LATER_COLUMNS = {"past_faces": {"drawn_on"}}


def reduce_to_format_2(gallery):
    """Drops what later formats have added."""
    with closing(sqlite3.connect(gallery)) as database:
        parts = database.execute("SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
        for kind, name in parts.fetchall():
            if name not in FORMAT_2:
                database.execute(f"DROP {kind} IF EXISTS {name}")
        for table, columns in LATER_COLUMNS.items():
            for column in columns & {row[1] for row in database.execute(f"PRAGMA table_info({table})")}:
                database.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
        database.execute("PRAGMA user_version = 2")


def format_of(gallery):
    with closing(sqlite3.connect(gallery)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]
