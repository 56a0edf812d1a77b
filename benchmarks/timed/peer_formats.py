"""Each format through its bare library. A reader gives pairs of id and text, and checks nothing."""

import json
import sqlite3
import tarfile
import zipfile
from base64 import b64decode
from contextlib import closing
from xml.etree import ElementTree

import polars as pl

QUERY = "SELECT id, text FROM reports"


def parse_hl7(text):
    import hl7

    message = hl7.parse(text)
    lines = (message.unescape(str(segment[5])) for segment in message.segments("OBX"))
    return str(message.segment("OBR")[3]), "\n".join(lines)


def parse_bundle(text):
    return [_fhir(entry["resource"]) for entry in json.loads(text)["entry"]]


def _fhir(report):
    return report["id"], b64decode(report["presentedForm"][0]["data"]).decode()


def _hl7_file(path):
    import hl7

    return list(map(parse_hl7, hl7.split_file(path.read_bytes().decode())))


def _dicom(path):
    import pydicom

    report = pydicom.dcmread(path)
    return report.AccessionNumber, "\n".join(item.TextValue for item in report.ContentSequence)


def _openi(content):
    root = ElementTree.fromstring(content)
    return root.find("uId").get("id"), "\n".join(part.text for part in root.iter("AbstractText"))


def _openi_archive(path):
    with tarfile.open(path, "r|gz") as archive:
        return [_openi(archive.extractfile(member).read()) for member in archive]


def _split_rows(path):
    rows = pl.read_csv(path).sort("LINE", maintain_order=True)
    return rows.group_by("ORDER_PROC_ID", maintain_order=True).agg(pl.col("NARRATIVE").str.join("\n")).rows()


def _pdf(path):
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as pdf:
        return "\n".join(page.get_textpage().get_text_range() for page in pdf)


def _rtf(path):
    from striprtf.striprtf import rtf_to_text

    return rtf_to_text(path.read_text())


def _paragraphs(content, tag):
    return "\n".join(
        "".join(each.itertext()) for each in ElementTree.fromstring(content).iterfind(f".//{{*}}{tag}")
    )


def _docx(path):
    with zipfile.ZipFile(path) as archive:
        return _paragraphs(archive.read("word/document.xml"), "p")


def _each_file(read):
    return lambda path: [(each.stem, read(each)) for each in path.iterdir()]


def _query(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(QUERY).fetchall()


def _insert(frame, path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE answers ({', '.join(frame.columns)}, PRIMARY KEY (id))")
        db.executemany(f"INSERT INTO answers VALUES ({', '.join('?' * frame.width)})", frame.iter_rows())


def _table(read, **options):
    return lambda path: read(path, **options).select("id", "text").rows()


def _workbook(frame, path):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        for row, cells in enumerate(frame.iter_rows(), 1):
            sheet.write_row(row, 0, cells)


# By format: the library's module, and the function.
READERS = {
    "csv": ("polars", _table(pl.read_csv)),
    "tsv": ("polars", _table(pl.read_csv, separator="\t")),
    "csv.gz": ("polars", _table(pl.read_csv)),
    "split-rows": ("polars", _split_rows),
    "xlsx": ("fastexcel", _table(pl.read_excel)),
    "parquet": ("polars", _table(pl.read_parquet)),
    "jsonl": ("polars", _table(pl.read_ndjson)),
    "json": ("json", lambda path: [(each["id"], each["text"]) for each in json.loads(path.read_bytes())]),
    "txt": ("pathlib", _each_file(lambda path: path.read_text("utf-8"))),
    "pdf": ("pypdfium2", _each_file(_pdf)),
    "rtf": ("striprtf", _each_file(_rtf)),
    "docx": ("xml", _each_file(_docx)),
    "cda": ("xml", _each_file(lambda path: _paragraphs(path.read_bytes(), "paragraph"))),
    "sqlite": ("sqlite3", _query),
    "openi-xml": ("xml", lambda path: [_openi(each.read_bytes()) for each in path.iterdir()]),
    "openi-tgz": ("tarfile", _openi_archive),
    "hl7": ("hl7", _hl7_file),
    "fhir": ("json", lambda path: [_fhir(json.loads(line)) for line in path.read_bytes().splitlines()]),
    "fhir-bundle": ("json", lambda path: parse_bundle(path.read_bytes())),
    "dicom": ("pydicom", lambda path: list(map(_dicom, path.iterdir()))),
}
WRITERS = {
    ".csv": ("polars", pl.DataFrame.write_csv),
    ".tsv": ("polars", lambda frame, path: frame.write_csv(path, separator="\t")),
    ".parquet": ("polars", pl.DataFrame.write_parquet),
    ".jsonl": ("polars", pl.DataFrame.write_ndjson),
    ".xlsx": ("xlsxwriter", _workbook),
    ".db": ("sqlite3", _insert),
}
