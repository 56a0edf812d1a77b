"""Model-written and model-labelled."""

import pytest

import radsift


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Leberzyste, 1,2 cm. Kein Frakturnachweis.", [("liver_cyst", "present", None, 12)]),
        ("Pleuraerguss re. Kein Pneumothorax.", [("pleural_effusion", "present", "right", None)]),
        (
            "Pleuraerguesse bds. Infiltrate sind nicht nachweisbar.",
            [("pleural_effusion", "present", "bilateral", None)],
        ),
        ("Prostata ca. 25 ml. Linke Niere ca. 11 cm lang. Kein Harnstau.", []),
        ("V.a. Prostata-Ca.", [("prostate_cancer", "uncertain", None, None)]),
        ("Bekanntes Mamma Ca. links.", [("breast_cancer", "present", "left", None)]),
        ("Kein Erguss. Der Clip liegt im Rektum ca. 5 cm ab ano. Prostata ca 25 ml.", []),
        ("Leberzyste von ca 3 cm.", [("liver_cyst", "present", None, 30)]),
        ("V.a. Nierenstein li.", [("kidney_stone", "uncertain", "left", None)]),
        ("Z.n. Pneumonie. Eine Lungenembolie lässt sich nicht nachweisen.", []),
        ("Nicht dislozierte Rippenfraktur links.", [("rib_fracture", "present", "left", None)]),
        (
            "Fragestellung: Blutung?\nBefund: Das Herz ist vergrößert.",
            [("cardiomegaly", "present", None, None)],
        ),
    ],
)
def test_findings(text, expected):
    (report,) = radsift.extract([text])
    assert report.problem is None
    assert [(each.finding, each.status, each.side, each.size_mm) for each in report] == expected


def test_a_part_of_a_compound_is_quoted_as_written():
    (finding,) = radsift.extract(["Kleine Nierenzyste rechts."])[0]
    assert (finding.site, finding.evidence.text) == ("Nieren", "Kleine Nierenzyste rechts.")


def test_categories_and_follow_ups():
    text = (
        "Mammographie: Herdbefund links, BI-RADS 3. Kontrolle mittels Sonographie in sechs Monaten empfohlen."
    )
    assert radsift.load("rads").classify([text])[0]["bi_rads"].label == "3"
    assert radsift.followups([text]).to_frame().select("test", "months_min").rows() == [("ultrasound", 6)]
