"""The text of a document, alone or attached to a message. What cannot be read whole is `Unreadable`."""

import base64
import email
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from radsift.formats import limits, problems
from radsift.formats.markup import html_text, local_name, xml_text
from radsift.formats.options import Notify, ignore
from radsift.formats.problems import Unreadable
from radsift.formats.rtf import RTF_START, without_rtf
from radsift.formats.sections import BACKGROUND, Part, report_text, section_of
from radsift.formats.streams import decode, unify_line_ends

_PICTURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8")
_MIME_START = re.compile(rb"(?i)\s*(mime-version:|content-type: *multipart)")
_CDA_START = re.compile(r"\s*(?=<).{0,9999}?<(\w+:)?ClinicalDocument", re.DOTALL)
HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype|html|body|div|p)\b", re.IGNORECASE)
# A damaged file can make its library raise any of these.
_DAMAGE = (SyntaxError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError)
# Word's elements that stand for a character, and signs of the Symbol font.
_WORD_SIGNS = {"tab": " ", "noBreakHyphen": "-", "F0A3": "≤", "F0B3": "≥", "F0B1": "±", "F0B4": "×"}
_HALF_PAGE = 3e13  # In Word's square units.


def text_of(data: bytes, kind: str = "", encoding: str | None = None, notify: Notify = ignore) -> str:
    """The content decides the format, as senders label it in many ways. `kind` is a media type or suffix."""
    try:
        if data.find(b"%PDF-", 0, 1024) >= 0:
            from radsift.formats.pdf import pdf_text

            return pdf_text(data)
        if data.startswith(b"PK\3\4"):
            return _word_text(data)
        if data.startswith(_PICTURES):
            raise Unreadable(problems.PICTURE)
        if _MIME_START.match(data):
            return "\n".join(_mime_texts(data))
        text = unify_line_ends(decode(data, encoding, notify))
        if _CDA_START.match(text):
            return report_text(list(_cda_parts(ElementTree.fromstring(text.lstrip()), "")))
    except _DAMAGE:
        raise Unreadable(f"{problems.UNREADABLE}a document is damaged or has a password") from None
    if RTF_START in text:
        return without_rtf(text).strip()
    if "htm" in kind.lower() or HTML_START.match(text):
        return html_text(text)
    start = text[:1000].rstrip("\0")
    is_xml = start.startswith("<?xml") or (start.startswith("<") and "xml" in kind.lower())
    if is_xml or _is_binary(kind) or 20 * start.count("\0") > len(start):
        raise Unreadable(f"{problems.UNREADABLE}a document that is not text, RTF, PDF, docx, HTML or CDA")
    return text


@lru_cache(maxsize=256)
def _is_binary(kind: str) -> bool:
    return bool(
        re.search(r"(?i)pdf|image|audio|video|dicom|json|zip|word|\.doc|\.odt|tif|jpe?g|postscript", kind)
    )


def _mime_texts(data: bytes) -> Iterator[str]:
    """HL7 wraps CDA in a MIME package, with the pictures that it shows."""
    part: Any
    for part in email.message_from_bytes(data.lstrip()).walk():
        if not part.is_multipart() and part.get_content_maintype() != "image":
            yield text_of(part.get_payload(decode=True), part.get_content_type(), part.get_content_charset())


def _word_text(data: bytes) -> str:
    """Read from the XML, as python-docx passes over tracked insertions, content controls and text boxes."""
    archive, texts = zipfile.ZipFile(io.BytesIO(data)), []
    parts = (re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name) for name in archive.namelist())
    for name in sorted(part[0] for part in parts if part) or ["word/document.xml"]:
        if archive.getinfo(name).file_size > limits.REPORT_CHARACTERS:
            raise Unreadable(problems.TOO_LONG)
        root = ElementTree.fromstring(archive.read(name))
        for element in root.iter():
            tag = local_name(element)
            if tag == "altChunk":
                raise Unreadable(
                    f"{problems.UNREADABLE}the Word file embeds another; open it and save it again"
                )
            if tag == "pic" and any(
                int(size.get("cx", 0)) * int(size.get("cy", 0)) > _HALF_PAGE
                for size in element.iterfind(".//{*}ext")
            ):
                raise Unreadable(f"{problems.UNREADABLE}a page of the Word file is a picture, such as a scan")
            if tag != "t":
                code = (value for key, value in element.items() if key.rpartition("}")[2] == "char")
                element.text = _WORD_SIGNS.get(next(code, tag) if tag == "sym" else tag)
            element.tail = None
            if tag == "r" and _is_struck(element):
                element.clear()
        texts.append(xml_text(root))
    return "\n".join(filter(None, texts))


def _is_struck(run: ElementTree.Element) -> bool:
    return any(
        local_name(mark) in ("strike", "dstrike", "vanish")
        and not {"0", "false", "off"} & {*mark.attrib.values()}
        for style in run
        if local_name(style) == "rPr"
        for mark in style
    )


def _cda_parts(parent: ElementTree.Element, heading: str) -> Iterator[Part]:
    """The narrative of each section. The header, which names the patient, and coded entries are left."""
    for child in parent:
        if local_name(child) == "text" and child.get("representation") == "B64":
            yield heading, text_of(base64.b64decode("".join(child.itertext())), child.get("mediaType", ""))
        elif local_name(child) == "text":
            if local_name(parent) == "nonXMLBody" and child.find("{*}reference") is not None:
                raise Unreadable(f"{problems.NO_TEXT}the document only links to it")
            yield heading, xml_text(child)
        elif local_name(child) == "section":
            title = child.findtext("{*}title", "").strip()
            own = section_of(title, *(code.get("code", "") for code in child.iterfind("{*}code")))
            if not own and title and heading not in BACKGROUND:
                yield heading, f"{title.rstrip(':')}:"
            yield from _cda_parts(child, heading if heading in BACKGROUND else own or heading)
        elif local_name(child) in ("component", "structuredBody", "nonXMLBody"):
            yield from _cda_parts(child, heading)
