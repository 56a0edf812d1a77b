"""Spanish reports. The cases are model-written and model-labelled."""

import pytest

import radsift

FINDINGS = [
    ("Neumotórax derecho", [("pneumothorax", "right", None)]),
    ("No derrame pleural ni neumotórax. Cardiomegalia.", [("cardiomegaly", None, None)]),
    ("NODULO DE 1,2 CM EN LSI.", [("lung_nodule", "left", 12)]),
    ("Sin neumotórax, con pequeño derrame pleural izquierdo.", [("pleural_effusion", "left", None)]),
    ("Enfisema en lóbulos superiores.", [("emphysema", "bilateral", None)]),
    ("Vía biliar no dilatada. Vesícula con cálculos.", [("gallstone", None, None)]),
    ("Litiasis no obstructiva de 4 mm en riñón izquierdo.", [("kidney_stone", "left", 4)]),
    ("Quistes en ambos riñones, el mayor de 3 cm.", [("kidney_cyst", "bilateral", 30)]),
    ("Hígado de ecogenicidad aumentada por infiltración grasa.", [("hepatic_steatosis", None, None)]),
    ("RX RODILLA D\nFractura sin desplazamiento de rótula.", [("fracture", "right", None)]),
    (
        "RM de rodilla izquierda. Rotura en asa de cubo del menisco interno.",
        [("meniscal_tear", "left", None)],
    ),
    ("Atelectsia basal derecha.", [("atelectasis", "right", None)]),
    ("Motivo: descartar TEP.\nHallazgos: no se observan defectos de repleción.", []),
]
STATUSES = [
    ("No se observan signos de neumonía.", "pneumonia", "absent"),
    ("No se puede descartar neumonía.", "pneumonia", "uncertain"),
    ("Se descarta neumonía.", "pneumonia", "absent"),
    ("Antecedente de neumonía.", "pneumonia", "historical"),
    ("Sin cambios en el derrame pleural.", "pleural_effusion", "present"),
]
FOLLOW_UPS = [
    ("Se recomienda TC de control en 3-6 meses.", [("ct", 3, 6, False)]),
    ("Si persisten los síntomas, valorar RM.", [("mri", None, None, True)]),
    ("Se sugiere PAAF guiada por ecografía.", [("biopsy", None, None, False)]),
    ("No precisa biopsia. Se recomienda correlación clínica.", []),
]
CATEGORIES = [
    ("Mamografía con calcificaciones sospechosas. Categoría BI-RADS 4B.", "4B"),
    ("Nódulo de mama, previamente BI-RADS 3. Actualmente BI-RADS 2.", "2"),
]


@pytest.mark.parametrize(("text", "expected"), FINDINGS)
def test_findings(text, expected):
    (report,) = radsift.extract([text])
    assert report.problem is None
    assert [(each.finding, each.side, each.size_mm) for each in report] == expected


@pytest.mark.parametrize(("text", "name", "status"), STATUSES)
def test_statuses(text, name, status):
    ((finding,),) = radsift.extract([text], name, status=("present", "absent", "uncertain", "historical"))
    assert finding.status == status


@pytest.mark.parametrize(("text", "expected"), FOLLOW_UPS)
def test_follow_ups(text, expected):
    (report,) = radsift.followups([text])
    assert [(each.test, each.months_min, each.months_max, each.conditional) for each in report] == expected


@pytest.mark.parametrize(("text", "label"), CATEGORIES)
def test_categories(text, label):
    assert radsift.load("rads").classify([text])[0]["bi_rads"].label == label


def test_change_and_earlier_size():
    ((finding,),) = radsift.extract(
        ["Disminución del tamaño de la masa del LSD, que mide 32 mm (antes 45 mm)."]
    )
    assert (finding.size_mm, finding.prior_size_mm, finding.change) == (32, 45, "better")


@pytest.mark.parametrize(
    "text",
    ["Vessament pleural dret amb atelèctasi del lòbul inferior.", "Nodulo polmonare del lobo superiore."],
)
def test_a_neighbouring_language_is_refused(text):
    assert "language" in radsift.extract([text])[0].problem


def test_a_search_matches_either_number():
    texts = ["Sin cambios en el derrame.", "No se observan derrames."]
    assert [each.label for each in radsift.find(texts, "derrames")] == ["present", "absent"]
