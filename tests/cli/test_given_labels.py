"""From a first model, through corrections, to a final table that agrees with the user's labels."""

import csv
import json
import re
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from xlsxwriter import Workbook

import radsift

CLEAR, ILL = "The lungs are clear.", "Heart normal. Large left pneumothorax."


def write(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def read(name, *columns):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


@pytest.fixture
def cli(run_cli, trained):
    trained.save("model")
    rows = [
        ("1", CLEAR, "normal"),
        ("2", ILL, "Normal "),
        ("3", ILL, ""),
        ("4", "", "normal"),
        ("5", ILL, "?"),
    ]
    write("own.csv", "id,text,label", rows)
    write("export.csv", "id,text", [row[:2] for row in rows])
    write("labels.csv", "id,label", [row[::2] for row in rows])
    write("reviewed.csv", "id,text,label", [("1", CLEAR, "ABNORMAL"), ("2", ILL, ""), ("3", ILL, "normal")])
    return lambda line: run_cli(*line.split())


@pytest.mark.parametrize("earlier", ["own.csv", "export.csv --labels labels.csv"])
def test_later_labels_win_cell_by_cell(cli, earlier):
    done = cli(f"read {earlier} --labels reviewed.csv --keep label --out out.csv")
    assert read("out.csv", "label") == [("ABNORMAL",), ("Normal ",), ("normal",), ("normal",), ("?",)]
    assert "Labels from reviewed.csv: 1 added and 1 changed in 'label'." in done.err
    assert "no row in reviewed.csv" not in done.err


def test_a_review_belongs_to_the_report_that_was_seen_not_to_its_id(cli):
    write("other.csv", "id,text", [("1", "Two\nnodules.")])
    write("seen.csv", "id,text,label,reviewed_at", [("1", "Two\r\nnodules.", "abnormal", "2025-01-01")])
    cli("read own.csv other.csv --labels seen.csv --keep label --out out.csv")
    assert [row for row in read("out.csv", "id", "label") if row[0] == "1"] == [
        ("1", "normal"),
        ("1", "abnormal"),
    ]
    assert "with other text: 1" in cli("read own.csv --labels seen.csv --keep label --out out.csv").err


def test_retraining_keeps_the_earlier_labels(cli, examples):
    rows = [(at, *row) for at, row in enumerate(zip(examples.texts, examples.labels, strict=True))][:60]
    write("first.csv", "id,text,label", [(at, text, label * (at < 50)) for at, text, label in rows])
    write("fixes.csv", "id,label", [(0, "abnormal"), (1, "normal"), *(row[::2] for row in rows[50:])])
    assert cli("train first.csv --labels fixes.csv --label label --out second").code == 0
    texts, labels = examples.texts[:60], ["abnormal", "normal", *examples.labels[2:60]]
    expected = radsift.ReportClassifier().fit(texts, labels).predict_proba(texts)
    assert (radsift.load("second").predict_proba(texts) == expected).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train own.csv reviewed.csv --label label --out m", "'1' has one 'label' in own.csv and another"),
        ("train export.csv reviewed.csv --labels labels.csv --label label --out m", "the last --labels"),
        ("train own.csv --labels export.csv --label label --out m", "its labels would not be used"),
        ("train own.csv --labels labels.csv --label My Label --out m", "no file or folder Label. If it is"),
        ("train export.csv --label label --out m", "--labels FILE"),
        ("find own.csv --term mass --labels labels.csv --out o.csv", "--labels has no use here"),
        ("read own.csv --labels labels.csv --out o.csv", "--labels has no use here"),
        ("vectors own.csv --labels labels.csv --out o.vec", "--labels has no use here"),
        ("predict chest-xray own.csv --labels labels.csv --out o.csv", "its labels would not be used"),
        ("predict chest-xray own.csv --labels labels.csv --keep label --out o.csv", "any of the targets"),
        ("predict model own.csv --labels labels.csv --labels reviewed.csv --out reviewed.csv", "the input"),
        ("predict model own.csv --out answers", ".xlsx, .html"),
    ],
)
def test_labels_are_never_dropped_or_mixed_without_a_word(cli, line, message):
    before = set(Path().iterdir())
    done = cli(line)
    assert (done.code, set(Path().iterdir())) == (2, before)
    assert message in done.err


def test_the_final_table_has_the_given_labels(cli):
    done = cli("predict model own.csv --labels reviewed.csv --keep label --probabilities --out out.csv")
    assert read("out.csv", "label_given", "label", "label_source", "problem") == [
        ("ABNORMAL", "abnormal", "given", ""),
        ("Normal ", "normal", "given", ""),
        ("normal", "normal", "given", ""),
        ("normal", "normal", "given", "empty report"),
        ("?", "abnormal", "model", ""),
    ]
    rest = ("label_confidence", "label_evidence", "label_probability_normal", "needs_review")
    cli("predict model own.csv --keep LABEL --probabilities --out plain.csv")
    assert read("out.csv", *rest) == [("", "", "", "false")] * 4 + read("plain.csv", *rest)[4:]
    assert "no label: 0" in done.err
    assert read("plain.csv", "label_given", "label")[1] == ("Normal ", "abnormal")
    assert "label_source" not in Path("plain.csv").read_text()


def test_the_page_marks_given_labels(cli):
    cli("predict model own.csv --labels reviewed.csv --out out.html")
    reports = re.findall("<article.*?</article>", Path("out.html").read_text("utf-8"), re.DOTALL)
    assert [re.search("<b.*?>(.*?)<", each)[1] for each in reports] == [
        "abnormal",
        *["normal"] * 3,
        "abnormal",
    ]
    assert [(">given<" in each, "<mark" in each) for each in reports] == [(True, False)] * 4 + [(False, True)]


def test_a_packs_exported_labels_reach_json_and_layouts(cli):
    write("pack.csv", "id,pneumothorax", [("1", "1"), ("2", "No")])
    cli("predict chest-xray export.csv --labels pack.csv --out out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [(row["pneumothorax"], row["pneumothorax_source"], row["needs_review"]) for row in rows[:4]] == [
        ("present", "given", True),
        ("absent", "given", True),
        ("present", "model", False),
        (None, None, True),
    ]
    assert [len(row["pneumothorax_evidence"]) for row in rows[1:3]] == [0, 1]
    cli("predict chest-xray export.csv --labels pack.csv --layout chexpert --out out.csv")
    assert read("out.csv", "Pneumothorax")[:3] == [("1.0",), ("0.0",), ("1.0",)]


def test_the_stage_follows_the_given_categories(cli):
    rows = [
        ("1", "", "", "m1a", "", ("IVA", "derived", "true")),
        ("2", "T4", "N0", "M0", "", ("IIIA", "derived", "false")),
        ("3", "T4", "N0", "M0", "IA2", ("IIIA", "derived", "true")),
        ("4", "TX", "N0", "M0", "IB", ("IB", "given", "false")),
        ("5", "TX", "", "", "", ("", "", "true")),
        ("6", "", "", "", "IVB", ("IVB", "given", "true")),
        ("7", "", "", "", "", ("IA2", "model", "false")),
    ]
    write("ct.csv", "id,text", [(row[0], "A 15 mm carcinoma in the right upper lobe.") for row in rows])
    write("tnm.csv", "id,t,n,m,stage", [row[:-1] for row in rows])
    cli("predict lung-tnm8 ct.csv --labels tnm.csv --out out.csv")
    assert read("out.csv", "stage", "stage_source", "needs_review") == [row[-1] for row in rows]
    assert read("out.csv", "m", "m_rule", "stage_rule")[0] == ("M1a", "", "")


@pytest.mark.parametrize("options", ["", "--no-evidence"])
def test_no_finding_follows_the_given_findings(cli, options):
    rows = [
        ("1", CLEAR, "1", "", "absent"),
        ("2", CLEAR, "1", "1", "absent"),
        ("3", CLEAR, "-1", "", "absent"),
        ("4", CLEAR, "0", "0", "absent"),
        ("5", ILL, "0", "", "present"),
        ("6", f"{ILL} Large hiatal hernia.", "0", "", "absent"),
        ("7", f"{ILL} Left pleural effusion.", "0", "", "absent"),
        ("8", "", "0", "", ""),
    ]
    write("xr.csv", "id,text,pneumothorax,no_finding", [row[:-1] for row in rows])
    cli(f"predict chest-xray xr.csv --labels xr.csv {options} --out out.csv")
    assert read("out.csv", "no_finding") == [row[-1:] for row in rows]


def test_unknown_labels_and_earlier_answers_do_not_pass_for_given(cli):
    write("odd.csv", "id,label", [("2", ILL)])
    done = cli("predict model export.csv --labels odd.csv --out out.csv")
    assert (done.code, "report '2'" in done.err, "pneumothorax" in done.err) == (2, True, False)
    cli("predict model export.csv --keep text --out first.csv")
    assert "a model's answers" in cli("predict model first.csv --labels reviewed.csv --out out.csv").err


def test_a_workbook_comes_out_ready_to_read(cli):
    with Workbook("in.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        days = [datetime(2024, 5, 10), datetime(2024, 5, 10, 9, 30)]
        for at, row in enumerate([("text", "day"), *((ILL, day) for day in days)]):
            sheet.write_row(at, 0, row)
    cli("read in.xlsx --keep day --out out.xlsx")
    kept = [report.columns["day"] for report in radsift.read_reports("out.xlsx", keep="day")]
    assert kept == ["2024-05-10", "2024-05-10 09:30:00"]
    with zipfile.ZipFile("out.xlsx") as written:
        xml = written.read("xl/worksheets/sheet1.xml").decode()
    assert all(part in xml for part in ('<autoFilter ref="A1:D3"', 'state="frozen"', 'max="2" width="40'))
