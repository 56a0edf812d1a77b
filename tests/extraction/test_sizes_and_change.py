from pathlib import Path

import pytest

import radsift

LINES = Path(__file__).with_name("sizes.txt").read_text("utf-8").splitlines()
CASES = dict(line.replace("⏎", "\n").split(" || ") for line in LINES if not line.startswith("#"))
NAMES = sorted({each.split()[0] for expected in CASES.values() for each in expected.split("; ")})
WORST_LAST = (None, "resolved", "better", "stable", "worse", "new")


def summary(name, report):
    own = [found for found in report if found.finding == name]
    if not own:
        return f"no {name}"
    largest = max(own, key=lambda found: found.size_mm or 0)
    size, prior = largest.size_mm, largest.prior_size_mm
    change = max((found.change for found in own), key=WORST_LAST.index)
    return " ".join(filter(None, [name, size and f"{size:g}", prior and f"({prior:g})", change]))


def test_sizes_and_change_reach_their_finding():
    found = {
        text: "; ".join(summary(each.split()[0], report) for each in expected.split("; "))
        for (text, expected), report in zip(CASES.items(), radsift.extract(list(CASES), NAMES), strict=True)
    }
    assert found == CASES


def test_a_diagnosis_of_several_lesions_keeps_its_row():
    text = (
        "FINDINGS: 21 mm lesion in segment IV. 3 cm lesion in segment VII of the liver. Normal spleen.\n"
        "IMPRESSION: Liver metastases."
    )
    assert [(each.finding, each.size_mm) for each in radsift.extract(text)[0]] == [
        ("liver_lesion", 21),
        ("liver_lesion", 30),
        ("liver_metastasis", 30),
    ]
    assert [each.size_mm for each in radsift.extract(text, "liver_lesion")[0]] == [21, 30]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A 6 mm nodule. Ultrasound is recommended.", ["lung_nodule"]),
        ("Ultrasound. There is a 9 mm nodule on the left.", []),
        ("Oval circumscribed nodule, 8 mm. BI-RADS 3.", []),
        ("Sonographie. Echoarmer Knoten links, 12 mm.", []),
        ("超声检查。右叶见低回声结节，约8mm。", []),
        ("Struma, Gesamtvolumen 34 ml. Rechts ein Knoten von 1,6 cm.", ["goiter", "thyroid_nodule"]),
    ],
)
def test_a_nodule_is_not_the_lungs_in_a_study_that_cannot_show_it(text, expected):
    [report] = radsift.extract(text)
    assert report.problem is None
    assert [each.finding for each in report] == expected


def test_a_tumours_name_is_for_the_mass_and_not_for_its_effect():
    text = "A 43 mm right temporal mass, which shifts the midline by 7 mm. This is probably a glioblastoma."
    [glioma] = radsift.extract(text, "glioma")[0]
    assert (glioma.side, glioma.size_mm) == ("right", 43)
