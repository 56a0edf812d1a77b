import pytest

import radsift

STATED = [
    ("BI-RADS 2", "bi_rads=2"),
    ("BIRADS-IVb.", "bi_rads=4B"),
    ("ACR BI-RADS® Category 4C: high suspicion.", "bi_rads=4C"),
    ("birads four a low suspicion", "bi_rads=4A"),
    ("BI-RADS 4 a biopsy is advised", "bi_rads=4"),
    ("BI-RADS 4-a.", "bi_rads=4A"),
    ("No mass.\nBI-RADS ASSESSMENT: 1.\nRoutine screening.", "bi_rads=1"),
    ("No mass.\nBI-RADS:\n2 - Benign", "bi_rads=2"),
    ("No mass. BI-RADS: Probably benign.", "bi_rads=3"),
    ("BI-RADS (5th edition) final assessment: Benign (2).", "bi_rads=2"),
    ("BI-RADS: right 2, left 4A.", "bi_rads=4A"),
    ("BI-RADS category:\nRight breast: 2 - benign\nLeft breast: 0 - incomplete", "bi_rads=0"),
    ("BI-RADS 2 on the right and 5 on the left.", "bi_rads=5"),
    ("Right breast: BI-RADS 6. Left breast: BI-RADS 4B.", "bi_rads=4B"),
    ("BI-RADS:\n1. Right breast: category 2.\n2. Left breast: category 3.", "bi_rads=3"),
    ("Mammogram. Breast density category 3. No mass. Assessment category 1.", "bi_rads=1"),
    ("The breasts are dense (BI-RADS density 4). No mass. BI-RADS 1.", "bi_rads=1"),
    ("Density: scattered (BI-RADS 2). No mass. BI-RADS 1.", "bi_rads=1"),
    ("No suspicious mass, BI-RADS 1.", "bi_rads=1"),
    ("The mass is unchanged from the prior study, BI-RADS 2.", "bi_rads=2"),
    ("The previously seen mass is stable, BI-RADS 2.", "bi_rads=2"),
    ("INDICATION: BI-RADS 0 screening.\nFINDINGS: Simple cyst. BI-RADS 2.", "bi_rads=2"),
    ("Recalled from screening (BI-RADS 0). Simple cyst. BI-RADS 2.", "bi_rads=2"),
    ("Follow-up of a BI-RADS 3 mass. It is stable for two years.", ""),
    ("The mass was BI-RADS 4 in 2021. It has gone. BI-RADS 1.", "bi_rads=1"),
    ("The mass is downgraded from BI-RADS 4A to BI-RADS 3.", "bi_rads=3"),
    ("The mass is upgraded from BI-RADS 3 to 4A.", "bi_rads=4A"),
    ("Previously PI-RADS 4, now 3.", "pi_rads=3"),
    ("Mass. BI-RADS 0.\nADDENDUM: Old films show that it is stable. BI-RADS 2.", "bi_rads=2"),
    ("Right: BI-RADS 5. Left: BI-RADS 0.\nADDENDUM: The left is stable. Left BI-RADS 2.", "bi_rads=5"),
    ("BI-RADS 2.\n\nBI-RADS 1: negative\nBI-RADS 2: benign\nBI-RADS 3: probably benign", "bi_rads=2"),
    ("No mass. BI-RADS 1.\nBI-RADS categories: 0 incomplete, 1 negative, 5 malignant.", "bi_rads=1"),
    ("No mass. BI-RADS 1.\nBI-RADS 0 = incomplete; 1 = negative; 2 = benign; 4 = suspicious.", "bi_rads=1"),
    ("Lung-RADS v2022 category 4X.", "lung_rads=4X"),
    ("Lung-RADS 1.1: 2S.", "lung_rads=2"),
    ("LungRADS 4AS.", "lung_rads=4A"),
    ("PI-RADS v2.1 score: 4/5.", "pi_rads=4"),
    ("PI-RADS V.", "pi_rads=5"),
    ("No PI-RADS 4 or 5 lesion. Overall PI-RADS 2.", "pi_rads=2"),
    ("No lesion of PI-RADS 3 or higher.", ""),
    ("PI-RADS T2 score 4, DWI score 3. PI-RADS 3.", "pi_rads=3"),
    ("Thyroid. Nodule 1: TR3. Nodule 2: TR4. Nodule 3: TR5.", "ti_rads=5"),
    ("Thyroid nodule, TR3.\nTR3: FNA if ≥ 2.5 cm\nTR4: FNA if ≥ 1.5 cm\nTR5: FNA if ≥ 1 cm", "ti_rads=3"),
    ("Thyroid nodule of 12 mm, ACR TI-RADS: 5 points, TR4.", "ti_rads=4"),
    ("Thyroid nodule, EU-TIRADS 3. TI-RADS 4 nodules warrant FNA at 15 mm.", "ti_rads=3"),
    ("The mass measures AP 4 cm and TR 3 cm. Mild TR 2+.", ""),
    ("Liver: 1. LR-3 in segment 4. 2. LR-4 in segment 6. 3. LR-5 in segment 7.", "li_rads=5"),
    ("The liver observation does not meet LR-5 criteria, and is LR-4.", "li_rads=4"),
    ("Liver mass, LR-M.", "li_rads=M"),
    ("Liver mass, LR-TIV.", "li_rads=TIV"),
    ("O-RADS US 3. O-RADS MRI score 2 was not assigned before.", "o_rads=3"),
    ("CAD-RADS 2.0: 4A/P3/HRP.", "cad_rads=4A"),
    ("CAD-RADS 2 - 25-49% stenosis.", "cad_rads=2"),
    ("Renal cyst, Bosniak category 2. The breasts are normal.", ""),
    ("右乳房：カテゴリー３、左乳房：カテゴリー１。", "bi_rads=3"),
    ("前回はPI-RADS 4でした。今回はPI-RADS 3と判定します。", "pi_rads=3"),
    ("肝S8の結節はLR-5に相当します。", "li_rads=5"),
]  # fmt: skip


@pytest.fixture(scope="module")
def rads():
    return radsift.load("rads")


def stated(result):
    return " ".join(f"{name}={each.label}" for name, each in result.items() if each.label != "not_mentioned")


def test_categories_are_read(rads):
    results = rads.classify([text for text, _ in STATED])
    assert [(text, stated(result)) for (text, _), result in zip(STATED, results, strict=True)] == STATED


def test_each_side_is_quoted_with_the_most_urgent_first(rads):
    [result] = rads.classify(["No mass. Right: BI-RADS 2. Left: BI-RADS 4B."])
    assert [each.term.text for each in result["bi_rads"].evidence] == ["BI-RADS 4B", "BI-RADS 2"]
    assert not result.needs_review


@pytest.mark.parametrize(
    "text",
    [
        "The lesion is PI-RADS 3-4.",
        "The stents limit the study. CAD-RADS N.",
        "Mammogram. There is a mass. Category 4.",
        "Right lesion: PI-RADS 5. Overall PI-RADS 3.",
        "Mass. BI-RADS 0.\nADDENDUM: It is stable. BI-RADS 2.",
    ],
)
def test_a_doubtful_category_is_flagged(rads, text):
    assert rads.classify([text])[0].needs_review


def test_an_empty_or_foreign_report_has_a_problem(rads):
    results = rads.classify(["", "Ei poikkeavaa, ja rinnat ovat ennallaan. Aiemmin oli BI-RADS 3."])
    assert all(result.problem and result["bi_rads"].label is None for result in results)
    assert len(rads.classify([])) == 0
