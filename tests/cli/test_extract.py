import csv
import io
import json

import polars as pl
import pytest

import radsift

COLUMNS = [
    *("id", "finding", "status", "certainty", "side", "site", "size_mm", "prior_size_mm", "change"),
    *("severity", "evidence", "needs_review", "problem"),
]
REPORTS = {
    "007": "A 6 mm nodule in the right upper lobe and a 4 mm one in the lingula. No pneumothorax.",
    "clear": "The lungs are clear.",
    "empty": "",
    "日本": "𠮷田様。右肺上葉に12mmの結節を認めます。",
    "drain": "Small left pleural effusion, decreased. A right chest drain is in place.",
}


@pytest.fixture
def extract(run_cli, tmp_path):
    table = {
        "id": list(REPORTS),
        "text": list(REPORTS.values()),
        "Site": list("ABCDE"),
        "ward": ["v", "=w", "x", "y", "z"],
    }
    pl.DataFrame(table).write_csv(tmp_path / "in.csv")

    def run(*options):
        done = run_cli("extract", "in.csv", *options, *() if "--out" in options else ("--out", "-"))
        done.rows = list(csv.DictReader(io.StringIO(done.out)))
        return done

    return run


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_each_finding_has_a_row_and_no_report_is_dropped(extract):
    done = extract()
    assert list(done.rows[0]) == COLUMNS
    assert cells(done.rows[:6], "id", "finding", "side", "size_mm", "change", "needs_review") == [
        ("007", "lung_nodule", "right", "6.0", "", "false"),
        ("007", "lung_nodule", "left", "4.0", "", "false"),
        ("clear", "", "", "", "", "false"),
        ("empty", "", "", "", "", "true"),
        ("日本", "lung_nodule", "right", "12.0", "", "false"),
        ("drain", "pleural_effusion", "left", "", "better", "false"),
    ]
    assert [row["id"] for row in done.rows if row["problem"]] == ["empty"]
    assert done.rows[5]["evidence"] == "Small left pleural effusion, decreased."
    assert (
        f"Reports: 5. Findings: {len(done.rows) - 2}. Reports needing review: 1. With a problem: 1."
        in done.err
    )


def test_findings_terms_and_statuses_are_chosen(extract):
    done = extract("--finding", "Pneumothorax,cardiomegaly", "--term", "Chest drain,stent", "--status", "all")
    assert [row for row in cells(done.rows, "id", "finding", "status", "side") if row[1]] == [
        ("007", "pneumothorax", "absent", ""),
        ("drain", "Chest drain", "present", "right"),
    ]
    assert "Chest drain: 1 listed.\nstent: listed for no report." in done.err
    assert not any(row["finding"] for row in extract("--finding", "pneumothorax").rows)


def test_kept_columns_follow_and_never_take_a_finding_s_place(extract):
    rows = extract("--keep", "ward,Site").rows
    assert list(rows[0]) == [*COLUMNS, "ward", "Site_given"]
    assert cells(rows[1:3], "ward", "Site_given", "site") == [("v", "A", "lingula"), ("'=w", "B", "")]


def test_every_format_has_the_rows_that_python_gives(extract, tmp_path):
    expected = radsift.extract(list(REPORTS.values())).to_frame(list(REPORTS))
    for name in ("a.parquet", "a.jsonl", "a.xlsx"):
        assert extract("--out", name).code == 0
    assert pl.read_parquet(tmp_path / "a.parquet").equals(expected)
    sheet = pl.read_excel(tmp_path / "a.xlsx", schema_overrides={"id": pl.String})
    assert sheet["id", "finding", "evidence"].equals(expected["id", "finding", "evidence"])
    lines = list(map(json.loads, (tmp_path / "a.jsonl").read_text("utf-8").splitlines()))
    spans = [line.pop("spans") for line in lines]
    assert lines == expected.to_dicts()
    assert [own and own["size_mm"]["text"] for own in spans[:5]] == ["6 mm", "4 mm", None, None, "12mm"]
    for line, own in zip(lines, spans, strict=True):
        for span in filter(None, (own or {}).values()):
            assert REPORTS[line["id"]][span["start"] : span["end"]] == span["text"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl", "a.html"])
def test_an_input_with_nothing_to_list_is_written(extract, tmp_path, name):
    assert "Findings: 0." in extract("--term", "stent", "--out", name).err
    assert (tmp_path / name).stat().st_size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--finding", "pleural_efusion"], "Did you mean pleural_effusion"),
        (["--status", "positive"], "no status named 'positive'"),
        (["--finding", ""], "finding is blank"),
        (["--term", " , "], "term is blank"),
        (["--finding", "pneumothorax", "--term", "pneumothorax"], "listed twice"),
        (["--keep", "age"], "age"),
        (["--out", "in.csv"], "would replace the input"),
        (["--out", "mine.csv"], "no record of writing it"),
        (["--out", "a.doc"], "Cannot tell the format"),
    ],
)
def test_mistakes_are_refused_and_nothing_is_written(extract, tmp_path, options, message):
    (tmp_path / "mine.csv").write_text("mine")
    done = extract(*options)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert sorted(path.name for path in tmp_path.glob("*")) == ["in.csv", "mine.csv"]
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_a_reader_s_problem_is_kept(run_cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": "a", "text": "Left pneumothorax."}\n{"id": "b", "te\n')
    rows = list(csv.DictReader(io.StringIO(run_cli("extract", "in.jsonl", "--out", "-").out)))
    assert cells(rows, "finding", "needs_review") == [("pneumothorax", "false"), ("", "true")]
    assert rows[1]["problem"].startswith("unreadable: ")


def test_the_names_are_listed(run_cli):
    assert {"lung_nodule", "pleural_effusion"} < set(run_cli("extract", "--list-findings").out.split())
