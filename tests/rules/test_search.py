import json
from pathlib import Path

import pytest

import radsift
from radsift.rules.term_pack import TermPack


def read_cases(name):
    return list(map(json.loads, Path(__file__).with_name(name).read_text("utf-8").splitlines()))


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
        ("non-displaced fracture", "Nondisplaced fracture"),
        ("nondisplaced fracture", "non-displaced fractures"),
        ("ground-glass", "Groundglass"),
        ("groundglass", "ground glass"),
        ("ET tube", "E.T. tube"),
        ("E.T. tube", "ET tube"),
        ("fracture of the rib", "Fractures of the ribs"),
        ("effusion,", "effusion"),
        ("ALL", "ALL"),
        ("PICC", "picc"),
    ],
)
def test_word_forms(term, written):
    answer = radsift.find(f"There is {written} here.", term)
    assert (answer.label, answer.evidence[0].term.text) == ("present", written)


@pytest.mark.parametrize(
    ("term", "text"),
    [("ALL", "All lines are in place."), ("MS", "Ms. Doe is well."), ("mets", "The criteria are met.")],
)
def test_an_abbreviation_is_not_an_ordinary_word(term, text):
    assert radsift.find(text, term).label == "not_mentioned"


def test_capitals_that_say_nothing_are_flagged():
    texts = ["ALL LINES ARE IN PLACE.", "Relapse of ALL in the marrow."]
    assert TermPack.from_terms(["ALL"]).classify(texts).needs_review.tolist() == [True, False]


@pytest.mark.parametrize("term", ["effusion,5th rib", "a;b", "胸水、気胸"])
def test_a_list_is_no_term(term):
    with pytest.raises(radsift.InputError, match="reads as a list"):
        radsift.find("Small effusion.", term)


def test_a_dict_of_reports_is_refused():
    with pytest.raises(radsift.InputError, match="dict"):
        radsift.find({"r1": "Small effusion."}, "effusion")


@pytest.mark.parametrize(
    ("certainty", "text"),
    [
        ("probable", "Likely abscess."),
        ("probable", "Findings are suspicious for abscess."),
        ("probable", "Possible abscess.\nIMPRESSION: Probable abscess."),
        ("probable", "abscessを疑います。"),
        ("differential", "Haematoma versus abscess."),
        ("differential", "Abscess or haematoma."),
        ("possible", "This may suggest abscess."),
        ("possible", "Haematoma or abscess is not excluded."),
        ("possible", "Abscess has to be excluded."),
        ("possible", "Abscess remains to be excluded."),
        ("unlikely", "Abscess is less likely."),
        ("unlikely", "The probability of abscess is low."),
        (None, "This is considered to be an abscess."),
        (None, "No abscess."),
    ],
)
def test_hedges_are_graded(certainty, text):
    answer = radsift.find(text, "abscess")
    assert (answer.certainty, answer.label == "uncertain") == (certainty, certainty is not None)


@pytest.mark.parametrize("case", read_cases("kinds.jsonl"), ids=lambda case: case["text"])
def test_each_kind_of_misleading_sentence(case):
    assert radsift.find(case["text"], case["term"]).label in case["accept"]


@pytest.mark.parametrize(
    "text",
    [
        *(case["text"] for case in read_cases("other-languages.jsonl")),
        "Nessun pneumothorax.",
        "FINDINGS: Geen pneumothorax.",
        "Pneumothorax не выявлен.",
        "Pneumothorax på spørsmål.",
    ],
)
def test_another_language_gets_no_label_however_short(text):
    assert radsift.find(text, "pneumothorax").label is None


@pytest.mark.parametrize(
    "text", ["Cor pulmonale.", "PE -ve.", "Kienböck disease.", "No ICH.", "Pneumomediastinum"]
)
def test_terse_english_is_read(text):
    assert radsift.find(text, "abscess").label == "not_mentioned"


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
    texts = ["No mass.", "", None, "Nessuna massa nel polmone destro.", "폐에 mass 소견 없음."]
    assert [answer.label for answer in radsift.find(texts, "mass")] == ["absent", None, None, None, None]


@pytest.mark.parametrize(
    "filler", ["no effusion or ", "effusion not seen, ", "a b ", "なし", "Lungs: ", "( ", "a\n", "ago "]
)
def test_a_huge_report_with_no_full_stop_is_read_to_its_end(filler):
    assert (
        radsift.find(filler * 100_000 + "; there is a large pneumothorax", "pneumothorax").label == "present"
    )


def test_a_user_can_add_a_language(tmp_path):
    table = tmp_path / "nl.toml"
    table.write_text(
        '[language]\nname = "nl"\ncommon_words = ["maar"]\n'
        '[absent]\nforward = ["geen"]\n[scope]\nstop = ["maar"]'
    )
    text = "Geen vocht, maar een infiltraat rechts."
    assert radsift.find(text, "vocht").label is None
    assert [radsift.find(text, term, languages=[table]).label for term in ("vocht", "infiltraat")] == [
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
