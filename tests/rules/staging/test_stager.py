import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.formats.layouts import layout_frame
from radsift.render.predictions import open_predictions_page
from radsift.rules.staging import LungStager, stage_facts
from radsift.rules.staging.tables import TABLES
from radsift.text.corpus import make_analyser

TUMOUR = "A 25 mm carcinoma in the right upper lobe. "
UNSIZED = "A carcinoma in the right upper lobe. "


def stage(text, edition=8):
    return LungStager(edition).classify([text])[0]


def test_each_answer_has_its_rule_and_sentences_and_no_confidence():
    tumour = "A 41 mm part-solid carcinoma in the left upper lobe, with a solid component of 34 mm."
    nodes = "Enlarged left hilar nodes."
    result = stage(f"Emphysema. {tumour} {nodes} No distant metastasis.")
    assert result["t"].rule == "solid part 34 mm: over 30 and up to 40, so T2a"
    assert [each.text for each in result["t"].evidence] == [tumour]
    assert [each.text for each in result["n"].evidence] == [nodes]
    assert result["stage"].rule == "T2a N1 M0 is stage IIB in the 8th edition"
    assert [answer.confidence for answer in result.values()] == [None] * 4
    assert not result.needs_review


@pytest.mark.parametrize(
    ("size", "label"),
    [
        (10, "T1a"),
        (10.1, "T1b"),
        (20, "T1b"),
        (30, "T1c"),
        (31, "T2a"),
        (40, "T2a"),
        (50, "T2b"),
        (70, "T3"),
        (71, "T4"),
    ],
)
def test_upper_bounds_are_inclusive_in_either_unit(size, label):
    for words in (f"{size} mm", f"{size / 10:g} cm"):
        assert stage(f"A {words} carcinoma in the left lower lobe.")["t"].label == label


@pytest.mark.parametrize(
    ("finding", "eighth", "ninth"),
    [
        ("", "IA3", "IA3"),
        ("Right hilar adenopathy.", "IIB", "IIA"),
        ("Subcarinal adenopathy.", "IIIA", "IIB"),
        ("It invades the chest wall. Subcarinal adenopathy.", "IIIB", "IIIA"),
        ("It invades the pleura. Subcarinal and right paratracheal adenopathy.", "IIIA", "IIIB"),
        ("It invades the heart. Left hilar adenopathy.", "IIIC", "IIIC"),
        ("Malignant pleural effusion.", "IVA", "IVA"),
        ("Multiple liver metastases.", "IVB", "IVB"),
    ],
)
def test_stage_groups_follow_the_edition(finding, eighth, ninth):
    assert [stage(TUMOUR + finding, edition)["stage"].label for edition in (8, 9)] == [eighth, ninth]


def test_silence_is_assumed_and_a_denial_is_quoted():
    silent, denied = stage(TUMOUR), stage(TUMOUR + "No lymphadenopathy. No metastases.")
    for name, sentence in (("n", "No lymphadenopathy."), ("m", "No metastases.")):
        assert "assumed" in silent[name].rule
        assert "assumed" not in denied[name].rule
        assert [each.text for each in denied[name].evidence] == [sentence]


def test_an_unknown_that_matters_leaves_the_stage_open_with_its_range():
    result = stage(UNSIZED + "Right hilar adenopathy.")
    assert (result["t"].label, result["stage"].label, result.problem) == ("TX", None, None)
    assert result["stage"].rule == "TX N1 M0 may be stage IIB to IIIA"
    assert result.needs_review


def test_an_unknown_that_does_not_matter_gives_a_stage():
    assert stage(UNSIZED + "Multiple liver metastases.")["stage"].label == "IVB"


def test_the_ninth_edition_says_when_it_lacks_the_number_of_stations():
    result = stage(TUMOUR + "Mediastinal adenopathy.", 9)
    assert (result["n"].label, result["stage"].label) == ("N2", None)
    assert "number of stations" in result["n"].rule
    assert "IIB to IIIA" in result["stage"].rule
    assert stage(TUMOUR + "It invades the heart. Mediastinal adenopathy.", 9)["stage"].label == "IIIB"


def test_sided_nodes_need_the_side_of_the_tumour():
    result = stage("A 25 mm lung cancer. Right hilar adenopathy.")
    assert (result["n"].label, result["stage"].label, result.needs_review) == ("N1", None, True)


@pytest.mark.parametrize(
    ("words", "label", "needs_review"),
    [
        ("Chest wall invasion is suspected.", "T3", False),
        ("Possible chest wall invasion.", "T3", True),
        ("Possible chest wall invasion; MRI is recommended.", "T1c", True),
        ("Chest wall invasion cannot be excluded.", "T1c", True),
        ("Chest wall invasion is unlikely.", "T1c", False),
    ],
)
def test_hedges(words, label, needs_review):
    result = stage(TUMOUR + words)
    assert (result["t"].label, result.needs_review) == (label, needs_review)


@pytest.mark.parametrize(
    ("words", "label", "needs_review"),
    [
        ("cT1cN0M0, stage IA3.", "T1c", False),
        ("This is T1 disease.", "T1c", False),
        ("cT1aN0M0.", "T1c", True),
        ("ｃＴ３Ｎ０Ｍ０.", "T3", True),
        ("Stage IIIA.", "T1c", True),
        ("The prostate was pT2c.", "T1c", False),
        ("cT2cN0cM0.", "T2a", True),
        ("T1c N2 M0.", "T1c", True),
    ],
)
def test_a_stated_stage_is_set_against_the_findings(words, label, needs_review):
    result = stage(TUMOUR + words)
    assert (result["t"].label, result.needs_review) == (label, needs_review)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty report"),
        ("The lungs are clear. No nodule or mass.", "no lung tumour"),
        (
            "INDICATION: 5 cm lung cancer?\nFINDINGS: A 4 mm calcified granuloma in the left lung.",
            "no lung tumour",
        ),
        ("A 4 cm mass in the pancreas, suspicious for adenocarcinoma. Liver metastases.", "no lung tumour"),
        ("Scattered nodules in both lungs, up to 9 mm.", "no lung tumour"),
        ("Operated lung cancer. Clear lungs.", "no lung tumour"),
        ("Irregular 5 cm rectal tumour, T3 N1.", "no lung tumour"),
        ("肺癌術後。再発や転移を疑う所見はない。", "no lung tumour"),
        (
            "Es zeigt sich ein Tumor von 4 cm in der rechten Lunge, und die Lymphknoten sind nicht zu sehen.",
            "language",
        ),
    ],
)
def test_a_report_with_no_lung_tumour_gets_a_problem_and_no_stage(text, problem):
    result = stage(text)
    assert problem in result.problem
    assert {(answer.label, answer.rule, answer.evidence) for answer in result.values()} == {(None, None, ())}
    assert result.needs_review


@pytest.mark.parametrize("lesion", ["A 14 mm nodule", "A 44 mm mass"])
def test_a_lesion_that_is_never_called_a_cancer_needs_review(lesion):
    result = stage(f"{lesion} in the left lower lobe.")
    assert result.needs_review
    assert "if this lesion is a cancer" in result["t"].rule


def test_a_tumour_after_lung_surgery_needs_review():
    assert not stage(TUMOUR).needs_review
    assert stage("Left lower lobectomy. " + TUMOUR).needs_review


@pytest.mark.parametrize(
    ("words", "name", "label"),
    [("It invades the thoracic duct.", "t", "T1c"), ("Old emphysema. Metastasis to the tongue.", "m", "M0")],
)
def test_a_staging_word_with_no_known_site_needs_review(words, name, label):
    result = stage(TUMOUR + words)
    assert (result[name].label, result.needs_review) == (label, True)
    assert "no recognised site" in result[name].rule


def test_only_two_editions():
    with pytest.raises(InputError, match="8 or 9"):
        LungStager(7)


def test_the_card_has_the_tables():
    assert len(LungStager(9).card().tables[-1].rows) == len(TABLES["9"]["groups"])


def test_an_open_stage_has_its_range():
    results = LungStager().classify([UNSIZED + "Right hilar adenopathy.", TUMOUR])
    groups = results.task.targets[-1].classes
    assert [groups[code] for code in results.ranges[0, -1]] == ["IIB", "IIIA"]
    assert (results.ranges[1] == -1).all()


def test_a_category_that_the_report_calls_unknown_needs_review():
    result = stage(TUMOUR + "Stage cT1c NX M0.")
    assert (result["n"].label, result.needs_review) == ("N0", True)
    assert "states NX" in result["n"].rule


def test_the_submission_layout_has_radnlp_categories_and_the_page_has_rules(tmp_path):
    texts = [UNSIZED + "Subcarinal adenopathy. Multiple liver metastases.", UNSIZED]
    batch, results = ReportBatch(["a", "b"], texts, [None, None]), LungStager(9).classify(texts)
    assert layout_frame("radnlp", batch, results).rows() == [
        ("a", "T0", "N2", "M1c"),
        ("b", "T0", "N0", "M0"),
    ]
    with open_predictions_page(tmp_path / "page.html", "Stages") as page:
        page.write(batch, results)
    assert "TX N0 M0 may be stage 0 to IIIA" in (tmp_path / "page.html").read_text("utf-8")


def test_facts_as_features():
    corpus = make_analyser().read(
        [TUMOUR + "It invades the chest wall. Two liver metastases.", "Clear lungs."]
    )
    values, names = stage_facts(corpus)
    found = {
        name: value for name, value in zip(names, values[0], strict=True) if value and "guideline" not in name
    }
    assert found == {"tumour size": 25, "T3 invasion": 1, "distant organ systems": 1, "distant metastases": 2}
    assert not values[1, : names.index("guideline T")].any()
    assert stage_facts(corpus.by_sentence())[0][:, 0].tolist() == [25, 0, 0, 0]
    assert stage_facts(make_analyser().read([]))[0].shape == (0, len(names))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from([8, 9]))
def test_any_words_give_categories_or_a_problem_whatever_the_neighbours(word_salads, data, edition):
    texts = data.draw(word_salads(" cT1N2aM1c1 ", " M1 ", "なし。", "\n", " lung cancer "))
    results = LungStager(edition).classify(texts)
    for text, result in zip(texts, results, strict=True):
        assert bool(result.problem) != all(result[name].label for name in "tnm")
        assert result == stage(text, edition)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_joint_accuracy_on_radnlp(shared_data, language):
    folder = shared_data / "radnlp" / language / "main_task" / "train"
    rows = list(csv.DictReader((folder / "label.csv").read_text("utf-8").splitlines()))
    results = LungStager().classify((folder / f"{row['id']}.txt").read_text("utf-8") for row in rows)
    answers = [[(result[name].label or "").replace("TX", "T0") for name in "tnm"] for result in results]
    assert (
        np.mean([found == [row[name] for name in "tnm"] for found, row in zip(answers, rows, strict=True)])
        >= 0.85
    )
