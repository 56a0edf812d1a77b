import re
from dataclasses import replace
from functools import cache

import pytest

import radsift

load = cache(radsift.load)


def labels(model, text):
    return {name: answer.label for name, answer in load(model).classify([text])[0].items()}


@pytest.mark.parametrize(
    ("finding", "status", "text"),
    [
        ("cardiomegaly", "present", "The heart is mildly enlarged."),
        ("cardiomegaly", "present", "Marked enlargement of the cardiac silhouette."),
        ("cardiomegaly", "present", "The heart and mediastinum are enlarged."),
        ("cardiomegaly", "present", "The heart is stable and mildly enlarged."),
        ("cardiomegaly", "absent", "The heart is not enlarged."),
        ("cardiomegaly", "absent", "Heart size is normal."),
        ("cardiomegaly", "absent", "The heart is normal and the hila are enlarged."),
        ("cardiomegaly", "absent", "Heart normal with enlarged pulmonary arteries."),
        ("cardiomegaly", "absent", "The hila are enlarged and the heart is normal."),
        ("cardiomegaly", "absent", "Enlarged hila, heart normal."),
        ("cardiomegaly", "absent", "Normal heart, enlarged hila."),
        ("cardiomegaly", "not_mentioned", "Enlarged nodes behind the heart."),
        ("cardiomegaly", "uncertain", "The heart may be enlarged."),
        ("cardiomegaly", "present", "心陰影は軽度拡大している。"),
        ("cardiomegaly", "present", "The cardiothoracic ratio is 60%."),
        ("cardiomegaly", "present", "CTR: 0,56"),
        ("cardiomegaly", "present", "Cardiothoracic ratio of 16.5/29 cm."),
        ("cardiomegaly", "present", "心胸郭比は６０％です。"),
        ("cardiomegaly", "absent", "Cardiothoracic ratio 0.45."),
        ("cardiomegaly", "absent", "心胸郭比50%。"),
        ("cardiomegaly", "not_mentioned", "Lungs clear. Cardiothoracic ratio as on 3 May."),
        ("support_devices", "present", "The Dobhoff ends in the stomach."),
        ("support_devices", "present", "Swan-Ganz in the right pulmonary artery."),
        ("support_devices", "absent", "The PleurX has been removed."),
        ("lung_lesion", "not_mentioned", "Calcified 4 mm left upper lobe nodule."),
        ("lung_lesion", "not_mentioned", "The lung nodule is calcified."),
        ("lung_lesion", "present", "Non-calcified lung nodule."),
        ("lung_lesion", "present", "Partially calcified lung nodule."),
        ("lung_lesion", "present", "Calcified aorta and a 9 mm lung nodule."),
        ("nodule", "present", "Calcified 4 mm left upper lobe nodule."),
        ("nodule", "present", "右肺に結\n節を認める。"),
        ("effusion", "not_mentioned", "Small pericardial effusion. The lungs are clear."),
        ("effusion", "present", "Pleural and pericardial effusions."),
        ("effusion", "present", "No pericardial effusion but a left effusion."),
        ("effusion", "present", "Small pericardial effusion and a large left effusion."),
        ("pleural_effusion", "absent", "No pleural or pericardial effusion."),
        ("emphysema", "not_mentioned", "Subcutaneous emphysema of the chest wall."),
        ("nodule", "not_mentioned", "A nodule lies in the thyroid. Lungs are clear."),
        ("lung_lesion", "present", "A 9 mm nodule in the left lung."),
        ("support_devices", "absent", "The chest tube has been removed."),
        ("no_finding", "present", "The lungs are clear. A pacemaker is in place."),
        ("no_finding", "present", "No acute cardiopulmonary abnormality."),
        ("no_finding", "absent", "Clear lungs. Possible rib fracture."),
        ("no_finding", "absent", "The lungs are clear. Pneumoperitoneum."),
        ("no_finding", "not_mentioned", "Chest radiograph obtained."),
    ],
)
def test_chest_xray(finding, status, text):
    assert labels("chest-xray", text)[finding] == status


@pytest.mark.parametrize(
    ("finding", "status", "text"),
    [
        (
            "coronary_artery_wall_calcification",
            "present",
            "Calcified plaque lines the aorta and the coronary arteries.",
        ),
        (
            "arterial_wall_calcification",
            "not_mentioned",
            "A calcified granuloma is seen and the aorta is normal.",
        ),
        ("pericardial_effusion", "present", "Fluid 9 mm deep lies in the pericardial space."),
        ("pericardial_effusion", "absent", "Left pleural effusion and no pericardial effusion."),
        ("pericardial_effusion", "not_mentioned", "Left effusion, normal pericardium."),
        ("interlobular_septal_thickening", "absent", "The interlobular septa are not thickened."),
    ],
)
def test_chest_ct(finding, status, text):
    assert labels("chest-ct", text)[finding] == status


@pytest.mark.parametrize(
    ("text", "needs_review"),
    [
        ("The lungs are clear. No pneumothorax.", False),
        ("Right pneumothorax. No left pneumothorax.", False),
        ("Small pneumothorax. No tension pneumothorax.", False),
        ("Possible pneumothorax.", True),
        ("FINDINGS: Small pneumothorax.\nIMPRESSION: No pneumothorax.", True),
        ("IMPRESSION: Small pneumothorax.\nADDENDUM: No pneumothorax.", True),
        ("WET READ: Small pneumothorax.\nFINAL REPORT: The lungs are clear.", True),
        ("WET READ: Small pneumothorax.\nFINAL REPORT: No pneumothorax.", False),
        ("No fracture of the knee. The patella is intact.", True),
        ("The lung bases are clear. The liver, spleen and kidneys are normal.", True),
    ],
)
def test_review_flags(text, needs_review):
    assert load("chest-xray").classify([text])[0].needs_review == needs_review


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "empty report"),
        ("TECHNIQUE: Chest CT.", "no text in the sections"),
        ("Geen pleuravocht. Het hart is niet vergroot.", "language"),
        ("Легочные поля без очаговых теней.", "language"),
    ],
)
def test_a_report_that_cannot_be_judged_has_a_problem_and_no_label(text, problem):
    result = load("chest-ct").classify([text])[0]
    assert problem in result.problem
    assert result.needs_review
    assert {answer.label for answer in result.values()} == {None}


def test_a_copied_pack_can_be_edited(tmp_path):
    source = load("chest-xray").card().facts["file"]
    copy = tmp_path / "mine.toml"
    with open(source, encoding="utf-8") as built_in:  # noqa: PTH123
        copy.write_text(
            built_in.read() + '\n[findings.goitre]\nterms = ["goit(re|er)"]\n', encoding="utf-8-sig"
        )
    found = labels(copy, "No goiters. Left effusion.")
    assert (found["goitre"], found["effusion"]) == ("absent", "present")


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ('[findings.a]\nterms = ["x"\n[b]', "line 3"),
        ('[findings.a]\nterm = ["x"]', "findings.a.term: this key is not known"),
        ('[findings.a]\nterms = "x"', "findings.a.terms"),
        ('[findings.a]\nterms = ["x", "(y|z"]', "[findings.a] terms, phrase 2"),
        ('[findings.a]\nterms = ["{organ} x"]', "no list named 'organ'"),
        ('[findings.a]\nterms = ["(x)?"]', "can be empty"),
        ('[findings.a]\nsites = ["x"]', "[findings.a] needs both"),
        ('[findings.a]\nratios = ["x"]', "[findings.a] needs both ratios"),
        ('[findings.a]\nincludes = ["b"]', "[findings.a] includes 'b'"),
        ('[findings.a]\nincludes = ["b"]\n[findings.b]\nincludes = ["a"]', "leads back"),
        ('[lists]\nx = ["{x}"]\n[findings.a]\nterms = ["y"]', "[lists] x"),
        ('languages = ["it"]\n[findings.a]\nterms = ["x"]', "languages has 'it'"),
        ('format = 2\n[findings.a]\nterms = ["x"]', "newer"),
        ("", "findings"),
    ],
)
def test_a_mistake_is_reported_with_its_place(tmp_path, content, place):
    path = tmp_path / "pack.toml"
    path.write_text(content)
    with pytest.raises(radsift.ModelError, match=re.escape(place)) as error:
        radsift.load(path)
    assert "pack.toml" in str(error.value)


@pytest.mark.parametrize("model", ["chest-ct", "lung-tnm8"])
def test_without_evidence_the_answers_are_the_same_and_quote_nothing(model):
    texts = ["A 25 mm lung cancer. No pleural effusion.", "", "INDICATION: Emphysema?"]
    full, bare = (load(model).classify(texts, evidence=evidence) for evidence in (True, False))
    assert any(answer.evidence for answer in full[0].values())
    assert list(bare) == [
        replace(result, answers={name: replace(answer, evidence=()) for name, answer in result.items()})
        for result in full
    ]
