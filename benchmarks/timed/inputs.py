"""A frame of reports as a file or folder of each format."""

import gzip
import io
import json
import sqlite3
import tarfile
from base64 import b64encode
from contextlib import closing
from xml.sax.saxutils import escape

import polars as pl

from timed import documents

_BASIC_TEXT_SR = "1.2.840.10008.5.1.4.1.1.88.11"


def hl7_message(name, text):
    lines = (f"OBX|{at}|TX|RAD^Report||{line}||||||F" for at, line in enumerate(text.split("\n"), 1))
    segments = (
        f"MSH|^~\\&|RIS|SITE|EHR|SITE|20240101120000||ORU^R01|{name}|P|2.5||||||UNICODE UTF-8",
        f"PID|1||P{name}",
        f"OBR|1||{name}|RAD^Imaging study|||20240101110000{'|' * 15}20240101120000|||F",
        *lines,
    )
    return "".join(f"{segment}\r" for segment in segments)


def fhir_report(name, text):
    return {
        "resourceType": "DiagnosticReport",
        "id": name,
        "status": "final",
        "code": {"text": "Imaging study"},
        "subject": {"reference": f"Patient/P{name}"},
        "presentedForm": [
            {"contentType": "text/plain; charset=utf-8", "data": b64encode(text.encode()).decode()}
        ],
    }


def fhir_bundle(pairs):
    entries = [{"resource": fhir_report(*pair)} for pair in pairs]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries})


def _openi(name, text):
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<eCitation><uId id="{name}"/><MedlineCitation><Article>'
        f'<Abstract><AbstractText Label="FINDINGS">{escape(text)}</AbstractText></Abstract>'
        "</Article></MedlineCitation><MeSH><major>normal</major></MeSH></eCitation>"
    ).encode()


def _dicom(name, text):
    from pydicom import Dataset, uid

    def dataset(**values):
        made = Dataset()
        made.update(values)
        return made

    concept = dataset(CodeValue="121071", CodingSchemeDesignator="DCM", CodeMeaning="Finding")
    item = dataset(
        RelationshipType="CONTAINS", ValueType="TEXT", ConceptNameCodeSequence=[concept], TextValue=text
    )
    report = dataset(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=_BASIC_TEXT_SR,
        SOPInstanceUID=uid.generate_uid(entropy_srcs=[name]),
        AccessionNumber=name,
        Modality="SR",
        ValueType="CONTAINER",
        CompletionFlag="COMPLETE",
        ContentSequence=[item],
    )
    report.save_as(file := io.BytesIO(), implicit_vr=True, little_endian=True, enforce_file_format=True)
    return file.getvalue()


def _pairs(reports):
    return reports.select("id", "text").iter_rows()


def _folder(suffix, encode):
    def write(reports, path):
        path.mkdir()
        for name, text in _pairs(reports):
            (path / f"{name}{suffix}").write_bytes(encode(name, text))

    return write


def _joined(encode):
    return lambda reports, path: path.write_bytes("".join(encode(*pair) for pair in _pairs(reports)).encode())


def _openi_archive(reports, path):
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, text in _pairs(reports):
            member = tarfile.TarInfo(f"{name}.xml")
            member.size = len(content := _openi(name, text))
            archive.addfile(member, io.BytesIO(content))


def _split_rows(reports, path):
    rows = reports.select("id", NARRATIVE=pl.col("text").str.split("\n")).explode("NARRATIVE")
    line = pl.int_range(1, pl.len() + 1).over("id")
    rows.select(ORDER_PROC_ID="id", LINE=line, NARRATIVE="NARRATIVE").write_csv(path)


def _database(reports, path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE reports (id TEXT PRIMARY KEY, text TEXT)")
        db.executemany("INSERT INTO reports VALUES (?, ?)", _pairs(reports))


def studies(reports):
    """Each patient has about five studies, in five years."""
    number = pl.int_range(pl.len())
    day = pl.date(2020, 1, 1) + pl.duration(days=(number.hash(1) % 1800).cast(pl.Int64))
    return reports.select(
        "id",
        "text",
        patient=pl.format("P{}", number.hash(2) % (pl.len() // 5 + 1)),
        date=day.cast(pl.String),
    )


def _answers(reports, path):
    """A table like that of `radsift predict`, for the writers."""
    confidence = (pl.col("text").hash() % 10_000) / 10_000
    reports.select(
        "id",
        "label",
        label_confidence=confidence,
        label_evidence=pl.col("text").str.split("\n").list.last(),
        needs_review=confidence < 0.1,
        problem=pl.lit(None, pl.String),
    ).write_parquet(path)


# By format: the file's name, and what writes it.
READABLE = {
    "csv": ("reports.csv", pl.DataFrame.write_csv),
    "tsv": ("reports.tsv", lambda reports, path: reports.write_csv(path, separator="\t")),
    "csv.gz": (
        "reports.csv.gz",
        lambda reports, path: path.write_bytes(gzip.compress(reports.write_csv().encode(), 1)),
    ),
    "split-rows": ("rows.csv", _split_rows),
    "xlsx": ("reports.xlsx", pl.DataFrame.write_excel),
    "parquet": ("reports.parquet", pl.DataFrame.write_parquet),
    "jsonl": ("reports.jsonl", pl.DataFrame.write_ndjson),
    "json": ("reports.json", pl.DataFrame.write_json),
    "txt": ("texts", _folder(".txt", lambda _, text: text.encode())),
    "pdf": ("pdf", _folder(".pdf", documents.pdf)),
    "rtf": ("rtf", _folder(".rtf", documents.rtf)),
    "docx": ("docx", _folder(".docx", documents.docx)),
    "cda": ("cda", _folder(".xml", documents.cda)),
    "sqlite": ("reports.db", _database),
    "openi-xml": ("openi", _folder(".xml", _openi)),
    "openi-tgz": ("openi.tgz", _openi_archive),
    "hl7": ("reports.hl7", _joined(hl7_message)),
    "fhir": ("reports.ndjson", _joined(lambda *pair: json.dumps(fhir_report(*pair)) + "\n")),
    "fhir-bundle": ("bundle.json", lambda reports, path: path.write_text(fhir_bundle(_pairs(reports)))),
    "dicom": ("dicom", _folder(".dcm", _dicom)),
}
FORMATS = READABLE | {
    "studies": ("studies.csv", lambda reports, path: studies(reports).write_csv(path)),
    "answers": ("answers.parquet", _answers),
    "guideline": ("guideline.txt", _joined(lambda _, text: text + "\n")),
}
