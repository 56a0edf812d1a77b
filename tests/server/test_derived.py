"""Answers that follow from others: the stage, and `no_finding`."""

import pytest

import radsift

SMALL = "A 15 mm carcinoma in the right upper lobe."


def shown(page, report_id, name):
    at = page.place(name)
    code = page.report(report_id)["settled"][at]
    return page.get("questions")["questions"][at]["classes"][code] if code >= 0 else None


def test_the_stage_follows_every_correction_and_undo(serve):
    page = serve("lung-tnm8")
    page.load({"a": SMALL})
    assert page.accept("a")["reviewed"]
    assert page.exported("t", "stage") == {"a": ("T1b", "IA2")}
    for labels, stage in [({"t": "T4"}, "IIIA"), ({"t": "TX"}, ""), ({"t": "?"}, "?"), ({"m": "M1c"}, "IVB")]:
        assert page.correct("a", **labels)["reviewed"]
        assert page.exported("stage") == {"a": (stage,)}
        assert shown(page, "a", "stage") == (stage.strip("?") or None)
    for _ in range(4):
        page.undo()
    assert page.exported("t", "stage") == {"a": ("T1b", "IA2")}
    assert page.decide(1, page.report("a")["version"], stage="IVA").status_code == 422


def test_the_export_has_only_a_stage_that_the_decisions_settle(serve):
    page = serve("lung-tnm9")
    page.load({"a": SMALL, "b": SMALL})
    page.correct("a", t="T4")
    page.correct("b", m="M1a")
    assert (shown(page, "a", "stage"), page.exported("stage")) == ("IIIA", {"a": ("",), "b": ("IVA",)})


def test_a_files_stage_gives_way_to_its_categories(serve):
    page = serve("lung-tnm8")
    table = f"id,text,t,n,m,stage\nodd,{SMALL},T4,N0,M0,IA2\nknown,{SMALL},TX,N0,M0,IB\n"
    notes = page.send({"own.csv": table.encode()}).json()["notes"]
    assert notes == ["Labels not taken, as they follow from other labels: 1."]
    assert page.exported("stage") == {"odd": ("IIIA",), "known": ("IB",)}


@pytest.mark.parametrize(
    ("text", "labels", "no_finding"),
    [
        ("The lungs are clear.", {}, "1"),
        ("The lungs are clear.", {"pneumothorax": "1"}, "0"),
        ("The lungs are clear.", {"support_devices": "1"}, "1"),
        ("The lungs are clear.", {"no_finding: other": "1"}, "0"),
        ("Small pneumothorax.", {"pneumothorax": "0"}, "1"),
        ("Small pneumothorax.", {"pneumothorax": "?"}, "?"),
        ("Large hiatal hernia.", {}, "0"),
        ("Large hiatal hernia.", {"no_finding: other": "0"}, "1"),
        ("Small pneumothorax. Large hiatal hernia.", {"pneumothorax": "0"}, "0"),
        ("Large hiatal hernia. Small pneumothorax.", {"pneumothorax": "0"}, "0"),
    ],
)
def test_no_finding_follows_the_findings_whenever_they_are_corrected(serve, text, labels, no_finding):
    page = serve("chest-xray")
    page.load({"before": text, "after": text})
    page.correct("before", **labels)
    for name in ("before", "after"):
        assert page.accept(name)["reviewed"]
    page.correct("after", **labels)
    assert page.exported("no_finding") == {"before": (no_finding,), "after": (no_finding,)}
    assert "no_finding: other" not in page.exported()[0]


def test_a_files_no_finding_outlasts_accepting_the_rest(serve):
    page = serve("chest-xray")
    page.send({"own.csv": b"id,text,no_finding\na,The lungs are clear. Old sternotomy.,0\n"})
    page.wait()
    page.accept("a")
    assert page.exported("no_finding") == {"a": ("0",)}


@pytest.mark.parametrize("targets", [["no_finding", "pneumothorax"], ["pneumothorax"]])
def test_no_finding_still_follows_under_a_model_trained_on_the_reviews(serve, examples, tmp_path, targets):
    page = serve("chest-xray")
    page.load({"a": "The lungs are clear."})
    page.accept("a")
    labels = {
        name: [int((each.columns["label"] == "normal") == (name == "no_finding")) for each in examples]
        for name in targets
    }
    radsift.ReportClassifier().fit(examples, labels).save(tmp_path / "model")
    page = serve(tmp_path / "model")
    page.wait()
    assert page.exported("no_finding") == {"a": ("1",)}
    page.correct("a", pneumothorax="1")
    assert page.exported("no_finding") == {"a": ("0",)}
