import base64
import gzip
import io
import os
import sys
import threading
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.core.errors import InputError
from radsift.formats import read_reports

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def read(tmp_path):
    def read(content, name):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (report,) = read_reports(tmp_path / name)
        return report.problem or report.text

    return read


def run(text, style=""):
    return f"<r><rPr>{style}</rPr><t>{text}</t></r>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"No\b  mass\b0 .\par Caf\'e9 \u8805? 5 mm", "No mass.\nCafé ≥ 5 mm"),
        (r"\ansicpg932 \'8b\'43\'8b\'b9", "気胸"),
        (r"{\strike No }Mass. \strike No \strike0 Fluid.{\deleted  Gone.}{\v  Hidden.}", "Mass. Fluid."),
        (r"\trowd Pneumothorax\cell No\cell\row", "Pneumothorax: No"),
        (r"Clear.{\shp{\*\shpinst{\shptxt Mass.}}}", "Clear.\nMass."),
        (r"\u-10179?\u-8704? \{x\}", "😀 {x}"),
        (r"{\pict 0a0b}", "unreadable: it is, or comes with, a picture, which may be a scanned page"),
        (r"{No evidence of", "incomplete: the RTF is cut short"),
    ],
)
def test_rtf(read, body, text):
    assert read(rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}{body}}}", "a.rtf") == text


def test_rtf_in_the_character_set_of_its_font(read):
    fonts = r"{\fonttbl{\f0\fswiss Arial;}{\f1\fnil\fcharset128 \'82\'6c;}}"
    assert read(rf"{{\rtf1\ansi\ansicpg1252{fonts}\f0 Caf\'e9 \f1\'8b\'43\'8b\'b9}}", "a.rtf") == "Café 気胸"


def test_pdf_pages_run_on_without_their_numbers(read, pdf):
    assert read(pdf("No evidence of\nPage 1 of 2", ("pneumothorax.", 0.04), ""), "a.pdf").strip() == (
        "No evidence of\npneumothorax."
    )


@pytest.mark.parametrize("scan", [("", 1), ("Fax from the clinic", 0.9), ("", 0.2)])
def test_a_scanned_page_is_a_problem(read, pdf, scan):
    assert "page 2 of the PDF is a scan" in read(pdf("The lungs are clear.", scan), "a.pdf")


def test_a_pdf_is_read_in_the_order_of_its_page(read, pdf):
    up = "\n300 24 Td \n"
    assert read(pdf(f"Findings:\nHistory:{up}Mass.\nCough."), "a.pdf") == "Findings: Mass.\nHistory: Cough."
    columns = "There is no sign of\npneumo-\nthorax.", "A right-\nsided mass."
    assert (
        read(pdf("\n300 36 Td \n".join(columns)), "a.pdf")
        == "There is no sign of\npneumothorax.\nA right-sided mass."
    )


def test_a_scan_with_a_text_layer_is_read(read, pdf):
    text = "\n".join(["The heart is of normal size, and both lungs are clear."] * 5)
    assert read(pdf((text, 1)), "a.pdf") == text


def test_word_with_tracked_changes_controls_and_tables(read, docx):
    unstruck = run("ma", '<strike val="0"/>')
    body = (
        f"<p><del><r><delText>No </delText></r></del>{run('No ', '<strike/>')}<ins>{run('Large ')}</ins>"
        f"<sdt><sdtContent>{unstruck}</sdtContent></sdt>{run('ss')}<r><br/><t>a&lt;b</t></r></p>"
        f"<tbl><tr><tc><p>{run('Pneumothorax')}</p></tc><tc><p>{run('No')}</p></tc></tr></tbl>"
    )
    assert read(docx(body), "a.docx") == "Large mass\na<b\nPneumothorax: No"


def test_cda_gives_its_sections_and_not_its_header(read, pdf):
    def cda(body):
        patient = "<recordTarget><name>Jane Doe</name></recordTarget>"
        start = '<?xml version="1.0"?><ClinicalDocument xmlns="urn:hl7-org:v3">'
        return f"{start}{patient}<component>{body}</component></ClinicalDocument>"

    findings = (
        '<paragraph><content revised="delete">No </content>Mass.</paragraph><list><item>Fluid.</item></list>'
    )
    sections = (
        f"<component><section><title>Lungs</title><text>{findings}</text></section></component>"
        '<component><section><code code="11329-0"/><text>Cough.</text></section></component>'
    )
    assert read(cda(f"<structuredBody>{sections}</structuredBody>"), "a.xml") == (
        "HISTORY: Cough.\nFINDINGS:\nLungs:\nMass.\nFluid."
    )
    wrapped = f'<text representation="B64">{base64.b64encode(pdf("Mass.")).decode()}</text>'
    assert read(cda(f"<nonXMLBody>{wrapped}</nonXMLBody>"), "a.xml") == "Mass."
    assert "only links" in read(
        cda('<nonXMLBody><text><reference value="a.pdf"/></text></nonXMLBody>'), "a.xml"
    )


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(600) + b"a", "a.doc"),
        (b"%PDF-1.4 cut", "a.pdf"),
        (b"Mass.", "a.pdf"),
        (b"PK\3\4", "a.docx"),
    ],
)
def test_a_document_that_cannot_be_read_keeps_its_row(read, content, name):
    assert read(content, name).startswith("unreadable")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2), st.integers(0, 900), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_document_gives_one_row(tmp_path_factory, pdf, docx, kind, at, lost, added):
    whole = [pdf("Mass."), docx(f"<p>{run('Mass.')}</p>"), rb"{\rtf1\ansicpg1252\uc1 Mass \'e9\u233?.}"][kind]
    path, at = tmp_path_factory.mktemp("in") / "a.pdf", at % len(whole)
    path.write_bytes(whole[:at] + added + whole[at + lost :])
    assert [report.id for report in read_reports(path)] == ["a"]


def test_a_folder_of_documents_with_tables_beside_them(tmp_path, pdf, docx):
    files = {"1.pdf": pdf("One."), "2.docx": docx(run("Two.")), "3": rb"{\rtf1 Three.}"}
    files |= {"labels.csv": b"id,label\n1,a\n", "copy.csv": b"id,text,problem\n1,One.,\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert [(each.id, each.text) for each in read_reports(tmp_path)] == [
        ("1", "One."),
        ("2", "Two."),
        ("3", "Three."),
    ]
    (tmp_path / "3").unlink()
    (tmp_path / "reports.csv").write_text("id,text\n4,Four.\n")
    assert [each.id for each in read_reports(tmp_path)] == ["1", "2", "4"]


@pytest.fixture
def piped(monkeypatch):
    def piped(content, **options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read_reports("-", **options)

    return piped


@pytest.mark.parametrize(
    "name", ["dup_ids.csv", "mimic_cxr_00.csv", "ids.xlsx", "dsc.hl7", "docref.ndjson", "sr_mod.dcm"]
)
def test_standard_input_gives_what_the_file_does(piped, name):
    assert piped((CASES / name).read_bytes()) == read_reports(CASES / name)


def test_standard_input_of_any_format(piped, pdf, docx):
    pl.DataFrame({"text": ["Mass, left."]}).write_parquet(parquet := io.BytesIO())
    for content in (
        *(
            b"Mass, left.",
            b'text\n"Mass, left."\n',
            b'{"text": "Mass, left."}',
            b'[\n{"text": "Mass, left."}]',
        ),
        *(
            gzip.compress(b"id\ttext\n1\tMass, left.\n"),
            parquet.getvalue(),
            pdf("Mass, left."),
            docx(run("Mass, left.")),
        ),
    ):
        assert [report.text for report in piped(content)] == ["Mass, left."], content
    report = "FINDINGS:\nThe heart is normal, as before.\nThere is a mass, on the left.\n"
    assert [each.text for each in piped(report.encode())] == [report]


def test_standard_input_of_one_report_a_line(piped):
    notes, lines = [], (CASES / "headerless.csv").read_bytes()
    assert len(piped(lines, notify=notes.append)) == 1
    assert notes[0].startswith("standard input is read as one report")
    assert piped(lines, text="text") == read_reports(CASES / "headerless.csv")


def test_messages_about_standard_input_name_it(piped):
    with pytest.raises(InputError, match="columns of standard input are 'key', 'words'"):
        piped(b"key,words\n1,Mass.\n")
    with pytest.raises(InputError, match="only once"):
        piped(b"id,text\n1,Mass.\n", labels="-", keep="label")
    with pytest.raises(InputError, match="standard input is empty"):
        piped(b"")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="No named pipes here.")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "63")
    threading.Thread(target=pipe.write_text, args=("id,text\n7,Mass.\n",), daemon=True).start()
    assert [(report.id, report.text) for report in read_reports(pipe)] == [("7", "Mass.")]
