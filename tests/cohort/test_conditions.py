"""Selecting lesions by side, change and size, in `extract` and in `cohort`. The reports are model-written."""

import json
from pathlib import Path

import polars as pl
import pytest

import radsift

GROWING = ("--finding", "lung_nodule", "--change", "worse", "--over-mm", "6")
NAME = "lung_nodule_worse_over_6mm"
REPORTS = [
    ("A1", "P1", "2024-01-05", "7 mm nodule in the right upper lobe."),
    ("A2", "P1", "2024-03-05", "The right upper lobe nodule measures 10 mm, previously 7 mm."),
    ("A3", "P2", "2024-01-05", "Stable 9 mm nodule in the lingula. Enlarging 4 mm right upper lobe nodule."),
    ("A4", "P3", "2024-02-05", "The left lower lobe nodule has grown."),
    ("A5", "P4", "2024-02-05", "The lungs are clear. Small left pleural effusion."),
    ("A6", "P5", "2024-02-05", "Possible enlarging 8 mm nodule in the left upper lobe."),
    ("A7", "P6", "2024-02-05", ""),
]


@pytest.mark.parametrize(
    ("text", "conditions", "flags"),
    [
        ("6 mm lung nodule.", {"over_mm": 6}, []),
        ("6.3 mm lung nodule.", {"over_mm": 6.3}, []),
        ("0.7 cm lung nodule.", {"over_mm": 6}, [False]),
        ("Lung nodule.", {"over_mm": 0}, [True]),
        ("Stable lung nodule.", {"over_mm": 6, "change": "worse"}, []),
        ("New lung nodule.", {"change": ["new", "worse"]}, [False]),
        ("9 mm right lung nodule. 4 mm left lung nodule.", {"side": "left", "over_mm": 6}, []),
        ("Bilateral pleural effusions.", {"side": "left"}, [False]),
        ("Pleural effusion.", {"side": "left"}, [True]),
        ("Bilateral lung nodules up to 9 mm.", {"side": "left", "over_mm": 6}, [True]),
        ("FINDINGS: Right effusion. IMPRESSION: Left effusion.", {"side": "left"}, [True, True]),
        ("9 mm lung nodule. Growth cannot be assessed.", {"change": "worse"}, [True]),
    ],
)
def test_a_lesion_meets_every_condition_or_is_flagged_if_it_might(text, conditions, flags):
    found = radsift.extract(["", text, "No nodule."], **conditions)
    assert [[each.needs_review for each in report] for report in found] == [[], flags, []]


@pytest.fixture
def run(run_cli):
    pl.DataFrame(REPORTS, ["id", "patient", "date", "text"], orient="row").write_csv("in.csv")

    def run(*arguments, code=0):
        done = run_cli(*arguments, "in.csv")
        assert done.code == code, done.err
        return json.loads(done.out) if "--json" in arguments else done.err

    return run


def test_extract_lists_the_cases_and_keeps_every_report(run):
    run("extract", *GROWING, "--out", "rows.csv")
    rows = pl.read_csv("rows.csv")
    assert rows["id"].to_list() == [report[0] for report in REPORTS]
    listed = rows.drop_nulls("finding").select("id", "needs_review").rows()
    assert listed == [("A1", True), ("A2", False), ("A4", True), ("A6", False)]


def test_patients_are_counted_dated_and_left_to_check(run):
    by_patient = ("--group", "patient", "--date", "date", "--json")
    found = run("cohort", "chest-ct", *GROWING, *by_patient, "--out", "list.csv", "--html", "page.html")
    assert ">2024-02</text>" in Path("page.html").read_text(encoding="utf-8")
    assert [(name, own["present"]["estimate"]) for name, own in found["prevalence"].items()] == [(NAME, 0.4)]
    assert found["to_check"] == {NAME: 1}
    assert [period["first"][NAME] for period in found["trend"]] == [0, 1, 1]
    listed = pl.read_csv("list.csv").select(NAME, f"{NAME}_first_date", f"{NAME}_to_check", "needs_review")
    assert listed.rows() == [
        (True, "2024-03-05", "A1", True),
        (False, None, None, False),
        (None, None, "A4", True),
        (False, None, None, False),
        (True, "2024-02-05", None, True),
        (None, None, None, True),
    ]
    firm = run("cohort", "chest-ct", *GROWING, *by_patient, "--uncertain", "negative")
    assert firm["prevalence"][NAME]["present"]["count"] == 1


def test_a_sample_for_the_same_conditions_corrects_the_count(run):
    run("cohort", "chest-ct", *GROWING, "--draw", "9", "--out", "drawn.csv")
    drawn = pl.read_csv("drawn.csv")
    assert drawn.columns == ["id", "text", NAME]
    drawn.with_columns(pl.col("id").is_in(["A2", "A4", "A6"]).cast(int).alias(NAME)).write_csv("sample.csv")
    found = run("cohort", "chest-ct", *GROWING, "--labels", "sample.csv", "--json", "--out", "list.csv")
    assert found["prevalence"][NAME]["present"]["estimate"] == pytest.approx(0.5)
    assert pl.read_csv("list.csv")[NAME].to_list() == [False, True, False, True, False, True, None]
    run("cohort", "chest-ct", *GROWING[:4], "--labels", "sample.csv", code=2)


def test_a_finding_narrows_the_tables_and_the_flags(run):
    found = run("cohort", "chest-ct", "--finding", "Pleural effusion", "--json", "--out", "list.csv")
    assert list(found["prevalence"]) == ["pleural_effusion"]
    assert Path("list.csv").read_text().splitlines()[5:7] == ["A5,true,false,", "A6,false,false,"]


def test_a_pack_of_your_own_takes_conditions(run):
    Path("pack.toml").write_text('[findings.fluid]\nterms = ["effusion"]')
    for side, count in (("left", 1), ("right", 0)):
        found = run("cohort", "pack.toml", "--finding", "fluid", "--side", side, "--json")
        assert found["prevalence"][f"fluid_{side}"]["present"]["count"] == count


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("chest-ct --over-mm 6", "need --finding"),
        ("chest-ct --finding thyroid_nodule", "whole-body"),
        ("chest-ct --finding lung_nodul", "Did you mean lung_nodule"),
        ("chest-ct --finding=", "blank"),
        ("chest-ct --finding lung_nodule --change growing", "new, worse, stable, better."),
        ("chest-ct --finding lung_nodule --change=", "blank"),
        ("chest-ct --finding lung_nodule --side left,right", "left or right"),
        ("chest-ct --finding lung_nodule --over-mm nan", "millimetres"),
        ("chest-xray --finding no_finding --side left", "no lesion"),
        ("followups --finding ct --side left", "need a pack"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(run, arguments, remedy):
    assert remedy in run("cohort", *arguments.split(), code=2)
