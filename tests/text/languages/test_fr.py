"""French reports, end to end. The cases are model-written and model-labelled."""

import pytest

import radsift


def stated(text, name):
    [report] = radsift.extract([text], [name])
    assert report.problem is None
    return [(each.status, each.side, each.size_mm) for each in report]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Nodule non calcifié du LSD de 7,5 mm.", "lung_nodule", ("present", "right", 7.5)),
        ("EPANCHEMENT PLEURAL GAUCHE.", "pleural_effusion", ("present", "left", None)),
        (
            "Pas de modification de l’épanchement pleural droit.",
            "pleural_effusion",
            ("present", "right", None),
        ),
        ("Œdème pulmonaire bilatéral.", "pulmonary_edema", ("present", "bilateral", None)),
        ("Bronchectasies des lobes inférieurs.", "bronchiectasis", ("present", "bilateral", None)),
        ("On ne peut exclure une pneumopathie de la base droite.", "pneumonia", ("uncertain", "right", None)),
        ("Masse rénale gauche de 3,5 cm.", "kidney_mass", ("present", "left", 35)),
        ("Lésions hépatiques secondaires.", "metastasis", ("present", None, None)),
        ("IRM du genou G\nRupture du LCA.", "ligament_tear", ("present", "left", None)),
        ("Déviation des structures médianes de 5 mm.", "midline_shift", ("present", None, 5)),
    ],
)
def test_a_finding_has_its_status_side_and_size(text, name, expected):
    assert stated(text, name) == [expected]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Pas d'épanchement pleural, de pneumothorax ni de condensation.", "pneumothorax"),
        ("Voies biliaires non dilatées.", "bile_duct_dilatation"),
        ("Il n'est pas retrouvé de fracture.", "fracture"),
        ("Antécédent d'embolie pulmonaire.", "pulmonary_embolism"),
        ("Calcification au sein du foie.", "breast_calcification"),
    ],
)
def test_a_finding_that_is_not_there_is_not_listed(text, name):
    assert stated(text, name) == []


@pytest.mark.parametrize(
    ("text", "term", "label"),
    [
        ("Pas de pneumothorax.", "pneumothorax", "absent"),
        ("Pneumothorax droit.", "pneumothorax", "present"),
        ("Kystes des reins.", "kyste", "present"),
        ("Appendicite non exclue.", "appendicite", "uncertain"),
    ],
)
def test_a_term_is_judged_however_terse_the_report(text, term, label):
    assert radsift.find(text, term).label == label


@pytest.mark.parametrize(
    ("text", "system", "label"),
    [
        ("Mammographie. Densité ACR B. ACR 2 à droite, ACR 4a à gauche.", "bi_rads", "4A"),
        ("Nodule thyroïdien classé EU-TIRADS 3.", "ti_rads", "3"),
    ],
)
def test_a_stated_category(text, system, label):
    [result] = radsift.load("rads").classify([text])
    assert result[system].label == label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Un scanner de contrôle dans 6 à 12 mois est recommandé.", [("ct", 6, 12, False)]),
        ("Si les symptômes persistent, une IRM pourra être réalisée.", [("mri", None, None, True)]),
        ("Pas de contrôle nécessaire.", []),
    ],
)
def test_follow_ups(text, expected):
    [report] = radsift.followups([text])
    assert report.problem is None
    assert [(each.test, each.months_min, each.months_max, each.conditional) for each in report] == expected


def test_the_adjective_suspecte_is_no_hedge():
    texts = ["Pas d'adénopathie suspecte. Pas de ganglion suspect.", "Une embolie pulmonaire est suspectée."]
    assert [[each.status for each in report] for report in radsift.extract(texts)] == [[], ["uncertain"]]


def test_the_article_le_is_no_ligament():
    [report] = radsift.extract("Le tendon d'Achille présente une rupture. Rupture du LLE.")
    assert [each.finding for each in report] == ["achilles_tendon_tear", "ligament_tear"]
