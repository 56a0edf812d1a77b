"""Model-written files, each of a kind that is easily misread, from the file to its labels."""

import multiprocessing
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import radsift
from radsift.core.errors import InputError

CASES = Path(__file__).parent / "cases"
PNEUMOTHORAX, EFFUSION, NOTHING = {"pneumothorax"}, {"pleural_effusion"}, set()


@pytest.fixture(scope="module")
def pack():
    return radsift.load("chest-xray")


def outcomes(pack, reports):
    """Each report's kind of problem, or which of the findings that the files name are present."""
    named = ("pneumothorax", "pleural_effusion", "pneumonia", "fracture")
    return [
        (result.problem and (report.problem or result.problem).split(":")[0])
        or {name for name in named if result[name].label in ("present", "uncertain")}
        for report, result in zip(reports, pack.classify(reports), strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((f"{name}.hl7", [PNEUMOTHORAX]) for name in ("ce_finding", "cf", "dsc", "jis_M", "mdm_inprogress")),
        *((f"ed_{name}.hl7", [PNEUMOTHORAX]) for name in ("chunks", "text_A", "hex", "cda")),
        *((f"{name}.hl7", [NOTHING]) for name in ("rtf_ft", "loinc_sections", "named_sections", "tcm")),
        ("status_U.hl7", [PNEUMOTHORAX, "no report text"]),
        ("mdm_cancel.hl7", ["withdrawn", "withdrawn"]),
        ("mdm_replace.hl7", ["superseded", NOTHING]),
        ("mdm_addendum.hl7", ["superseded", PNEUMOTHORAX]),
        *((name, [PNEUMOTHORAX]) for name in ("obs_bool.json", "conclusioncode.json", "docref.ndjson")),
        *((name, [NOTHING]) for name in ("sr_tid2000.dcm", "sr_mod.dcm")),
        *((name, []) for name in ("sr_kos.dcm", "sr_dose.dcm")),
        *((name, [NOTHING, EFFUSION]) for name in ("headerless.csv", "mimic_cxr_00.csv")),
        ("mimic_cxr_sectioned.csv", [NOTHING, PNEUMOTHORAX, EFFUSION]),
        ("text_plus_addendum.csv", [PNEUMOTHORAX]),
    ],
)
def test_findings(pack, name, expected):
    assert outcomes(pack, radsift.read_reports(CASES / name)) == expected


@pytest.mark.parametrize(
    ("name", "status"), [("status_U.hl7", "final"), ("mdm_inprogress.hl7", "preliminary")]
)
def test_status(name, status):
    assert radsift.read_reports(CASES / name, keep="status")[0].columns == {"status": status}


def test_a_comparator_stays_with_its_number():
    assert "<6 mm" in radsift.read_reports(CASES / "obs_cmp.json")[0].text


@pytest.mark.parametrize(
    ("name", "first"),
    [("ids.xlsx", "00000123"), ("mimic_cxr_00.csv", "s50000001"), ("mimic_cxr_sectioned.csv", "s50000001")],
)
def test_ids(name, first):
    assert radsift.read_reports(CASES / name)[0].id == first


def test_a_blank_in_chexperts_layout_is_a_negative():
    reports = radsift.read_reports(CASES / "chexpert_blank.csv", keep="Pneumothorax")
    assert [report.columns["Pneumothorax"] for report in reports] == ["0.0", "1.0", *["0.0"] * 8]


def test_a_label_for_an_id_with_two_texts_is_refused():
    with pytest.raises(InputError, match="'1' names two reports"):
        radsift.read_reports(CASES / "dup_ids.csv", labels=CASES / "dup_labels.csv", keep="label")


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak from /proc.")
def test_tiny_files_that_would_fill_the_memory_are_refused():
    script = """
import re, sys, radsift
for path in sys.argv[1:]:
    try:
        radsift.read_reports(path)
    except ValueError as error:
        print("Save it" in str(error) or "save it" in str(error), end=" ")
    print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1000)
"""
    most = {
        "one_far_sheet.xlsx": 500,
        "many_sheets.xlsx": 500,
        "shared_string.xlsx": 500,
        "empty_objects.json.gz": 1000,
    }
    printed = subprocess.check_output([sys.executable, "-c", script, *most], cwd=CASES, text=True)
    for line, megabytes in zip(printed.splitlines(), most.values(), strict=True):
        assert line.startswith("True")
        assert int(line.split()[1]) < megabytes


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_users_own_problem_column(pack, frame):
    notes = ["chest pain", None, "withdrawn: its sender cancelled it"]
    answers = radsift.label_frame(
        pack, frame({"id": [1, 2, 3], "text": ["Pneumothorax."] * 3, "problem": notes})
    )
    assert list(answers["pneumothorax"])[:2] == ["present", "present"]
    assert list(answers["problem"])[2] == notes[2]
    coded = radsift.label_frame(pack, frame({"id": [1], "text": ["Pneumothorax."], "problem": [7]}))
    assert list(coded["pneumothorax"]) == ["present"]


def in_child(job, path):
    if job == "read":
        return len(radsift.read_reports(path))
    return len(radsift.label_frame(radsift.load("chest-xray"), pd.read_csv(path)))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default.")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    ("job", "name", "expected"),
    [
        ("read", "dup_ids.csv", "2"),
        ("read", "dsc.hl7", "1"),
        ("read", "ids.xlsx", "spawn"),
        ("label", "dup_ids.csv", "spawn"),
    ],
)
def test_a_forked_process_works_or_says_what_to_do(job, name, expected):
    def report(sender):
        try:
            sender.send(str(in_child(job, CASES / name)))
        except ValueError as error:
            sender.send(str(error))

    in_child(job, CASES / name)
    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=report, args=(sender,))
    child.start()
    try:
        assert receiver.poll(60)
        assert expected in receiver.recv()
    finally:
        child.kill()
