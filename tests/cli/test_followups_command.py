import csv
import io
import json

import polars as pl
import pytest

import radsift

ROWS = [
    ("A1", "P1", "15/01/2024", "CT chest. There is a 7 mm lung nodule. Recommend CT in 6-12 months."),
    ("A2", "P2", "20/02/2024", "Chest radiograph. Pneumonia. Repeat radiograph in 6 weeks."),
    ("A3", "P1", "03/09/2024", "CT chest. The nodule has resolved."),
]
TRACKED = ("--date", "when", "--group", "mrn", "--as-of", "31 Dec 2024")


@pytest.fixture
def followups(run_cli, tmp_path):
    def run(*options, rows=ROWS):
        pl.DataFrame(rows, ["id", "mrn", "when", "text"], orient="row").write_csv(tmp_path / "in.csv")
        done = run_cli("followups", "in.csv", *options, *() if "--out" in options else ("--out", "-"))
        done.rows = list(csv.DictReader(io.StringIO(done.out)))
        return done

    return run


def test_the_command_gives_the_table_of_python(followups):
    ids, patients, dates, texts = zip(*ROWS, strict=True)
    table = radsift.followups(texts, dates, patients, ids=ids, as_of="2024-12-31").to_frame(ids)
    done = followups(*TRACKED)
    assert done.rows == list(csv.DictReader(io.StringIO(table.write_csv())))
    assert [row["status"] for row in done.rows] == ["done", "overdue", ""]
    assert "As of 2024-12-31: 1 done, 0 due, 1 overdue." in done.err


def test_the_patient_and_date_are_copied_only_on_request(followups):
    assert not {"mrn", "when"} & followups(*TRACKED).rows[0].keys()
    assert followups(*TRACKED, "--keep", "mrn").rows[0]["mrn"] == "P1"


def test_a_later_study_and_the_order_of_dates_are_found_across_batches(followups):
    between = [(f"B{at}", f"Q{at}", "01/01/2024", "Normal.") for at in range(25_000)]
    done = followups(
        *TRACKED,
        rows=[(*ROWS[0][:2], "01/02/2024", ROWS[0][3]), *between, (*ROWS[2][:2], "30/09/2024", ROWS[2][3])],
    )
    assert [done.rows[0][name] for name in ("due", "status", "done_by")] == ["2025-02-01", "done", "A3"]


def test_json_lines_have_the_words_behind_each_value(followups):
    first = json.loads(followups("--date", "when", "--out", "-.jsonl").out.splitlines()[0])
    assert (first["due"], first["spans"]["interval"]["text"]) == ("2025-01-15", "6-12 months")


def test_an_ambiguous_date_stops_it_until_the_order_is_given(followups, tmp_path):
    rows = [("A9", "P1", "03/04/2024", ROWS[0][3])]
    done = followups("--date", "when", "--out", "out.csv", rows=rows)
    assert (done.code, (tmp_path / "out.csv").exists()) == (2, False)
    assert "'03/04/2024' of report A9 is ambiguous" in done.err
    assert followups("--date", "when", "--date-order", "mdy", rows=rows).rows[0]["due"] == "2025-03-04"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--group", "mrn"), "--group needs --date"),
        (("--date", "when", "--as-of", "2024-01-01"), "need --group"),
        (("--date", "text"), "'text' holds no date"),
        ((*TRACKED[:4], "--as-of", "01/02/2025"), "as-of date is ambiguous"),
    ],
)
def test_a_mistake_is_named_without_the_report(followups, options, message):
    done = followups(*options)
    assert done.code == 2
    assert message in done.err
    assert "nodule" not in done.err
