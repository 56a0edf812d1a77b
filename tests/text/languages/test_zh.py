"""Chinese reports, end to end. The cases are model-written and model-labelled."""

import pytest

import radsift


def stated(text, name):
    [report] = radsift.extract([text], [name])
    assert report.problem is None
    return [(each.status, each.side, each.size_mm) for each in report]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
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
    assert stated(text, name) == [expected]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("未见肺炎、胸腔积液及气胸。", "pneumothorax"),
        ("胆总管不扩张。", "bile_duct_dilatation"),
        ("脾大小正常，肝脏未见异常。", "splenomegaly"),
        ("左侧胸腔积液已吸收。", "pleural_effusion"),
        ("脑室系统扩大，脑沟增宽。", "hydrocephalus"),
    ],
)
def test_a_finding_that_is_not_there_is_not_listed(text, name):
    assert stated(text, name) == []


@pytest.mark.parametrize(
    ("text", "term", "label"),
    [
        ("无气胸。", "气胸", "absent"),
        ("右側氣胸。", "气胸", "present"),
        ("肝囊肿。", "囊肿", "present"),
        ("考虑肺炎。", "肺炎", "uncertain"),
    ],
)
def test_a_term_is_judged_however_terse_the_report(text, term, label):
    assert radsift.find(text, term).label == label


@pytest.mark.parametrize(
    ("text", "system", "label"),
    [
        ("右乳结节，BI-RADS 4a类；左乳BI-RADS 2类。", "bi_rads", "4A"),
        ("甲状腺结节，TI-RADS 3级。", "ti_rads", "3"),
    ],
)
def test_a_stated_category(text, system, label):
    [result] = radsift.load("rads").classify([text])
    assert result[system].label == label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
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


def test_japanese_without_kana_is_not_taken_for_chinese():
    assert radsift.find("気胸陰性。", "気胸").label == "absent"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("左肺下叶肺炎较前明显吸收。", "pneumonia", (None, "better")),
        ("右肺上叶肿块较前缩小，约2.1cm（前3.5cm）。", "lung_mass", (21, "better")),
    ],
)
def test_what_has_changed_since_an_earlier_study(text, name, expected):
    [[finding]] = radsift.extract([text], name)
    assert (finding.size_mm, finding.change) == expected
