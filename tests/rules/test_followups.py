import random

import pytest

import radsift

# Each follow-up is its test, its interval in months, and "?" if it is conditional.
ADVISED = [
    ("Recommend follow-up chest CT in 3-6 months.", "ct 3-6"),
    ("Follow-up CT in six to twelve months.", "ct 6-12"),
    ("A 6-month follow-up MRI is advised.", "mri 6"),
    ("Repeat radiograph in 6/52.", "radiograph 1.5"),
    ("Ultrasound in 6 weeks to 3 months is suggested.", "ultrasound 1.5-3"),
    ("Repeat CT between 18 and 24 months.", "ct 18-24"),
    ("Repeat CT in 90 days.", "ct 3"),
    ("Rec US-guided bx.", "biopsy"),
    ("Cytological analysis is desirable.", "biopsy"),
    ("MRI would be a logical next step.", "mri"),
    ("I would be grateful if you could arrange a CT.", "ct"),
    ("After two years of normal surveillance, MRI is advised.", "mri"),
    ("It is benign, not needing follow-up.", ""),
    ("Blood pressure control is recommended.", ""),
    ("A 6-month MRI had been advised.", ""),
    ("Continue annual screening mammography.", "mammography 12"),
    ("The cyst has been stable for 2 years, and MRI in 1 year is recommended.", "mri 12"),
    ("Recommend CT at 3-6 months, then at 18-24 months.", "ct 3-6, ct 18-24"),
    ("CT at 6-12 months, then consider CT at 18-24 months.", "ct 6-12, ct 18-24?"),
    ("CT is advised. This should be done in 3 months.", "ct 3"),
    ("Follow-up is recommended. CT in 3 months.", "ct 3"),
    ("Follow-up in 6 months is recommended.", "imaging 6"),
    ("It is below the threshold for FNA; follow up in one year.", "imaging 12"),
    ("IMPRESSION: Cyst.\nF/U US 6 mo.", "ultrasound 6"),
    ("Recommend MRI, or CT if MRI is contraindicated.", "mri"),
    ("Recommend CT or MRI.", "ct"),
    ("Consider CT at 3 months, PET/CT, or tissue sampling.", "ct 3?"),
    ("Recommend MRI with and without contrast and a PET/CT.", "mri, pet"),
    ("Diagnostic mammogram and ultrasound in 6 months are recommended.", "mammography 6, ultrasound 6"),
    ("Recommend biopsy now, and a CT in 3 months.", "biopsy, ct 3"),
    ("CT is recommended, and MRI if pain persists.", "ct, mri?"),
    ("If pain persists, CT and MRI are advised.", "ct?, mri?"),
    ("If pain persists, MRI.", "mri?"),
    ("If not already done, MRI is advised.", "mri?"),
    ("This could be further evaluated on MRI.", "mri?"),
    ("CT-guided biopsy is advised.", "biopsy"),
    ("The node should be biopsied.", "biopsy"),
    ("MRI for further evaluation.", "mri"),
    ("The lesion is indeterminate on CT and MRI is recommended.", "mri"),
    ("No fracture, recommend MRI.", "mri"),
    ("Biopsy is not indicated, but ultrasound in a year is advised.", "ultrasound 12"),
    ("Recommend ultrasound in 1 year rather than biopsy.", "ultrasound 12"),
    ("RECOMMENDATIONS:\n1. Liver MRI.\n2. Colonoscopy.\nCT is not perfect.", "mri, endoscopy"),
    ("Recommend chest CT.\nIMPRESSION: Chest CT in 3 months is advised.", "ct 3"),
    ("Recommend CT of the chest. Recommend CT of the abdomen.", "ct, ct"),
    ("Recommend CT in 3 months.\nADDENDUM: Old films show no change. No follow-up is needed.", ""),
    ("Recommend CT in 3 months.\nADDENDUM: Old films show no change. Recommend CT in 12 months.", "ct 12"),
    ("Per Fleischner guidelines, CT in 12 months is optional.", "ct 12?"),
    ("Fleischner guidelines:\nUnder 6 mm: optional CT at 12 months.\n6-8 mm: CT at 6-12 months.", ""),
    ("Annual mammography is recommended for women over 40.", ""),
    ("An MRI is available, and an addendum will follow if it helps.", ""),
    ("No follow-up is needed.", ""),
    ("No FNA or follow-up ultrasound is recommended.", ""),
    ("It does not require further imaging.", ""),
    ("Additional imaging is not felt to be necessary.", ""),
    ("Recommend clinical correlation and follow-up with urology.", ""),
    ("Recommend comparison with the prior CT.", ""),
    ("The CT is degraded by motion, and clinical correlation is advised.", ""),
    ("Follow-up CT after 5 weeks shows a smaller mass.", ""),
    ("Findings suggest aspiration.", ""),
    ("Opacity may be aspiration or pneumonia, recommend clinical correlation.", ""),
    ("INDICATION: Follow-up CT in 6 months was advised.\nFINDINGS: Normal.", ""),
    ("３〜６ヶ月後のCT再検を推奨します。", "ct 3-6"),
    ("半年後に超音波での経過観察をお願いします。", "ultrasound 6"),
    ("症状が続く場合はMRIをご検討ください。", "mri?"),
    ("造影CTまたはMRIでの精査が望まれます。", "ct"),
    ("CTガイド下生検を勧めます。", "biopsy"),
    ("前回CTと比較して変化なく、経過観察は不要です。", ""),
]  # fmt: skip


def in_short(each):
    ends = dict.fromkeys(f"{months:g}" for months in (each.months_min, each.months_max) if months)
    return f"{each.test} {'-'.join(ends)}".strip() + "?" * each.conditional


def test_recommendations_are_read():
    found = radsift.followups([f"Small lesion.\n{text}" if text.isascii() else text for text, _ in ADVISED])
    read = [(text, ", ".join(map(in_short, own))) for (text, _), own in zip(ADVISED, found, strict=True)]
    assert read == ADVISED


def test_a_repeat_is_of_this_study_unless_the_test_is_left_open():
    found = radsift.followups(
        [f"Leg ultrasound. No clot. Repeat {what} in a week." for what in ("scan", "imaging")]
    )
    assert [report[0].test for report in found] == ["ultrasound", "imaging"]


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("Small pleural effusion. 7 mm lung nodule. CT in 6 months is advised.", "lung_nodule"),
        ("Pleural effusion. Recommend CT for the lung nodule. Cardiomegaly.", "lung_nodule"),
        ("Lung nodule. Cardiomegaly. Recommend an echocardiogram.", "cardiomegaly"),
        ("Lung nodule. Recommend MRI of the brain.", None),
        ("Stable lung nodule. Continue routine screening CT in 12 months.", None),
    ],
)
def test_each_is_for_a_finding(text, finding):
    assert [each.finding for each in radsift.followups(text)[0]] == [finding]


def test_the_table_has_a_row_for_a_report_with_none():
    table = radsift.followups(["Mass. Recommend CT and biopsy.", "Normal.", ""]).to_frame(["a", "b", "c"])
    assert table.columns[:7] == ["id", "test", "months_min", "months_max", "due", "conditional", "finding"]
    assert table.select("id", "test", "needs_review", "problem").rows() == [
        ("a", "ct", False, None),
        ("a", "biopsy", False, None),
        ("b", None, False, None),
        ("c", None, True, "empty report"),
    ]
    assert radsift.followups([]).to_frame().columns == table.columns


def test_the_model_for_review_gives_each_test():
    [result] = radsift.load("followups").classify(["Mass. Recommend CT or MRI. Consider biopsy."])
    assert {name: each.label for name, each in result.items() if each.evidence} == {
        "ct": "recommended",
        "biopsy": "conditional",
    }
    assert result["ct"].needs_review
    assert not result["biopsy"].needs_review


def test_any_words_give_true_spans_whatever_their_neighbours():
    rng, words = random.Random(0), " ".join(text for text, _ in ADVISED).split(" ")
    texts = [" ".join(rng.choices(words, k=rng.randrange(40))) for _ in range(400)]
    together, backwards = radsift.followups(texts), radsift.followups(texts[::-1])
    assert list(together) == list(backwards)[::-1]
    spans = [
        (text, span)
        for text, own in zip(texts, together, strict=True)
        for each in own
        for span in each.spans.values()
    ]
    assert len(spans) > 100
    assert all(span.text and text[span.start : span.end] == span.text for text, span in spans)
