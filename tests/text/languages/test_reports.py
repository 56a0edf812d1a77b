"""Reports in German, Spanish, French, Portuguese and Chinese. All are model-written and model-labelled."""

import pytest

import radsift


def listed(text, *names, **options):
    [report] = radsift.extract([text], names, **options)
    assert report.problem is None
    return [(each.finding, each.status, each.side, each.size_mm) for each in report]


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
        ("Neumotórax derecho", [("pneumothorax", "present", "right", None)]),
        ("No derrame pleural ni neumotórax. Cardiomegalia.", [("cardiomegaly", "present", None, None)]),
        ("NODULO DE 1,2 CM EN LSI.", [("lung_nodule", "present", "left", 12)]),
        (
            "Sin neumotórax, con pequeño derrame pleural izquierdo.",
            [("pleural_effusion", "present", "left", None)],
        ),
        ("Enfisema en lóbulos superiores.", [("emphysema", "present", "bilateral", None)]),
        ("Vía biliar no dilatada. Vesícula con cálculos.", [("gallstone", "present", None, None)]),
        ("Litiasis no obstructiva de 4 mm en riñón izquierdo.", [("kidney_stone", "present", "left", 4)]),
        ("Quistes en ambos riñones, el mayor de 3 cm.", [("kidney_cyst", "present", "bilateral", 30)]),
        (
            "Hígado de ecogenicidad aumentada por infiltración grasa.",
            [("hepatic_steatosis", "present", None, None)],
        ),
        ("RX RODILLA D\nFractura sin desplazamiento de rótula.", [("fracture", "present", "right", None)]),
        (
            "RM de rodilla izquierda. Rotura en asa de cubo del menisco interno.",
            [("meniscal_tear", "present", "left", None)],
        ),
        ("Atelectsia basal derecha.", [("atelectasis", "present", "right", None)]),
        ("Motivo: descartar TEP.\nHallazgos: no se observan defectos de repleción.", []),
        ("Pneumotórax à direita", [("pneumothorax", "present", "right", None)]),
        ("Nódulo no LSD de 0,8 cm.", [("lung_nodule", "present", "right", 8)]),
        (
            "NAO HA DERRAME PLEURAL NEM PNEUMOTORAX. AREA CARDIACA AUMENTADA.",
            [("cardiomegaly", "present", None, None)],
        ),
        (
            "Consolidação com broncogramas aéreos no lobo inferior esquerdo.",
            [("consolidation", "present", "left", None)],
        ),
        ("Enfisema nos lobos superiores.", [("emphysema", "present", "bilateral", None)]),
        ("Vias biliares não dilatadas. Vesícula com cálculos.", [("gallstone", "present", None, None)]),
        ("Cálculo não obstrutivo de 0,4 cm no rim esquerdo.", [("kidney_stone", "present", "left", 4)]),
        ("Cistos em ambos os rins, o maior com 3 cm.", [("kidney_cyst", "present", "bilateral", 30)]),
        ("Rim esquerdo de dimensões normais, com quisto de 21 mm.", [("kidney_cyst", "present", "left", 21)]),
        ("RX JOELHO D\nFractura sem desvio da patela.", [("fracture", "present", "right", None)]),
        (
            "RM do joelho esquerdo. Lesão do corno posterior do menisco medial.",
            [("meniscal_tear", "present", "left", None)],
        ),
        ("Endométrio de 6 mm, sem alterações.", []),
        ("Indicação: excluir TEP.\nAchados: não se observam falhas de enchimento.", []),
    ],
)
def test_every_finding_of_a_report(text, expected):
    assert listed(text) == expected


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
        ("右肺上叶见结节，直径约7mm。", "lung_nodule", ("present", "right", 7)),
        ("左下肺葉有一0.8公分結節，邊緣清楚，無鈣化。與前次相同。", "lung_nodule", ("present", "left", 8)),
        ("未见气胸，左侧胸腔积液。", "pleural_effusion", ("present", "left", None)),
        ("兩側肋膜積液。", "pleural_effusion", ("present", "bilateral", None)),
        ("右肺下叶炎症。", "pneumonia", ("present", "right", None)),
        ("不排除肠梗阻。", "bowel_obstruction", ("uncertain", None, None)),
        ("左侧桡骨骨折待排。", "fracture", ("uncertain", "left", None)),
        ("右肾囊肿，大小约2.4×2.0cm左右。", "kidney_cyst", ("present", "right", 24)),
        ("L4/5椎间盘向左后方突出。", "disc_herniation", ("present", "left", None)),
        ("肝右叶见低密度影，直径约15mm。", "liver_lesion", ("present", None, 15)),
    ],
)
def test_a_finding_has_its_status_side_and_size(text, name, expected):
    assert listed(text, name) == [(name, *expected)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Pas d'épanchement pleural, de pneumothorax ni de condensation.", "pneumothorax"),
        ("Voies biliaires non dilatées.", "bile_duct_dilatation"),
        ("Il n'est pas retrouvé de fracture.", "fracture"),
        ("Antécédent d'embolie pulmonaire.", "pulmonary_embolism"),
        ("Calcification au sein du foie.", "breast_calcification"),
        ("未见肺炎、胸腔积液及气胸。", "pneumothorax"),
        ("胆总管不扩张。", "bile_duct_dilatation"),
        ("脾大小正常，肝脏未见异常。", "splenomegaly"),
        ("左侧胸腔积液已吸收。", "pleural_effusion"),
        ("脑室系统扩大，脑沟增宽。", "hydrocephalus"),
    ],
)
def test_a_finding_that_is_not_there_is_not_listed(text, name):
    assert listed(text, name) == []


@pytest.mark.parametrize(
    ("text", "name", "status"),
    [
        ("No se observan signos de neumonía.", "pneumonia", "absent"),
        ("No se puede descartar neumonía.", "pneumonia", "uncertain"),
        ("Se descarta neumonía.", "pneumonia", "absent"),
        ("Antecedente de neumonía.", "pneumonia", "historical"),
        ("Sin cambios en el derrame pleural.", "pleural_effusion", "present"),
        ("No lobo superior há pneumonia.", "pneumonia", "present"),
        ("Não há sinais de pneumonia.", "pneumonia", "absent"),
        ("Não se pode afastar pneumonia.", "pneumonia", "uncertain"),
        ("Antecedente de pneumonia à direita.", "pneumonia", "historical"),
        ("Observam-se lesões no fígado.", "liver_lesion", "present"),
    ],
)
def test_statuses(text, name, status):
    assert [each[1] for each in listed(text, name, status="all")] == [status]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Disminución del tamaño de la masa del LSD, que mide 32 mm (antes 45 mm).", (), (32, 45, "better")),
        ("Redução das dimensões da massa no LSD, medindo 3,2 cm (media 4,5 cm).", (), (32, 45, "better")),
        (
            "Derrame pleural à direita, menos volumoso que no exame de ontem.",
            "pleural_effusion",
            (None, None, "better"),
        ),
        ("Pneumotórax à direita, não visto no exame de ontem.", "pneumothorax", (None, None, "new")),
        ("左肺下叶肺炎较前明显吸收。", "pneumonia", (None, None, "better")),
        ("右肺上叶肿块较前缩小，约2.1cm（前3.5cm）。", "lung_mass", (21, 35, "better")),
    ],
)
def test_what_has_changed_since_an_earlier_study(text, name, expected):
    [[finding]] = radsift.extract([text], name)
    assert (finding.size_mm, finding.prior_size_mm, finding.change) == expected


@pytest.mark.parametrize(
    ("text", "term", "label"),
    [
        ("Pas de pneumothorax.", "pneumothorax", "absent"),
        ("Pneumothorax droit.", "pneumothorax", "present"),
        ("Kystes des reins.", "kyste", "present"),
        ("Appendicite non exclue.", "appendicite", "uncertain"),
        ("无气胸。", "气胸", "absent"),
        ("右側氣胸。", "气胸", "present"),
        ("肝囊肿。", "囊肿", "present"),
        ("考虑肺炎。", "肺炎", "uncertain"),
        # Japanese without kana is not taken for Chinese.
        ("気胸陰性。", "気胸", "absent"),
        # Either number matches.
        ("Sin cambios en el derrame.", "derrames", "present"),
        ("No se observan derrames.", "derrames", "absent"),
        # Portuguese "no" is never a denial.
        ("No fígado há lesões.", "lesão", "present"),
        ("Não há lesões no fígado.", "lesão", "absent"),
    ],
)
def test_a_term_is_judged_however_terse_the_report(text, term, label):
    assert radsift.find(text, term).label == label


@pytest.mark.parametrize(
    ("text", "system", "label"),
    [
        ("Mammographie: Herdbefund links, BI-RADS 3.", "bi_rads", "3"),
        ("Mamografía con calcificaciones sospechosas. Categoría BI-RADS 4B.", "bi_rads", "4B"),
        ("Nódulo de mama, previamente BI-RADS 3. Actualmente BI-RADS 2.", "bi_rads", "2"),
        ("Mammographie. Densité ACR B. ACR 2 à droite, ACR 4a à gauche.", "bi_rads", "4A"),
        ("Nodule thyroïdien classé EU-TIRADS 3.", "ti_rads", "3"),
        ("Mamografia com calcificações suspeitas. Categoria BI-RADS 4B.", "bi_rads", "4B"),
        ("Nódulo na mama, previamente BI-RADS 3. Atualmente BI-RADS 2.", "bi_rads", "2"),
        ("右乳结节，BI-RADS 4a类；左乳BI-RADS 2类。", "bi_rads", "4A"),
        ("甲状腺结节，TI-RADS 3级。", "ti_rads", "3"),
    ],
)
def test_a_stated_category(text, system, label):
    assert radsift.load("rads").classify([text])[0][system].label == label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kontrolle mittels Sonographie in sechs Monaten empfohlen.", [("ultrasound", 6, 6, False)]),
        ("Se recomienda TC de control en 3-6 meses.", [("ct", 3, 6, False)]),
        ("Si persisten los síntomas, valorar RM.", [("mri", None, None, True)]),
        ("Se sugiere PAAF guiada por ecografía.", [("biopsy", None, None, False)]),
        ("No precisa biopsia. Se recomienda correlación clínica.", []),
        ("Un scanner de contrôle dans 6 à 12 mois est recommandé.", [("ct", 6, 12, False)]),
        ("Si les symptômes persistent, une IRM pourra être réalisée.", [("mri", None, None, True)]),
        ("Pas de contrôle nécessaire.", []),
        ("Recomenda-se controle tomográfico em 3 a 6 meses.", [("ct", 3, 6, False)]),
        ("Se persistirem os sintomas, considerar ressonância.", [("mri", None, None, True)]),
        ("Sugere-se PAAF guiada por ultrassom.", [("biopsy", None, None, False)]),
        ("Não há necessidade de biópsia. Sugere-se correlação clínica.", []),
        ("建议6-12个月复查胸部CT。", [("ct", 6, 12, False)]),
        ("建議半年後超音波追蹤。", [("ultrasound", 6, 6, False)]),
        ("必要时行MRI检查。", [("mri", None, None, True)]),
        ("无需随访。", []),
    ],
)
def test_follow_ups(text, expected):
    [report] = radsift.followups([text])
    assert report.problem is None
    assert [(each.test, each.months_min, each.months_max, each.conditional) for each in report] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Vessament pleural dret amb atelèctasi del lòbul inferior.",
        "Nodulo polmonare del lobo superiore.",
        "Non versamento pleurico. Cardiomegalia.",
    ],
)
def test_a_neighbouring_language_is_refused(text):
    assert "language" in radsift.extract([text])[0].problem


def test_a_part_of_a_compound_is_quoted_as_written():
    (finding,) = radsift.extract(["Kleine Nierenzyste rechts."])[0]
    assert (finding.site, finding.evidence.text) == ("Nieren", "Kleine Nierenzyste rechts.")


def test_the_adjective_suspecte_is_no_hedge():
    texts = ["Pas d'adénopathie suspecte. Pas de ganglion suspect.", "Une embolie pulmonaire est suspectée."]
    assert [[each.status for each in report] for report in radsift.extract(texts)] == [[], ["uncertain"]]


def test_the_article_le_is_no_ligament():
    [report] = radsift.extract("Le tendon d'Achille présente une rupture. Rupture du LLE.")
    assert [each.finding for each in report] == ["achilles_tendon_tear", "ligament_tear"]


def test_the_participle_suspecte_is_a_hedge():
    texts = ["Pneumothorax droit suspecté.", "Masse rénale suspecte. Abcès hépatiques suspectés."]
    statuses = [[each.status for each in report] for report in radsift.extract(texts)]
    assert statuses == [["uncertain"], ["present", "uncertain"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Radiografia de tórax.\nOpacidade no lobo inferior direito.\nHD: Pneumonia.", ["present"]),
        ("Achados: Opacidade na base direita.\nHD: Pneumonia?\nDr. Silva.\nCRM 1234.", ["uncertain"]),
        ("HD: Pneumonia.\nRadiografia de tórax. Pulmões sem alterações.", []),
        ("Exame: Radiografia de tórax.\nHD: Pneumonia.\nPulmões sem alterações.", []),
        ("Paciente de 54 anos.\nRadiografia de tórax.\nHD: Pneumonia.\nPulmões sem alterações.", []),
        ("Achados: Sem derrame.\nConclusão: Exame normal.\nHD: Pneumonia.", []),
    ],
)
def test_a_hypothesis_that_closes_the_report_is_its_impression(text, expected):
    [report] = radsift.extract(text, "pneumonia")
    assert report.problem is None
    assert [each.status for each in report] == expected
