"""Reports that are stored version by version, and fetched as they change. All are model-written."""

import json
import random
import sqlite3
import threading
from contextlib import closing

import pytest

import radsift

CLEAR, WET = "No effusion.", "Left effusion."


def mdm(event, number, text, parent="", hour=10):
    return (
        f"MSH|^~\\&|RIS|MAIN|||20260102{hour}0000||MDM^{event}|{number}{hour}|P|2.5\r"
        f"TXA|1|DI||||||||||{number}|{parent}||||AU\rOBX|1|TX|||{text}||||||F\r"
    ).encode()


def effusions(page):
    return [answers["effusion"]["label"] for (answers,) in page.stored("answers")]


def test_a_correction_after_a_restart_changes_the_report_and_outdates_its_review(serve, pack, oru):
    page = serve(pack)
    assert page.post(oru("A1", CLEAR)) == ["added"]
    page.wait()
    seen = page.accept("A1")
    assert page.ids(status="all", search="left") == []

    page = serve(pack)
    assert page.post(oru("A1", WET, "C", 11)) == ["changed"]
    (report,) = page.fetch()["reports"]
    assert (report["number"], report["status"], report["revision"]) == (seen["number"], "corrected", 2)
    assert (report["answers"]["effusion"]["label"], report["decisions"]) == ("present", {})
    assert report["outdated"]["effusion"]["label"] == "0"
    assert page.report("A1")["outdated"]["text"] == CLEAR
    assert page.ids(status="outdated") == page.ids(status="open", search="left") == ["A1"]
    assert page.decide(seen["number"], seen["version"], effusion="0").status_code == 409
    assert page.undo().status_code == page.redo().status_code == 422
    assert page.http.get("/worklist/reviewed.csv").status_code == 422

    page.accept("A1")
    assert page.ids(status="outdated") == []
    assert page.exported("text", "effusion") == {"A1": (WET, "1")}


def test_a_message_sent_again_never_undoes_a_correction(serve, pack, oru):
    page = serve(pack)
    first = oru("A1", CLEAR, hour=None, sent="20260102100000")
    assert page.post(first) + page.post(first) == ["added", "repeat"]
    assert page.post(oru("A1", WET, "C", None, sent="20260102110000")) == ["changed"]
    assert page.post(first.replace(b"100000", b"120000")) == ["repeat"]
    assert page.post(oru("A1", CLEAR, "P", 9)) == ["unchanged"]
    assert page.stored("text", "status") == [(WET, "corrected")]


def test_signing_the_same_text_keeps_the_review(serve, pack, oru):
    page = serve(pack)
    page.post(oru("A1", CLEAR, "P"))
    page.wait()
    page.accept("A1")
    after = page.fetch()["next"]
    assert page.post(oru("A1", "", "F", 11, mark="U")) == ["changed"]
    (report,) = page.fetch(after=after)["reports"]
    assert (report["status"], report["reviewed"], report["outdated"]) == ("final", True, None)


def test_an_addendum_is_joined_and_a_cancellation_takes_the_labels(serve, pack, oru):
    page = serve(pack)
    page.post(oru("A1", "No pneumothorax."))
    page.post(oru("A1", WET, "C", 11, mark="B"))
    assert page.stored("text") == [(f"No pneumothorax.\n\nADDENDUM: {WET}",)]
    page.accept("A1")
    page.post(oru("A1", "", "X", 12))
    ((status, problem, outdated),) = page.stored("status", "problem", "outdated")
    assert (status, problem[:9], outdated["effusion"]["label"]) == ("withdrawn", "withdrawn", "1")
    assert effusions(page) == [None]
    page.post(oru("A1", CLEAR, "F", 13))
    assert effusions(page) == ["absent"]


def test_documents_that_add_to_replace_and_cancel_each_other_are_one_report(serve, pack):
    page = serve(pack)
    page.post(mdm("T06", "D2", WET, "D1", 11))
    assert page.stored("problem")[0][0].startswith("incomplete")
    page.post(mdm("T02", "D1", "No pneumothorax."))
    assert page.stored("number", "text") == [(1, f"No pneumothorax.\n\nADDENDUM: {WET}")]
    page.post(mdm("T11", "D2", "", "D1", 12))
    assert page.stored("number", "text") == [(1, "No pneumothorax.")]
    page.post(mdm("T10", "D3", CLEAR, "D1", 13))
    assert page.stored("number", "text", "problem") == [(1, CLEAR, None)]


def test_versions_in_any_order_end_as_a_file_of_them_reads(serve, pack, oru, tmp_path):
    page, chance, messages = serve(pack), random.Random(0), []
    for study in range(40):
        own = []
        for hour in range(10, 10 + chance.randint(1, 5)):
            status, mark = chance.choice(["PP", "FF", "FF", "CC", "CB", "XX", "FU"])
            text = "" if mark in "XU" else f"Effusion of {hour} mm."
            own.append(
                oru(f"S{study}", text, status, hour, mark=mark, exam=chance.choice(["CT", "CT", "MR"]))
            )
        messages += own + own[:1]
    chance.shuffle(messages)
    for message in messages:
        page.post(message)
    (tmp_path / "all.hl7").write_bytes(b"".join(dict.fromkeys(messages)))
    expected = [
        (each.id, each.text) for each in radsift.read_reports(tmp_path / "all.hl7") if not each.problem
    ]
    stored = page.stored("id", "text", "problem")
    assert sorted(each[:2] for each in stored if not each[2]) == sorted(expected)
    assert len({each[0] for each in stored}) == 40


def test_json_and_fhir_follow_the_same_rules(serve, pack):
    page = serve(pack)
    first = {"id": "007", "text": CLEAR}
    assert page.post(first, first, first | {"source": "other"}) == ["added", "repeat", "added"]
    assert page.post(first | {"text": WET}, first) == ["changed", "repeat"]
    assert page.post({"id": "007", "source": "other", "status": "cancelled"}) == ["changed"]
    assert effusions(page) == ["present", None]
    assert page.post(first | {"time": "2999-01-01T00:00:00Z"}) == ["changed"]
    resource = {"resourceType": "DiagnosticReport", "id": "f", "status": "final", "conclusion": CLEAR}
    for each in (resource, resource, resource | {"status": "corrected", "conclusion": WET}):
        page.post(json.dumps(each).encode())
    assert effusions(page) == ["absent", None, "present"]


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        ({"text": "SECRET"}, 422),
        ({"id": "B", "text": "SECRET", "status": "SECRET"}, 422),
        ({"id": "B", "text": "S\0E\0C\0R\0E\0T\0"}, 400),
    ],
)
def test_a_request_is_stored_whole_or_not_at_all(serve, pack, bad, status):
    page = serve(pack)
    reply = page.http.post("/v1/reports", json={"reports": [{"id": "A", "text": CLEAR}, bad]})
    assert (reply.status_code, page.stored("id")) == (status, [])
    assert "SECRET" not in reply.text
    assert page.metrics()["messages_refused_total", "unreadable", "http"] == 1


def test_one_number_for_every_report_is_refused_at_the_limit(serve, pack, monkeypatch):
    monkeypatch.setattr("radsift.worklist.receiving.MOST_VERSIONS", 3)
    reports = [{"id": "0", "text": f"Effusion of {size} mm."} for size in range(4)]
    reply = serve(pack).http.post("/v1/reports", json={"reports": reports})
    assert "limit of 3 versions" in reply.json()["detail"]


def test_a_program_gets_each_change_once_and_the_fingerprint_of_each_answer(serve, pack):
    page = serve(pack)
    page.post(*({"id": name, "text": CLEAR} for name in "ABC"))
    first = page.fetch(limit=2)
    second = page.fetch(after=first["next"], limit=2)
    assert [([each["id"] for each in own["reports"]], own["more"]) for own in (first, second)] == [
        (["A", "B"], True),
        (["C"], False),
    ]
    assert "text" not in first["reports"][0]
    assert page.fetch(after=second["next"]) == {"reports": [], "next": second["next"], "more": False}
    page.correct("B", effusion="1")
    decided = page.fetch(after=second["next"])
    assert [each["decisions"]["effusion"]["label"] for each in decided["reports"]] == ["1"]
    page.undo()
    undone = page.fetch(after=decided["next"])
    assert [each["decisions"] for each in undone["reports"]] == [{}]
    assert page.http.get("/v1/reports", params={"after": undone["next"] + 1}).status_code == 422

    after, seen = undone["next"], []
    for name in ("chest-xray", pack):
        page = serve(name)
        changes = page.fetch(after=after)
        classified = page.http.post("/v1/classify", json={"reports": [{"text": WET}]}).json()["results"]
        seen.append(page.http.get("/v1/model").json()["fingerprint"])
        assert [each["fingerprint"] for each in changes["reports"] + classified] == seen[-1:] * 4
        after = changes["next"]
    assert seen[0] != seen[1] == first["reports"][0]["fingerprint"]


def test_an_uploaded_report_is_taken_over_by_the_feed_and_a_removed_one_is_announced(serve, pack, oru):
    page = serve(pack)
    page.load({"A1": CLEAR, "A2": CLEAR})
    page.post(oru("A1", CLEAR))
    assert page.remove("reports.jsonl")["removed"] == 1
    page.post(oru("A1", WET, "C", 11))
    assert page.stored("number", "status") == [(1, "corrected"), (2, "removed")]


def test_a_report_corrected_while_the_model_reads_it_gets_the_answer_to_its_new_text(
    serve, pack, monkeypatch
):
    from radsift.rules.term_pack import TermPack

    is_reading, may_answer, classify = threading.Event(), threading.Event(), TermPack.classify

    def slow(self, texts, **options):
        is_reading.set()
        may_answer.wait(30)
        return classify(self, texts, **options)

    monkeypatch.setattr(TermPack, "classify", slow)
    page = serve(pack)
    page.post({"id": "A", "text": CLEAR})
    assert is_reading.wait(30)
    page.post({"id": "A", "text": WET})
    assert page.metrics()["backlog_reports",] == 1
    may_answer.set()
    assert effusions(page) == ["present"]


def test_an_arrival_is_labelled_before_an_older_backlog(serve, pack, monkeypatch):
    from radsift.rules.term_pack import TermPack

    page, calls, classify = serve(pack), [], TermPack.classify

    def noted(self, texts, **options):
        calls.append(texts)
        if len(calls) == 1:
            page.post({"id": "live", "text": WET})
        return classify(self, texts, **options)

    monkeypatch.setattr(TermPack, "classify", noted)
    page.load(dict.fromkeys(map(str, range(100)), CLEAR))
    assert (calls[1][0], sum(map(len, calls))) == (WET, 101)


def test_metrics_show_messages_and_the_shares_of_labels(serve, pack, oru, database):
    page = serve(pack)
    for number, text in enumerate((CLEAR, WET, WET, "Possible effusion.")):
        page.post(oru(f"A{number}", text))
    page.http.post("/v1/classify", json={"reports": [{"text": WET}]})
    page.wait()
    metrics = page.metrics()
    assert metrics["messages_taken_total", "http"] == metrics["acknowledge_seconds_count", "http"] == 4
    assert metrics["labels_total", "present", "effusion", "classify"] == 1
    metrics = serve(pack).metrics()
    assert (metrics["backlog_reports",], metrics["flagged_share",]) == (0, 0.25)
    assert metrics["label_share", "present", "effusion"] == 0.5
    assert page.http.get("/metrics", headers={"authorization": ""}).status_code == 401
    with closing(sqlite3.connect(database)) as db:
        assert "MRN7654321" not in "".join(db.iterdump())


def viewed(database, columns):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(f"SELECT {columns} FROM stored_reports ORDER BY number").fetchall()


def test_the_view_has_each_report_as_it_stands_with_its_decisions(serve, pack, oru, database):
    page = serve(pack, keeps_patient=True)
    page.post(oru("A1", CLEAR).replace(b"CXR|||", b"CXR^Chest|||20251230"))
    page.post({"id": "A2", "text": WET, "patient": 7, "date": "2025-01-05", "exam": "CT"})
    page.wait()
    page.correct("A1", effusion="1")
    assert viewed(database, "id, patient, date, procedure, decisions") == [
        ("A1", "MRN7654321", "2025-12-30", "Chest", '{"effusion":"1"}'),
        ("A2", "7", "2025-01-05", "CT", None),
    ]
    page.post(oru("A1", WET, "C", 11).replace(b"MRN7654321", b"MRN2"))
    page.post({"id": "A2", "status": "cancelled"})
    assert viewed(database, "status, patient, decisions, problem NOTNULL, text") == [
        ("corrected", "MRN2", None, 0, WET),
        ("withdrawn", "7", None, 1, WET),
    ]


def test_two_hospitals_patients_with_one_number_stay_apart(serve, pack, oru, database):
    page = serve(pack, keeps_patient=True)
    for number, patient in enumerate([b"1^^^EAST", b"1^^^WEST", b"2^^^EAST"]):
        page.post(oru(f"A{number}", CLEAR).replace(b"MRN7654321", patient))
    assert viewed(database, "patient") == [("1^^^EAST",), ("1^^^WEST",), ("2",)]


def test_the_patient_is_stored_only_when_asked_for(serve, pack, oru, database):
    page = serve(pack)
    page.post(oru("A1", CLEAR))
    page.post({"id": "A2", "text": WET, "patient": "MRN7654321"})
    assert viewed(database, "patient") == [(None,), (None,)]
    assert not any(b"MRN7654321" in path.read_bytes() for path in database.parent.glob(f"{database.name}*"))


def test_cancelled_and_replaced_reports_lose_their_answers_in_a_table(serve, pack, oru, database, run_cli):
    def answers():
        source = (f"sqlite:///{database}", "--query", "SELECT * FROM stored_reports")
        done = run_cli("predict", str(pack), *source, "--out", "sqlite:///out.db", "--table", "answers")
        assert done.code == 0, done.err
        with closing(sqlite3.connect("out.db")) as db:
            return dict(db.execute("SELECT id, effusion FROM answers"))

    page = serve(pack)
    page.post(oru("A1", WET))
    page.post(mdm("T02", "D1", WET))
    assert answers() == {"A1": "present", "D1": "present"}
    page.post(oru("A1", "", "X", 11))
    page.post(mdm("T10", "D2", CLEAR, "D1", 11))
    assert answers() == {"A1": None, "D1": None, "D2": "absent"}
