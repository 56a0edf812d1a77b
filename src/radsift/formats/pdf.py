"""The text layer of a PDF, in reading order."""

import re
import threading
from contextlib import closing
from math import prod
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from radsift.formats import limits, problems
from radsift.formats.problems import Unreadable

_PDFIUM = threading.Lock()  # It must never be called from two threads at once.
_PAGE_NUMBER = re.compile(r"(?i)page \d+( ?(of|/) ?\d+)?")
_SAME_ROW = 6  # Points.


class _Line(NamedTuple):
    depth: float
    left: float
    text: str


def pdf_text(data: bytes) -> str:
    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
        if len(pdf) > limits.PDF_PAGES:
            raise Unreadable(f"{problems.UNREADABLE}a PDF of over {limits.PDF_PAGES} pages")
        lines = []
        for number in range(len(pdf)):
            raw.FPDFPage_Flatten(pdf[number], 0)  # Form fields and typed notes become the page's text.
            lines += _page_lines(pdf[number], number + 1)
    text = "\n".join(line for line in lines if not _PAGE_NUMBER.fullmatch(line))
    # The library marks a hyphen at the end of a line. Most only break a word.
    return re.sub(r"(?i)\b(left|right|well|ill|ground|follow)\ufffe", r"\1-", text).replace("\ufffe", "")


def _page_lines(page: pypdfium2.PdfPage, number: int) -> list[str]:
    layer = page.get_textpage()
    text = layer.get_text_range().rstrip()
    drawn = [each for each in page.get_objects() if each.type != raw.FPDF_PAGEOBJ_TEXT]
    images = (each.get_bounds() for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE)
    share = sum((right - left) * (top - low) for left, low, right, top in images) / prod(page.get_size())
    # A scan may bear a line of real text, such as a fax header. Letters may be drawn as outlines.
    if (share > 0.3 and len(text) < 200) or (not text and (share > 0.05 or len(drawn) > 50)):
        raise Unreadable(f"{problems.UNREADABLE}page {number} of the PDF is a scan, with no text layer")
    if 10 * len(re.findall("[\0-\10\16-\37\ue000-\uefff\ufffd]", text)) > len(text):
        raise Unreadable(f"{problems.UNREADABLE}the PDF's font does not say which letters it shows")
    lines = []
    for line in re.finditer(r"\S[^\r\n]*", text):
        left, low, _, _ = layer.get_charbox(line.start(), loose=True)
        lines.append(_Line(-low, left, line[0].rstrip()))
    return [line.text for line in lines] if page.get_rotation() else _in_reading_order(lines)


def _in_reading_order(lines: list[_Line]) -> list[str]:
    """A form's labels are often drawn before its values. Columns of prose are drawn as they are read."""
    rows: list[list[_Line]] = []
    for line in sorted(lines):
        if not rows or line.depth - rows[-1][0].depth > _SAME_ROW:
            rows.append([])
        rows[-1].append(line)
    texts = [[line.text for line in sorted(row, key=lambda line: line.left)] for row in rows]
    has_columns = any(len(row) > 1 and row[0].count(" ") > 2 and ":" not in row[0] for row in texts)
    return [line.text for line in lines] if has_columns else list(map(" ".join, texts))
