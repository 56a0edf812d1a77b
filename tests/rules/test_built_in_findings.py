import csv
import io
import pickle

import pytest

import radsift
from radsift.extraction.concepts import catalogue
from radsift.rules.built_in import PACK_NAMES, REGIONS
from radsift.store import MANIFEST

OURS = """
extends = "abdomen"
[findings.kidney_stone]
terms = ["renal concrement", "renal calculus"]
[findings.fabella]
terms = ["fabella"]
[findings.any_stone]
built_in = ["gallstone", "urinary_stone"]
"""


def answers(model, text):
    [result] = model.classify([text])
    labels = {name: result[name].label for name in model.task.names}
    return {name: label for name, label in labels.items() if label != "not_mentioned"}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_finding_can_be_worded(language):
    findings = radsift.list_findings(language)
    assert len(findings) >= 200
    assert [each.name for each in findings if not (each.phrases or each.compositions or each.kinds)] == []


def test_each_finding_is_found_by_its_own_first_phrase():
    named = [each for each in radsift.list_findings() if each.phrases]
    reports = radsift.extract([f"There is {each.phrases[0]}." for each in named])
    lost = [
        each.name
        for each, report in zip(named, reports, strict=True)
        if {each.name, *each.kinds}.isdisjoint(found.finding for found in report)
    ]
    assert lost == []


def test_a_finer_kind_answers_for_its_parent():
    [[found]] = radsift.extract("Left subdural haematoma.", "intracranial_hemorrhage")
    assert (found.finding, found.side) == ("intracranial_hemorrhage", "left")
    assert answers(radsift.load("head"), "Left subdural haematoma. No skull fracture.") == {
        **{"intracranial_hemorrhage": "present", "subdural_hematoma": "present"},
        **{"skull_fracture": "absent", "fracture": "absent"},
    }


def test_a_lesion_that_may_be_a_cyst_is_one_lesion():
    [[found]] = radsift.extract("A 9 mm liver lesion, probably a cyst.", "liver_lesion")
    assert (found.status, found.size_mm) == ("present", 9)


def test_the_regions_make_up_the_whole_body():
    *regions, whole = (set(radsift.load(name).task.names) for name in REGIONS)
    assert set().union(*regions) == whole == set(catalogue().findings)


@pytest.mark.parametrize("name", PACK_NAMES[:2])
def test_the_chest_packs_name_known_concepts(name):
    findings = radsift.load(name).pack.findings
    assert {concept for each in findings for concept in each.stands_for} <= catalogue().concepts.keys()


def test_a_region_pack_follows_sections_addenda_and_contradictions():
    pack = pickle.loads(pickle.dumps(radsift.load("whole-body")))
    text = "EXAM: MRI left knee\nHISTORY: Gallstones.\nFINDINGS: Effusion. Meniscal tear.\n"
    text += "ADDENDUM: No meniscal tear."
    assert answers(pack, text) == {
        "gallstone": "historical",
        "joint_effusion": "present",
        "meniscal_tear": "absent",
    }
    [result] = pack.classify(["FINDINGS: No ascites. IMPRESSION: Free fluid in the pelvis."])
    assert result.needs_review
    assert [each.text for each in result["ascites"].evidence] == ["Free fluid in the pelvis.", "No ascites."]


def test_a_chest_pack_answers_in_a_language_that_it_has_no_phrases_for():
    english, japanese = radsift.load("chest-ct").classify(
        ["A calcified aorta.", "右胸水を認めます。肺気腫はありません。"]
    )
    assert english["arterial_wall_calcification"].label == "present"
    assert (japanese["pleural_effusion"].label, japanese["emphysema"].label) == ("present", "absent")
    assert not japanese.needs_review


def test_a_trained_model_goes_before_a_region_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spine").mkdir()
    assert "disc_bulge" in radsift.load("spine").task.names
    (tmp_path / "spine" / MANIFEST).write_text("{}")
    with pytest.raises(radsift.ModelError):
        radsift.load("spine")


@pytest.mark.parametrize(
    ("term", "text", "label"),
    [
        ("kidney stone", "A 4 mm renal calculus.", "present"),
        ("Kidney stones", "No nephrolithiasis.", "absent"),
        ("nephrolithiasis", "KIDNEYS: Possible stone on the left.", "uncertain"),
        ("stones in the kidney", "左腎結石を認めます。", "present"),
        ("enlarged spleen", "Splenomegaly.", "present"),
        ("kidney stone", "Kidney stone.\nADDENDUM: There is no renal calculus.", "absent"),
        ("kidney stone", "A ureteric calculus. Gallstones.", "not_mentioned"),
        # A narrower term is never widened.
        ("left kidney stone", "Right renal calculus.", "not_mentioned"),
        ("honeycombing", "Apical scarring.", "not_mentioned"),
        ("liver mass", "A hepatic cyst.", "not_mentioned"),
        ("tibia fracture", "A rib fracture.", "not_mentioned"),
    ],
)
def test_find_knows_synonyms(term, text, label):
    assert radsift.find(text, term).label == label


def test_find_says_what_it_added_and_can_be_exact(run_cli, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,A renal calculus.\n")
    wide, exact = (
        run_cli("find", "in.csv", "--term", "kidney stone", *more, "--out", "-") for more in ([], ["--exact"])
    )
    labels = [next(csv.DictReader(io.StringIO(run.out)))["kidney stone"] for run in (wide, exact)]
    assert labels == ["present", "not_mentioned"]
    assert all(each in wide.err for each in ("renal calculus", "nephrolithiasis", "--exact"))
    assert "nephrolithiasis" not in exact.err


def test_findings_and_wordings_are_listed(run_cli):
    assert "subdural_hematoma\thead\tintracranial_hemorrhage\ttrue" in run_cli("findings").out.splitlines()
    assert "腎" in run_cli("findings", "renal calculus", "--language", "ja").out
    wrong = run_cli("findings", "kidny stone")
    assert (wrong.code, "kidney_stone" in wrong.err) == (2, True)


def test_a_pack_adds_wordings_and_findings(tmp_path):
    (path := tmp_path / "ours.toml").write_text(OURS)
    text = "A 5 mm left renal concrement. A fabella."
    assert answers(radsift.load(path), text) == dict.fromkeys(
        ("kidney_stone", "urinary_stone", "fabella"), "present"
    )
    assert answers(radsift.load(path), "Cholelithiasis.").keys() == {"gallstone", "any_stone"}
    [first, second] = radsift.extract([text, "A renal calculus."], pack=path)
    assert [(each.finding, each.side, each.size_mm) for each in first] == [
        ("kidney_stone", "left", 5),
        ("fabella", None, None),
    ]
    assert [each.finding for each in second] == ["kidney_stone", "any_stone"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[findings.a]\nbuilt_in = ["kidny_stone"]', "'kidny_stone', which is not built in"),
        ('extends = "belly"\n[findings.a]\nterms = ["a"]', "extends must be one of"),
    ],
)
def test_a_wrong_name_in_a_pack_is_refused(tmp_path, content, message):
    (path := tmp_path / "ours.toml").write_text(content)
    with pytest.raises(radsift.ModelError, match=message):
        radsift.load(path)
