import json
from pathlib import Path

import pytest

import radsift

CASES = [
    line.split("\t") for line in Path(__file__).with_name("statuses.tsv").read_text("utf-8").splitlines()[1:]
]


@pytest.mark.parametrize(("status", "term", "text"), CASES)
def test_statuses(status, term, text):
    assert radsift.find(text.replace("\\n", "\n"), term).label == status


def test_the_public_cases(shared_data):
    path = shared_data.parent / "cases" / "assertions.jsonl"
    if not path.exists():
        pytest.skip("The cases do not lie beside the data.")
    cases = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    assert [radsift.find(case["text"], case["finding"]).label for case in cases] == [
        case["expected"] for case in cases
    ]


@pytest.mark.parametrize(
    ("status", "text"),
    [
        ("uncertain", "Abscess cannot be entirely excluded."),
        ("uncertain", "Haematoma versus abscess."),
        ("uncertain", "膿瘍やabscessは否定できません。"),
        ("historical", "History of abscess."),
        ("historical", "HISTORY: Abscess.\nFINDINGS: The liver is normal."),
        ("hypothetical", "INDICATION: Abscess.\nFINDINGS: The liver is normal."),
        ("hypothetical", "Rescan if an abscess develops."),
        ("absent", "INDICATION: Abscess.\nFINDINGS: No abscess."),
        ("present", "Possible abscess.\nIMPRESSION: Abscess."),
        ("not_mentioned", "TECHNIQUE: Abscess series.\nFINDINGS: The liver is normal."),
        ("not_mentioned", "A microabscess."),
    ],
)
def test_sections_and_several_mentions(status, text):
    assert radsift.find(text, "abscess").label == status


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("pneumothorax", "Pneumothoraces"),
        ("opacities", "opacity"),
        ("metastasis", "METASTASES"),
        ("embolus", "emboli"),
        ("edema", "oedema"),
        ("haematoma", "hematomas"),
        ("ground glass", "ground-glass"),
        ("C. diff (colitis)", "C. diff (colitis)"),
    ],
)
def test_word_forms(term, written):
    assert radsift.find(f"There is {written} here.", term).evidence[0].term.text == written


def test_evidence_has_the_sentence_term_and_cue_and_no_invented_confidence():
    text = "😀 Heart normal. A pneumothorax is no longer seen."
    answer = radsift.find(text, "pneumothorax")
    (evidence,) = answer.evidence
    spans = (evidence, evidence.term, evidence.cue)
    assert [span.text for span in spans] == [
        "A pneumothorax is no longer seen.",
        "pneumothorax",
        "no longer seen",
    ]
    assert all(text[span.start : span.end] == span.text for span in spans)
    assert answer.confidence is None


@pytest.mark.parametrize("blank", [None, float("nan"), ""])
def test_one_blank_cell_gets_no_label(blank):
    assert radsift.find(blank, "mass").label is None


def test_many_reports_with_some_that_cannot_be_judged():
    texts = ["No mass.", "", None, "No se observa masa en el pulmón derecho.", "双肺未见 mass。心影不大。"]
    assert [answer.label for answer in radsift.find(texts, "mass")] == ["absent", None, None, None, None]


@pytest.mark.parametrize(
    "filler", ["no effusion or ", "effusion not seen, ", "a b ", "なし", "Lungs: ", "( ", "a\n", "ago "]
)
def test_a_huge_report_with_no_full_stop_is_read_to_its_end(filler):
    assert (
        radsift.find(filler * 100_000 + "; there is a large pneumothorax", "pneumothorax").label == "present"
    )


def test_a_user_can_add_a_language(tmp_path):
    table = tmp_path / "de.toml"
    table.write_text(
        '[language]\nname = "de"\ncommon_words = ["aber"]\n'
        '[absent]\nforward = ["kein(e)?"]\n[scope]\nstop = ["aber"]'
    )
    text = "Kein Erguss, aber ein Infiltrat rechts."
    assert radsift.find(text, "Erguss").label is None
    assert [radsift.find(text, term, languages=[table]).label for term in ("Erguss", "Infiltrat")] == [
        "absent",
        "present",
    ]


def test_a_term_needs_a_letter():
    with pytest.raises(radsift.InputError):
        radsift.find("No mass.", " - ")


@pytest.mark.parametrize(
    "tables", ['[lists]\na = ["{b}"]\nb = 3', '[absent]\nforward = ["{b}"]\n[lists]\nb = [1]']
)
def test_a_faulty_list_is_named_even_if_a_phrase_uses_it_first(tmp_path, tables):
    path = tmp_path / "de.toml"
    path.write_text(f'[language]\nname = "de"\ncommon_words = ["aber"]\n{tables}')
    with pytest.raises(radsift.ModelError, match=r"\[lists\] b must be a list of phrases"):
        radsift.find("Kein Erguss.", "Erguss", languages=[path])
