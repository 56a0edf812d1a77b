import base64
import io
import json
import sys

import hl7
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.core.errors import RadsiftError
from radsift.formats import limits, parallel, parse_dicom, parse_fhir, parse_hl7, read_reports
from radsift.formats.clinical import files

SR = "1.2.840.10008.5.1.4.1.1.88.11"


def message(*results, accession="A1", status="F", hour=10, kind="ORU^R01", charset="", procedure="CT"):
    results = [row if "|" in row else f"OBX|1|TX|||{row}||||||{status}" for row in results]
    return "\r".join(
        [
            f"MSH|^~\\&|RIS|H|APP|H|202401012300||{kind}|M1|P|2.5||||||{charset}",
            "PID|1||P9^^^H||DOE^JANE",
            f"OBR|1||{accession}|{procedure}{'|' * 18}20240101{hour}00|||{status}",
            *results,
            "",
        ]
    )


def report(name="r1", **fields):
    return {"resourceType": "DiagnosticReport", "id": name, "status": "final", **fields}


def attachment(text, kind="text/html"):
    return [{"contentType": kind, "data": base64.b64encode(text.encode()).decode()}]


def dataset(**values):
    item = pydicom.Dataset()
    item.update(values)
    return item


def item(kind, name, relation="CONTAINS", **values):
    concept = [dataset(CodeMeaning=name)]
    return dataset(ValueType=kind, RelationshipType=relation, ConceptNameCodeSequence=concept, **values)


def dicom(*content, uid="1.2.3", open_ended=False, **values):
    file = dataset(SOPClassUID=SR, SOPInstanceUID=uid, PatientName="Doe^Jane", ContentSequence=list(content))
    file.update(values)
    file["ContentSequence"].is_undefined_length = open_ended
    data = io.BytesIO()
    file.save_as(data, implicit_vr=True, little_endian=True, enforce_file_format=True)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(*contents, suffix="", **options):
        for number, content in enumerate(contents):
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / f"{number}{suffix}").write_bytes(data)
        return read_reports(tmp_path, **options)

    return read


def outcomes(reports):
    return [report.problem.split(":")[0] if report.problem else report.text for report in reports]


def test_public_samples(shared_data):
    folder = shared_data / "formats"
    for sample in json.loads((folder / "manifest.json").read_bytes()):
        reports = read_reports(folder / sample["file"])
        found = any(sample["must_contain"] in each.text and not each.problem for each in reports)
        assert found or (sample["may_have_no_text"] and outcomes(reports) == ["no report text"]), sample[
            "file"
        ]
        assert not any(name in each.text for each in reports for name in ("John Smith", "Roel"))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Mass 2 cm^3 & fluid.~Nodule of ~5 mm.", "Mass 2 cm^3 & fluid.\nNodule of ~5 mm."),
        (r"\H\A\N\\.br\B \E\T\E\ caf\XC3A9\ C:\scans\ ", "A\nB \\T\\ café C:\\scans\\"),
        ("A raw\nline break.", "A raw\nline break."),
        ("Mass.\nBTS-guided care.\nPET|CT is advised.", "Mass.\nBTS-guided care.\nPET|CT is advised."),
        ("A large ma\rADD|ss.", "A large mass."),
        ("<html><p>No <b>mass</b>.<p>Fluid.</html>", "No mass.\nFluid."),
        ("OBX|1|TX|||Series 3| shows a mass.||||||F", "Series 3| shows a mass."),
        ("Patient Name: DOE, JANE  MRN: 123~Patient: has a mass.", "Patient: has a mass."),
    ],
)
def test_hl7_text_is_kept_whole(read, value, text):
    assert outcomes(read(message(value if value.startswith("OBX") else f"OBX|1|TX|||{value}||||||F"))) == [
        text
    ]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.text("|^~\\&FSTEX0.br 右線\n", max_size=20),
    st.sampled_from([("ISO IR87", "iso2022_jp"), ("", "utf-8")]),
)
def test_any_escaped_text_comes_back(text, charset):
    escapes = {ord(sign): f"\\{code}\\" for sign, code in zip("|^~\\&\n", [*"FSRET", ".br"], strict=True)}
    data = message(f"<{text.translate(escapes)}>", charset=charset[0]).encode(charset[1])
    assert parse_hl7(data)[0].text == f"<{text}>"


@pytest.mark.parametrize(
    "frame", ["{}", "\x0b{}\x1c\r", "\x0b{}\x1c", "FHS|^~\\&\rBHS|^~\\&\r{}BTS|1\rFTS|1\r"]
)
@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
def test_hl7_framing_and_line_ends(read, frame, end):
    messages = [message("a"), message(kind="ADT^A01"), message("b", accession="A2")]
    reports = read("".join(map(frame.format, messages)).replace("\r", end), keep="patient")
    assert [(r.id, r.text, r.problem, r.columns) for r in reports] == [
        (name, text, None, {"patient": "P9"}) for name, text in (("A1", "a"), ("A2", "b"))
    ]


def test_hl7_orders_tags_and_pointers(read):
    first = message("OBX|1|ST|&GDT||Clear.", "OBX|2|RP|||x^y", "OBX|3|ST|&IMP||Normal.", "NTE|1||Called.")
    others = "ORC|CN\rOBR|2||A2\rORC|RE\rOBR|3||A3\rOBX|1|TX|||Mass."
    assert [(r.id, r.text) for r in read(first + others)] == [
        ("A1", "Clear.\nIMPRESSION:\nNormal.\nCalled."),
        ("A2", "Mass."),
        ("A3", "Mass."),
    ]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (message("Mass.", status="C", hour=11), ["superseded", "Mass."]),
        (message("Draft.", status="P", hour="09"), ["Clear.", "superseded"]),
        (message("Clear."), ["superseded", "Clear."]),
        (message(status="X", hour=11), ["withdrawn", "withdrawn"]),
        (message("OBX|1|TX|||Clear.||||||W"), ["withdrawn", "withdrawn"]),
        (message("OBX|1|TX|||||||||U", hour=11), ["Clear.", "no report text"]),
        (message("OBX|1|TX|&ADT||Mass.", hour=11), ["superseded", "Clear.\n\nADDENDUM:\nMass."]),
        (message("Mass.", hour=11).replace("|RIS|", "|OTHER|"), ["Clear.", "Mass."]),
    ],
)
def test_hl7_versions_across_files(read, later, expected):
    assert outcomes(read(message("Clear."), later)) == expected


CHEST = "CHEST: The lungs are clear. No pleural effusion or pneumothorax. The heart is of normal size."
BELLY = "ABDOMEN: A 3 cm mass lies in the right lobe of the liver. Spleen and kidneys look as they should."


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([], [CHEST, BELLY]),
        ([{"text": CHEST + " Signed."}], ["superseded", BELLY, CHEST + " Signed."]),
        ([{"text": BELLY + " Cyst.", "status": "C"}], [CHEST, "superseded", BELLY + " Cyst."]),
        ([{"text": "Wrong scan.", "status": "C"}], ["superseded", "superseded", "Wrong scan."]),
        ([{"text": "", "status": "X"}], ["withdrawn"] * 3),
        ([{"text": "Neck: clear.", "procedure": "NECK"}], [CHEST, BELLY, "Neck: clear."]),
    ],
)
def test_a_study_read_in_two_parts_keeps_both(read, later, expected):
    later = [message(each.pop("text"), hour=12, **each) for each in later]
    assert outcomes(read(message(CHEST), message(BELLY, hour=11), *later)) == expected


def test_a_final_report_replaces_a_draft_however_unlike(read):
    assert outcomes(read(message(CHEST, status="P"), message(BELLY, hour=11))) == ["superseded", BELLY]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("A7 ^~&", max_size=6), st.text("P9 ^~&", max_size=6))
def test_header_fields_agree_with_the_hl7_library(accession, patient):
    text = message("Clear.", accession=f"A{accession}").replace("P9^^^H", f"P{patient}")
    (document,), parsed = parse_hl7(text.encode()), hl7.parse(text)
    assert (document.id, document.patient) == (parsed["OBR.F3"].strip(), parsed["PID.F3"].strip())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["{}", "\x0b{}\x1c\r", "BHS|^~\\&\r{}BTS|1\r", "{}\r\r", "\ufeff{}"]),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(["\r", "\n", "\r\n"]),
    st.integers(1, 400),
)
def test_messages_come_out_whole_wherever_a_block_ends(tmp_path_factory, frames, end, block):
    texts = [f"MSH and BTS {number}." for number in range(len(frames))]
    feed = "".join(
        frame.format(message(text, accession=text)) for frame, text in zip(frames, texts, strict=True)
    )
    path = tmp_path_factory.mktemp("in") / "feed.hl7"
    path.write_bytes(feed.replace("\r", end).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BLOCK_CHARACTERS", block)
        assert outcomes(read_reports(path)) == texts


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.booleans(), st.integers(0, 600), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_record_gives_text_or_a_problem(is_hl7, at, lost, added):
    whole = message(CHEST).encode() if is_hl7 else dicom(item("TEXT", "Finding", TextValue=CHEST))
    at %= len(whole)
    for document in (parse_hl7 if is_hl7 else parse_dicom)(whole[:at] + added + whole[at + lost :]):
        assert document.text or document.problem


def test_parsing_in_other_processes_gives_the_same(read, monkeypatch):
    feed = "".join(message(f"Mass {number}.", accession=str(number % 40)) for number in range(50))
    contents = (feed, dicom(item("TEXT", "Finding", TextValue="Clear.")), message("Last.", accession=""))
    alone = read(*contents)
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(files, "_BLOCK_CHARACTERS", 1000)
    assert read(*contents) == alone
    assert outcomes(alone).count("superseded") == 10


def test_mixed_inputs_keep_their_order(tmp_path):
    contents = {"a.hl7": message("Old."), "b.txt": "Text.", "c.txt": message("New.", hour=11)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content.encode())
    assert outcomes(read_reports(tmp_path)) == ["superseded", "Text.", "New."]


def test_an_empty_hl7_file_is_not_passed_over(read):
    assert outcomes(read("", suffix=".hl7")) == ["unreadable"]


def test_one_bad_message_costs_that_message(read):
    cut = message("One.", "No evidence of a mass.", accession="A3").partition(" a mass")[0]
    first, second, third = (message(text, accession=text) for text in "abc")
    feed = f"\x0b{first}\x1c\r\x0bnoise\x1c\r\x0b{second}\x0b{third}\x1c\r"
    assert outcomes(read(feed, cut)) == ["a", "unreadable", "incomplete", "c", "incomplete"]


def test_fhir_takes_the_fullest_text_once():
    page = "<title>T</title><table><tr><td>Patient Name:<td>Jane Doe</table><p>Left <b>mass</b>.<br>Tumour."
    for conclusion, rest in (("Tumour.", ""), ("Cancer.", "\nIMPRESSION:\nCancer.")):
        data = json.dumps(report(presentedForm=attachment(page), conclusion=conclusion)).encode()
        assert parse_fhir(data)[0].text == "Left mass.\nTumour." + rest


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "<b>", "<i class='a'>", "a<b and", "<", "<5", "<!--", "<![", "&"])
    )
)
def test_no_word_is_lost_to_a_bare_sign_in_html(pieces):
    page = "".join(f"{piece} word{number}. " for number, piece in enumerate(pieces))
    (document,) = parse_fhir(json.dumps(report(presentedForm=attachment(page))).encode())
    assert document.text.count("word") == len(pieces)


def test_fhir_bulk_export(read):
    result = {"resourceType": "Observation", "id": "o", "code": {"text": "Findings"}, "valueString": "Mass."}
    deletion = {"request": {"method": "DELETE", "url": "DiagnosticReport/r3"}}
    reports = [
        report(result=[{"reference": "Observation/o"}]),
        report("r2", conclusion="New.", meta={"versionId": "10"}),
        report("r2", conclusion="Old.", meta={"versionId": "9"}),
        report("r3", conclusion="Gone."),
        report("r4", presentedForm=[{"url": "Binary/absent"}]),
        report("r5", conclusion=["malformed"]),
        report("r6", conclusion="Anaemia.", category=[{"coding": [{"code": "LAB"}]}]),
    ]
    files = (
        "\n".join(map(json.dumps, reports)) + "\n{cut",
        json.dumps(result | {"hasMember": [{"reference": "Observation/o"}]}),
        json.dumps({"resourceType": "Bundle", "entry": [deletion]}),
    )
    assert outcomes(read(*files, suffix=".ndjson")) == [
        *("Findings: Mass.", "New.", "superseded", "withdrawn", "no report text"),
        *("unreadable", "not radiology", "unreadable", "withdrawn"),
    ]


FIELDS = (
    "id status text div presentedForm data contentType result reference meta subject coding category entry"
)
VALUES = st.recursive(
    st.sampled_from([None, 1, True, "", "a", "<![x", "text/plain; charset=hex"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=3))
def test_any_fhir_report_gives_one_row(fields):
    (document,) = parse_fhir(json.dumps(report() | fields).encode())
    assert document.text or document.problem


def test_dicom_tree_in_order_without_context_or_patient():
    size = dataset(NumericValue="1.5", MeasurementUnitsCodeSequence=[dataset(CodeValue="cm")])
    sentence = [
        item("PNAME", "Person", PersonName="Doe^Jane"),
        item("TEXT", "Text", TextValue="A nodule of"),
        item("NUM", "Diameter", MeasuredValueSequence=[size]),
        item("TEXT", "Text", TextValue="."),
    ]
    data = dicom(
        item("TEXT", "Organization", "HAS OBS CONTEXT", TextValue="Clinic"),
        item("CONTAINER", "Findings", ContinuityOfContent="CONTINUOUS", ContentSequence=sentence),
        item("CONTAINER", "Impression", ContentSequence=[item("TEXT", "Finding", TextValue="結節".encode())]),
    )
    assert parse_dicom(data)[0].text == "Findings:\nA nodule of 1.5 cm.\nImpression:\n結節"


def test_dicom_revisions_and_images(read):
    series = dataset(ReferencedSOPSequence=[dataset(ReferencedSOPInstanceUID="1.2.3")])
    earlier = [dataset(ReferencedSeriesSequence=[series])]
    reports = read(
        dicom(item("TEXT", "Finding", TextValue="Mass."), uid="1.2.4", PredecessorDocumentsSequence=earlier),
        dicom(item("TEXT", "Finding", TextValue="Clear."), AccessionNumber="007"),
        dicom(SOPClassUID="1.2.840.10008.5.1.4.1.1.2"),
    )
    assert [each.id for each in reports] == ["0", "007"]
    assert outcomes(reports) == ["Finding: Mass.", "superseded"]


@pytest.mark.parametrize("open_ended", [False, True])
def test_a_cut_dicom_file_never_passes_for_whole(open_ended):
    data = dicom(
        *(item("TEXT", "Finding", TextValue=text) for text in ("Clear.", "Mass.")), open_ended=open_ended
    )
    for size in range(len(data)):
        (document,) = parse_dicom(data[:size])
        assert document.problem or document.text == "Finding: Clear.\nFinding: Mass.", size


def test_a_deflated_dicom_file_is_read_up_to_the_limit(monkeypatch):
    file = pydicom.dcmread(io.BytesIO(dicom(item("TEXT", "Finding", TextValue="Mass. " * 1000))))
    file.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    file.save_as(data := io.BytesIO(), implicit_vr=False)
    assert parse_dicom(data.getvalue())[0].text.count("Mass.") == 1000
    monkeypatch.setattr(limits, "RECORD_BYTES", 2 * len(data.getvalue()))
    assert "larger than the limit" in parse_dicom(data.getvalue())[0].problem


def test_a_missing_extra_is_named(monkeypatch, read):
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(RadsiftError, match=r"radsift\[clinical\]"):
        read(dicom())
