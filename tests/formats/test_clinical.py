import base64
import io
import json
import re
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
        ("OBX|1|TX|||One.||||||F\r  OBX|2|TX|||Two.||||||F", "One.\nTwo."),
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


def obx(kind, value, concept="", status="F", units=""):
    return f"OBX|1|{kind}|{concept}||{value}|{units}|||||{status}"


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([obx("CWE", "J93^Pneumothorax^I10~^^^^^^^^Small effusion")], "Pneumothorax\nSmall effusion"),
        ([obx("CE", "A mass of 2 cm^3 & more.")], "A mass of 2 cm^3 & more."),
        ([obx("CWE", "N^No^HL70136", "PTX^Pneumothorax")], "Pneumothorax: No"),
        ([obx("ST", "Present", "PTX^Pneumothorax")], "Pneumothorax: Present"),
        (["Nodule.", obx("SN", "<^6", "SZ^Size", units="mm")], "Nodule.\nSize: <6 mm"),
        ([obx("TX", "No sign of", "1^Line 1"), obx("TX", "a mass.", "2^Line 2")], "No sign of\na mass."),
        ([obx("NM", "300", "DLP^Dose")], "no report text"),
        (["Clear.", obx("CE", "J93.9^^I10", "&IMP")], "incomplete"),
        ([obx("TX", "Mass.", "CT^Pulmonary embolism")], "Mass."),
        ([obx("TX", "Cough.", "Q^Is it urgent?"), "Clear."], "INDICATION: Cough.\nFINDINGS:\nClear."),
        (["NTE|1|P|Mass?", obx("TX", "Clear.", "&IMP")], "INDICATION: Mass?\nFINDINGS:\nIMPRESSION:\nClear."),
        (
            ["Clear.", obx("TX", "IMPRESSION: Mass.", "X^Prior report"), "NTE|1||Fluid."],
            "HISTORY: IMPRESSION - Mass.\nHISTORY: Fluid.\nFINDINGS:\nClear.",
        ),
        ([obx("TX", "Cough.~FINDINGS: Mass.", "H^History")], "HISTORY:\nCough.\nFINDINGS: Mass."),
        ([obx("FT", r"{\E\rtf1 No"), obx("FT", r"\E\par Mass.}")], "No\nMass."),
        ([obx("FT", r"{\rtf1\ansi No\b  mass\b0 .}")], "No mass."),
        ([r"\M2442\1\T\5$6;\C2842\ 5 mm"], "右気胸 5 mm"),
        ([r"\M2441\abcd\C2842\ mass"], "unreadable"),
        (
            [obx("ED", f"^TEXT^^Base64^{b64('No fluid')}"), obx("ED", f"^TEXT^^Base64^{b64('Mass.')}")],
            "No fluid\nMass.",
        ),
        ([obx("ED", "^TEXT^^A^No fluid~Mass of 2 cm^3.")], "No fluid\nMass of 2 cm^3."),
        ([obx("ED", "^application^rtf^Hex^" + rb"{\rtf1 Mass.}".hex())], "Mass."),
        (
            ["Large", "mass.", obx("ED", f"^TEXT^^Base64^{b64('Clear heart. Large mass.')}")],
            "Clear heart. Large mass.",
        ),
        (
            [obx("TX", "Mass.", "&IMP"), obx("ED", f"^^^Base64^{b64('No mass. Lungs clear.')}")],
            "No mass. Lungs clear.\nIMPRESSION:\nMass.",
        ),
        (["See attached.", obx("ED", "^AP^PDF^Base64^@@@")], "unreadable"),
        (["See attached.", obx("ED", f"^IM^TIFF^Base64^{b64(b'II*' + bytes(9) + b'a')}")], "unreadable"),
        (["See attached.", obx("ED", "^IM^JPEG^Hex^FFD8FF00")], "unreadable"),
        ([CHEST * 2, obx("ED", "^IM^JPEG^Hex^FFD8FF00")], CHEST * 2),
        (["See attached.", obx("RP", "http://x/a.pdf^^AP^PDF")], "incomplete"),
    ],
)
def test_hl7_value_types(read, results, expected):
    assert outcomes(read(message(*results))) == [expected]


def test_hl7_cda_in_a_mime_package(read):
    cda = "<ClinicalDocument><component><section><text>Mass.</text></section></component></ClinicalDocument>"
    lines = ["MIME-Version: 1.0", "Content-Type: multipart/mixed; boundary=b", "", "--b"]
    lines += ["Content-Type: application/x-hl7-cda-level-two+xml", "Content-Transfer-Encoding: base64", ""]
    package = "\\X0D0A\\".join([*lines, b64(cda), "--b--"])
    assert outcomes(read(message(obx("ED", f"^multipart^^A^{package}")))) == ["Mass."]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(7, 400), st.sampled_from(["cut", "each", "hex", "bare", "repeats"]), st.booleans())
def test_an_attachment_comes_back_however_it_is_cut(pdf, docx, size, way, is_pdf):
    data = pdf("Large mass.") if is_pdf else docx("<p><r><t>Large mass.</t></r></p>")
    whole = {"each": data, "hex": data.hex()}.get(way, b64(data))
    pieces = [whole[at : at + size] for at in range(0, len(whole), size)]
    head = f"^AP^{'PDF' if is_pdf else 'docx'}^{'Hex' if way == 'hex' else 'Base64'}^"
    values = [
        head * (way != "bare" or not at) + (b64(each) if way == "each" else each)
        for at, each in enumerate(pieces)
    ]
    results = [obx("ED", value) for value in (["~".join(values)] if way == "repeats" else values)]
    (document,) = parse_hl7(message(*results).encode())
    assert (document.text, document.problem) == ("Large mass.", None)


def fragment(own, *segments):
    return "\r".join([f"MSH|^~\\&|RIS|H|APP|H|202401012300||ORU^R01|M2|P|2.5||{own}", *segments, ""])


def test_hl7_fragments_find_each_other_in_any_order(read):
    first = message("OBX|1|TX|||A large ma\rADD") + "DSC|K1\r"
    second, third = fragment("K1", "ADD|ss.||||||F", "DSC|K2"), fragment("K2", obx("TX", "Fluid."))
    assert outcomes(read(third, first + message("Other.", accession="A2"), second)) == [
        "A large mass.\nFluid.",
        "Other.",
    ]
    assert outcomes(read(third, first, "")[:2]) == ["incomplete", "incomplete"]


def test_hl7_fragments_that_use_a_pointer_again(read):
    feed = (message("Chest:", accession=name) + "DSC|K\r" + fragment("K", obx("TX", name)) for name in "ab")
    assert outcomes(read("".join(feed))) == ["Chest:\na", "Chest:\nb"]


def note(event, number, text="", parent="", state="AU||AV"):
    header = (
        f"MSH|^~\\&|RIS|H|APP|H|2024||MDM^{event}|M|P|2.5\rTXA|1|DI{'|' * 10}{number}|{parent}||||{state}\r"
    )
    return header + (obx("TX", text) + "\r" if text else "")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (
            [note("T06", "D2", "B.", "D1"), note("T06", "D3", "C.", "D1")],
            [*["superseded"] * 2, "A.\n\nADDENDUM: B.\n\nADDENDUM: C."],
        ),
        (
            [note("T06", "D2", "B.", "D1"), note("T06", "D3", "C.", "D2")],
            [*["superseded"] * 2, "A.\n\nADDENDUM: B.\n\nADDENDUM: C."],
        ),
        ([note("T06", "D2", "B.", "D1"), note("T11", "D2", "", "D1")], ["A.", "withdrawn", "withdrawn"]),
        ([note("T06", "D2", "B.", "D1"), note("T11", "D1")], ["withdrawn"] * 3),
        (
            [note("T06", "D2", "B.", "D1"), note("T08", "D2", "C.", "D1")],
            [*["superseded"] * 2, "A.\n\nADDENDUM: C."],
        ),
        ([note("T10", "D2", "B.", "D1"), note("T04", "D2", "B.", "D1")], [*["superseded"] * 2, "B."]),
        ([note("T06", "", "B.", "D1")], ["superseded", "A.\n\nADDENDUM: B."]),
        ([note("T06", "D1", "B.")], ["superseded", "A.\n\nADDENDUM: B."]),
        ([note("T06", "D2", "B.", "D9")], ["A.", "incomplete"]),
        ([note("T08", "D1", "B.")], ["superseded", "B."]),
        ([note("T03", "D1")], ["A.", "no report text"]),
        ([note("T03", "D1", state="AU||OB")], ["superseded"] * 2),
        ([note("T02", "^^7", "B."), note("T02", "^^8", "C.")], ["A.", "B.", "C."]),
    ],
)
def test_hl7_document_events(read, later, expected):
    assert outcomes(read(note("T02", "D1", "A."), *later)) == expected


def test_a_final_report_that_cannot_be_read_ends_the_draft(read, pdf):
    scan = message(obx("ED", f"^AP^PDF^Base64^{b64(pdf(('', 1)))}"), hour=11)
    assert outcomes(read(message("Clear.", status="P"), scan)) == ["superseded", "unreadable"]


def test_one_number_from_two_hospitals_is_two_patients(read):
    numbers = ["123^^^HOSPA", "123^^^HOSPB&1.2&ISO", "123^^^HOSPA^MR", "9^^^HOSPA", "9"]
    feed = "".join(message("a", accession=str(at)).replace("P9^^^H", each) for at, each in enumerate(numbers))
    patients = [each.columns["patient"] for each in read(feed, keep="patient")]
    assert patients == ["123^^^HOSPA", "123^^^HOSPB", "123^^^HOSPA", "9", "9"]


def test_the_exams_details_are_columns(read):
    order = f"OBR|1||A1|71^CT chest|||202403041200{'|' * 17}CT|F"
    study = {"resourceType": "ImagingStudy", "id": "s", "series": [{"modality": {"code": "CT"}}]}
    number = {"type": {"coding": [{"code": "ACSN"}]}, "value": "A1"}
    resource = report(
        conclusion="a", code={"text": "CT chest"}, effectiveDateTime="2024-03-04T23:00:00-05:00"
    )
    resource |= {
        "basedOn": [{"identifier": number}],
        "imagingStudy": [{"reference": "#s"}],
        "contained": [study],
    }
    details = {"AccessionNumber": "A1", "StudyDate": "20240304", "StudyDescription": "CT chest"}
    reports = read(
        re.sub("OBR[^\r]*", order, message("a")),
        json.dumps(resource),
        dicom(
            item("TEXT", "Finding", TextValue="a"), Modality="SR", ModalitiesInStudy=["SR", "CT"], **details
        ),
        keep=["Accession", "date", "modality", "procedure"],
    )
    assert [list(each.columns.values()) for each in reports] == [["A1", "2024-03-04", "CT", "CT chest"]] * 3


def observed(*results, **fields):
    contained = [{"resourceType": "Observation", "id": str(at), **each} for at, each in enumerate(results)]
    return report(
        contained=contained, result=[{"reference": f"#{at}"} for at in range(len(results))], **fields
    )


def named(name, **fields):
    return {"code": {"text": name}, **fields}


BARE = {"coding": [{"system": "http://snomed.info/sct", "code": "36118008"}]}


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (
            observed(named("Mass", valueBoolean=False), named("Nodules", valueInteger=3)),
            "Mass: absent\nNodules: 3",
        ),
        (
            observed(named("Size", valueRange={"low": {"value": 2}, "high": {"value": 4, "unit": "mm"}})),
            "Size: 2 to 4 mm",
        ),
        (
            observed(
                named(
                    "Finding",
                    valueCodeableConcept={"text": "mass"},
                    bodySite={"text": "Liver"},
                    component=[named("Presence", valueString="Absent")],
                )
            ),
            "No mass (Liver).",
        ),
        (
            observed(named("Mass", interpretation=[{"coding": [{"code": "NEG"}]}], note=[{"text": "Cyst."}])),
            "No Mass.\nCyst.",
        ),
        (
            observed(named("Findings", valueString="Clear."), named("History", valueString="Mass.")),
            "HISTORY: Mass.\nFindings: Clear.",
        ),
        (
            observed(named("Finding", valueCodeableConcept=BARE), named("Heart", valueString="Normal")),
            "incomplete",
        ),
        (report(presentedForm=attachment("Clear."), conclusionCode=[BARE]), "incomplete"),
        (report(conclusion="Mass.", conclusionCode=[BARE]), "Mass."),
        (report(conclusion="See the report.", presentedForm=[{"url": "https://x/a.pdf"}]), "incomplete"),
        (report(conclusion="Clear.", result=[{"reference": "Observation/absent"}]), "incomplete"),
        (report(presentedForm=[{"url": "https://x/a.pdf"}, *attachment("Mass.")]), "Mass."),
        (report(presentedForm=attachment("Heart normal.") + attachment("Mass.")), "Heart normal.\nMass."),
        (report(presentedForm=attachment(r"{\rtf1 Mass.}", "application/rtf")), "Mass."),
        (report(presentedForm=attachment("Mass.", "application/pdf"), conclusion="Clear."), "unreadable"),
        (
            observed(named("Mass", valueBoolean=True), presentedForm=attachment("The heart is normal.")),
            "The heart is normal.\nMass: present",
        ),
        (observed(named("Mass", valueCodeableConcept=BARE), presentedForm=attachment("Mass.")), "Mass."),
    ],
)
def test_fhir_values(resource, expected):
    assert outcomes(parse_fhir(json.dumps(resource).encode())) == [expected]


def test_fhir_document_references(read, pdf):
    def document(name, text, relation=None, **fields):
        links = [{"code": relation, "target": {"reference": "DocumentReference/a"}}] if relation else []
        content = [{"attachment": attachment(text)[0] if text else {"url": "Binary/b"}}]
        return {
            "resourceType": "DocumentReference",
            "id": name,
            "content": content,
            "relatesTo": links,
            **fields,
        }

    def lines(*resources):
        return outcomes(read("\n".join(map(json.dumps, resources)), suffix=".ndjson"))

    binary = {
        "resourceType": "Binary",
        "id": "b",
        "contentType": "application/pdf",
        "data": b64(pdf("Mass.")),
    }
    assert lines(document("a", ""), binary, report("a", conclusion="Other.")) == ["Mass.", "Other."]
    assert lines(document("b", "B.", "replaces"), document("a", "A.")) == ["B.", "superseded"]
    assert lines(document("b", "B.", "appends"), document("a", "A.")) == ["A.\n\nADDENDUM: B.", "superseded"]
    assert lines(
        document("a", "A.", status="superseded"),
        document("b", "B.", status="current", docStatus="entered-in-error"),
        document("c", "C.", type={"coding": [{"code": "18842-5"}]}),
    ) == ["superseded", "withdrawn", "not radiology"]


def coded(name, value, relation="CONTAINS", *below):
    return item(
        "CODE", name, relation, ConceptCodeSequence=[dataset(CodeMeaning=value)], ContentSequence=list(below)
    )


@pytest.mark.parametrize(
    ("modifiers", "expected"),
    [
        ({}, "Finding: Nodule"),
        ({"Finding context": "Known absent", "Laterality": "Left"}, "No Nodule (Left)."),
        ({"Certainty of finding": "Possible"}, "Possible Nodule."),
        ({"Presence": "Absent (qualifier value)"}, "No Nodule."),
        ({"Status": "No change"}, "Nodule\nStatus: No change"),
        ({"Calcification presence": "Absent"}, "Nodule\nCalcification presence: Absent"),
        ({"Temporal context": "In the past"}, "History of Nodule."),
        ({"Negation": "Yes"}, "No Nodule."),
        ({"Calcification": "Absent"}, "Nodule\nCalcification: Absent"),
    ],
)
def test_dicom_modifiers(modifiers, expected):
    below = (coded(name, value, "HAS CONCEPT MOD") for name, value in modifiers.items())
    assert outcomes(parse_dicom(dicom(coded("Finding", "Nodule", "CONTAINS", *below)))) == [expected]


def test_dicom_earlier_findings_are_history_wherever_they_stand():
    inner = item("CONTAINER", "Findings", ContentSequence=[item("TEXT", "Impression", TextValue="Mass.")])
    data = dicom(
        item("TEXT", "Finding", TextValue="Clear."),
        item("CONTAINER", "Previous Findings", ContentSequence=[inner]),
    )
    assert outcomes(parse_dicom(data)) == ["HISTORY: Mass.\nFinding: Clear."]


def test_dicom_documents_that_are_not_a_tree(pdf):
    wrapper, dose = "1.2.840.10008.5.1.4.1.1.104.1", [dataset(CodeValue="113701")]
    assert outcomes(parse_dicom(dicom(SOPClassUID=wrapper, EncapsulatedDocument=pdf("Mass.")))) == ["Mass."]
    assert outcomes(parse_dicom(dicom(SOPClassUID=wrapper, EncapsulatedDocument=pdf(("", 1))))) == [
        "unreadable"
    ]
    assert outcomes(parse_dicom(dicom(SOPClassUID="1.2.840.10008.5.1.4.1.1.7", ConversionType="SD"))) == [
        "unreadable"
    ]
    assert parse_dicom(dicom(item("TEXT", "Protocol", TextValue="Chest"), ConceptNameCodeSequence=dose)) == []


def test_a_dicom_modifier_on_a_container_holds_for_its_finding():
    content = [coded("Presence", "Absent", "HAS CONCEPT MOD"), coded("Finding", "Nodule")]
    assert outcomes(parse_dicom(dicom(item("CONTAINER", "Finding", ContentSequence=content)))) == [
        "Finding:\nNo Nodule."
    ]
