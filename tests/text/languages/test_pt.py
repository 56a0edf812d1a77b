"""Portuguese reports. The cases are model-written and model-labelled."""

import pytest

import radsift

FINDINGS = [
    ("Pneumotórax à direita", [("pneumothorax", "right", None)]),
    ("Nódulo no LSD de 0,8 cm.", [("lung_nodule", "right", 8)]),
    ("NAO HA DERRAME PLEURAL NEM PNEUMOTORAX. AREA CARDIACA AUMENTADA.", [("cardiomegaly", None, None)]),
    ("Consolidação com broncogramas aéreos no lobo inferior esquerdo.", [("consolidation", "left", None)]),
    ("Enfisema nos lobos superiores.", [("emphysema", "bilateral", None)]),
    ("Vias biliares não dilatadas. Vesícula com cálculos.", [("gallstone", None, None)]),
    ("Cálculo não obstrutivo de 0,4 cm no rim esquerdo.", [("kidney_stone", "left", 4)]),
    ("Cistos em ambos os rins, o maior com 3 cm.", [("kidney_cyst", "bilateral", 30)]),
    ("Rim esquerdo de dimensões normais, com quisto de 21 mm.", [("kidney_cyst", "left", 21)]),
    ("RX JOELHO D\nFractura sem desvio da patela.", [("fracture", "right", None)]),
    ("RM do joelho esquerdo. Lesão do corno posterior do menisco medial.", [("meniscal_tear", "left", None)]),
    ("Endométrio de 6 mm, sem alterações.", []),
    ("Indicação: excluir TEP.\nAchados: não se observam falhas de enchimento.", []),
]
STATUSES = [
    ("No lobo superior há pneumonia.", "pneumonia", "present"),
    ("Não há sinais de pneumonia.", "pneumonia", "absent"),
    ("Não se pode afastar pneumonia.", "pneumonia", "uncertain"),
    ("Antecedente de pneumonia à direita.", "pneumonia", "historical"),
    ("Observam-se lesões no fígado.", "liver_lesion", "present"),
]
FOLLOW_UPS = [
    ("Recomenda-se controle tomográfico em 3 a 6 meses.", [("ct", 3, 6, False)]),
    ("Se persistirem os sintomas, considerar ressonância.", [("mri", None, None, True)]),
    ("Sugere-se PAAF guiada por ultrassom.", [("biopsy", None, None, False)]),
    ("Não há necessidade de biópsia. Sugere-se correlação clínica.", []),
]
CATEGORIES = [
    ("Mamografia com calcificações suspeitas. Categoria BI-RADS 4B.", "4B"),
    ("Nódulo na mama, previamente BI-RADS 3. Atualmente BI-RADS 2.", "2"),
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
    ((finding,),) = radsift.extract(["Redução das dimensões da massa no LSD, medindo 3,2 cm (media 4,5 cm)."])
    assert (finding.size_mm, finding.prior_size_mm, finding.change) == (32, 45, "better")


@pytest.mark.parametrize("text", ["Non versamento pleurico. Cardiomegalia."])
def test_a_neighbouring_language_is_refused(text):
    assert "language" in radsift.extract([text])[0].problem


def test_a_search_never_takes_no_for_a_denial():
    texts = ["No fígado há lesões.", "Não há lesões no fígado."]
    assert [each.label for each in radsift.find(texts, "lesão")] == ["present", "absent"]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (
            "Derrame pleural à direita, menos volumoso que no exame de ontem.",
            "pleural_effusion",
            (None, "better"),
        ),
        ("Pneumotórax à direita, não visto no exame de ontem.", "pneumothorax", (None, "new")),
    ],
)
def test_what_has_changed_since_an_earlier_study(text, name, expected):
    [[finding]] = radsift.extract([text], name)
    assert (finding.size_mm, finding.change) == expected
