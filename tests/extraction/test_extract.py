import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import radsift

LINES = "".join(
    Path(__file__).with_name(name).read_text("utf-8") for name in ("findings.txt", "whole_body.txt")
)
CASES = [case.strip().split("\n") for case in re.findall(r"^[^#\s].*\n(?: +.*\n)*", LINES, re.MULTILINE)]


def summary(found):
    sizes = [found.size_mm and f"{found.size_mm:g}", found.prior_size_mm and f"({found.prior_size_mm:g})"]
    marks = [found.status != "present" and found.status, found.needs_review and "!"]
    return {found.finding, *filter(None, [found.side, *sizes, found.change, found.severity, *marks])}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0][:70])
def test_each_report_gives_its_findings(case):
    text, *lines = case
    [report] = radsift.extract(text.replace("⏎", "\n"))
    assert report.problem is None
    assert [summary(found) for found in report] == [
        set(re.sub(r"\[.*\]", "", line).split()) for line in lines
    ]
    for found, line in zip(report, lines, strict=True):
        assert all(site == found.site for site in re.findall(r"\[(.*)\]", line))


def test_each_attribute_has_its_words():
    text = (
        "Clear. Possible new small nodule in the left upper lobe. It measures 1.2 x 0.8 cm, previously 9 mm."
    )
    [[found]] = radsift.extract([text])
    assert {name: span.text for name, span in found.spans.items()} == {
        **{"finding": "nodule", "status": "Possible", "side": "left", "site": "left upper lobe"},
        **{"size_mm": "1.2 x 0.8 cm", "prior_size_mm": "9 mm", "change": "new", "severity": "small"},
    }
    assert all(text[span.start : span.end] == span.text for span in found.spans.values())
    assert (found.certainty, found.evidence.text) == (
        "possible",
        "Possible new small nodule in the left upper lobe.",
    )


def test_other_statuses_are_listed_on_request():
    text = "HISTORY: Pneumonia.\nFINDINGS: The left effusion has resolved. Normal heart size. Emphysema."
    found = [(each.finding, each.status, each.change) for each in radsift.extract(text, status="all")[0]]
    assert found == [
        ("pneumonia", "historical", None),
        ("pleural_effusion", "absent", "resolved"),
        ("cardiomegaly", "absent", None),
        ("emphysema", "present", None),
    ]
    assert [each.finding for each in radsift.extract(text, status=["historical"])[0]] == ["pneumonia"]


def test_findings_and_terms_keep_the_names_that_were_asked_for():
    text = (
        "A 7 mm calculus in the left ureter, unchanged. Right effusion. New 3 cm right lower lobe opacities."
    )
    [report] = radsift.extract(text, "Pleural effusion", ["Calculus", "lower lobe opacity"])
    assert [summary(found) for found in report] == [
        {"Calculus", "left", "7", "stable"},
        {"pleural_effusion", "right"},
        {"lower lobe opacity", "right", "30", "new"},
    ]
    assert [found.finding for found in radsift.extract(text, terms="effusion")[0]] == ["effusion"]


def test_a_term_that_the_vocabulary_lacks_gets_its_attributes():
    [report] = radsift.extract(
        "Large left varicocele and a new 4 mm right spermatocele.", terms=["varicocele", "spermatocele"]
    )
    assert [summary(found) for found in report] == [
        {"varicocele", "left", "severe"},
        {"spermatocele", "right", "4", "new"},
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"findings": "nodule"}, "lung_nodule"), ({"status": "seen"}, "status"), ({"terms": ["?"]}, "letter")],
)
def test_a_wrong_name_is_refused(options, message):
    with pytest.raises(radsift.InputError, match=message):
        radsift.extract(["Clear."], **options)


def test_every_report_keeps_a_row_in_the_frame():
    texts = [
        "Left effusion. Cardiomegaly.",
        "Clear lungs.",
        None,
        "Keuhkoissa ei ole nestettä, ja sydän on normaalin kokoinen eikä muutoksia ole.",
    ]
    frame = radsift.extract(texts).to_frame(ids=["a", "b", "c", "d"])
    assert frame.columns == [
        *("id", "finding", "status", "certainty", "side", "site", "size_mm", "prior_size_mm", "change"),
        *("severity", "evidence", "needs_review", "problem"),
    ]
    assert frame.select("id", "finding", "evidence", "needs_review").rows() == [
        ("a", "pleural_effusion", "Left effusion.", False),
        ("a", "cardiomegaly", "Cardiomegaly.", False),
        ("b", None, None, False),
        ("c", None, None, True),
        ("d", None, None, True),
    ]
    assert frame["problem"][3] == "empty report"
    assert "language" in frame["problem"][4]
    assert radsift.extract([]).to_frame().columns == frame.columns


def test_an_extractor_travels_to_another_process():
    extractor = pickle.loads(pickle.dumps(radsift.Extractor(terms="cyst")))
    assert extractor.extract(["A left renal cyst."])[0][0].side == "left"


def test_a_batch_of_several_chunks_keeps_its_order():
    found = radsift.extract(
        ["Left effusion. " + "Clear. " * 30_000, "Clear.", "A 5 mm nodule. " + "Clear. " * 60_000] * 2
    )
    assert found.bounds.tolist() == [0, 1, 1, 2, 3, 3, 4]
    np.testing.assert_equal(found.size_mm, [np.nan, 5, np.nan, 5])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_any_words_give_the_same_findings_whatever_the_neighbours(word_salads, data):
    texts = data.draw(word_salads(" and ", " with ", " 4 and 6 mm ", "\nADDENDUM: ", " nodule "))
    for text, report in zip(texts, radsift.extract(texts, status="all"), strict=True):
        assert report == radsift.extract(text, status="all")[0]
        assert all(span.text for found in report for span in found.spans.values())


def test_the_evidence_is_the_sentence_with_the_size():
    [[found]] = radsift.extract("FINDINGS: A nodule in the lingula.\nIMPRESSION: 7 mm lingular nodule.")
    assert found.evidence.text == "7 mm lingular nodule."


def test_a_report_without_full_stops_is_not_quoted_whole_for_each_finding():
    [report] = radsift.extract("".join(f"a {size} mm nodule in the left lung, " for size in range(1, 400)))
    assert len(report) > 100
    assert max(len(found.evidence.text) for found in report) < 2100
