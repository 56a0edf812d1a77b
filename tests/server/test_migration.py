"""The databases of earlier releases. Their README says what each holds."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

SAVED = Path(__file__).with_name("saved_databases")


@pytest.fixture
def earlier(database):
    return shutil.copy(SAVED / "schema-1.db", database)


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_every_report_and_decision_is_kept_and_only_stale_derived_labels_change(serve, earlier):
    kept = [
        "SELECT number, id, text, problem, version FROM reports",
        "SELECT report, version, target, label, answer, model, time, undone FROM decisions",
    ]
    before = [rows(earlier, query) for query in kept]
    with (SAVED / "schema-1.csv").open(encoding="utf-8-sig", newline="") as file:
        exported = list(csv.DictReader(file))

    serve("lung-tnm8").wait()
    page = serve("chest-xray")

    assert [rows(earlier, query) for query in kept] == before
    assert rows(earlier, "PRAGMA foreign_key_check") == []
    changes = {
        (old["id"], name): new[name]
        for old, new in zip(exported, page.exported(), strict=True)
        for name in old
        if old[name] != new[name]
    }
    no_findings = {(name, "no_finding"): "0" for name in ("missed", "open", "heart")}
    assert changes == no_findings | {("corrected", "stage"): "IIIA"}


def test_the_review_goes_on_where_it_stopped(serve, earlier):
    page = serve("chest-xray")
    page.wait()
    assert page.ids(status="reviewed", order="loaded") == ["clear", "hernia", "missed"]
    assert page.undo().json()["targets"] == ["pneumothorax"]
    assert page.exported("pneumothorax", "no_finding")["missed"] == ("0", "1")
    uploads = {upload["name"]: upload["reports"] for upload in page.get("uploads")}
    assert uploads == {"first.csv": 4, "second.csv": 1, "ct.csv": 3, "labels.csv": 1}
    assert page.remove("labels.csv") == {"removed": 0, "kept": 1, "unlabelled": 1}
    assert page.remove("second.csv")["removed"] == 1
    assert page.load({"new": "No effusion."})["added"] == 1


def test_a_migrated_database_is_laid_out_like_a_new_one(earlier, tmp_path):
    from radsift.worklist.database import Database

    layout = (
        "SELECT own.type, own.name, CASE WHEN own.type != 'table' THEN sql END, part.* "
        "FROM sqlite_master AS own LEFT JOIN pragma_table_info(own.name) AS part ORDER BY own.name, cid"
    )
    for path in (earlier, tmp_path / "new.db"):
        Database(path).close()
    assert rows(earlier, layout) == rows(tmp_path / "new.db", layout)
