from datetime import date

import pytest

import radsift

NODULE = "CT CHEST\nThere is a 7 mm lung nodule. Recommend CT in 6-12 months."


def track(first, *later, as_of="2025-06-01", **options):
    """The first report is of 1 March 2024. A later one is its day, its text and perhaps its patient."""
    days, texts, patients = zip(
        ("2024-03-01", first, "p"), *((*each, "p")[:3] for each in later), strict=True
    )
    return radsift.followups(texts, days, patients, as_of=as_of, **options)[0][0]


@pytest.mark.parametrize(
    ("interval", "due"),
    [("6 weeks", date(2024, 3, 13)), ("1 month", date(2024, 2, 29)), ("1-2 years", date(2026, 1, 31))],
)
def test_it_is_due_at_the_end_of_its_interval(interval, due):
    assert radsift.followups(f"Recommend CT in {interval}.", "31 Jan 2024")[0][0].due == due


def test_it_is_overdue_from_the_day_after():
    assert [track(NODULE, as_of=day).status for day in ("2025-03-01", "2025-03-02")] == ["due", "overdue"]


def test_with_no_interval_it_waits():
    text = "Chest radiograph. Opacity. Recommend CT."
    assert [track(text, as_of="2024-04-01", wait_days=days).status for days in (31, 30)] == ["due", "overdue"]


@pytest.mark.parametrize(
    "text",
    [
        "CT CHEST WITHOUT CONTRAST\nThe nodule is stable.",
        "EXAM: CT chest, abdomen and pelvis\nFINDINGS: Normal.",
        "HRCT. Normal.",
        "The lungs are clear, with no ground glass opacity.",
    ],
)
def test_a_later_study_that_fits_meets_it(text):
    found = track(NODULE, ("2024-10-01", text), ids=["A1", "A2"])
    assert (found.status, found.done_by, found.done_on) == ("done", "A2", date(2024, 10, 1))
    assert not found.needs_review


@pytest.mark.parametrize(
    "later",
    [
        ("2024-10-01", "CT HEAD\nNormal."),
        ("2024-10-01", "CHEST X-RAY\nCOMPARISON: CT chest.\nFINDINGS: Normal. Recommend CT of the chest."),
        ("2024-10-01", "CT CHEST\nNormal.", "another patient"),
        ("2024-03-05", "CT CHEST\nNormal."),
        ("2023-10-01", "CT CHEST\nNormal."),
        ("2025-07-01", "CT CHEST\nNormal."),
    ],
)
def test_other_studies_do_not(later):
    found = track(NODULE, later)
    assert (found.status, found.done_by, found.needs_review) == ("overdue", None, False)


@pytest.mark.parametrize("later", [("2024-10-01", "The nodule is stable."), ("", "CT CHEST\nNormal.")])
def test_a_study_that_might_fit_flags_it(later):
    found = track(NODULE, later)
    assert (found.status, found.needs_review) == ("overdue", True)


def test_the_name_of_the_exam_says_what_a_study_is():
    assert (
        track(NODULE, ("2024-10-01", "The nodule is stable."), exams=[None, "CT THORAX WO"]).status == "done"
    )


def test_another_test_on_the_same_day_meets_it():
    assert (
        track("Chest radiograph. Lung mass. Recommend CT.", ("2024-03-01", "CT CHEST\nMass.")).status
        == "done"
    )


def test_a_blank_date_or_patient_is_a_problem():
    found = radsift.followups([NODULE] * 3, ["2024-03-01", "", "2024-03-01"], ["a", "b", None])
    assert [(report[0].status, report.problem) for report in found] == [
        ("overdue", None),
        (None, "the date is blank or is no date"),
        (None, "the patient is blank"),
    ]
