"""One report as the bytes of a plain PDF, RTF, Word or CDA file."""

import io
import textwrap
import zipfile
from xml.sax.saxutils import escape


def pdf(_, text):
    """One page in Helvetica, which has only Western letters."""
    lines = (line for paragraph in text.split("\n") for line in textwrap.wrap(paragraph, 110))
    shown = " ".join(f"<{line.encode('cp1252', 'replace').hex()}> '" for line in lines)
    content = f"BT /F 9 Tf 12 TL 50 800 Td {shown} ET"
    objects = (
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R"
        " /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    )
    body, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 6\n0000000000 65535 f \n{places}{trailer}".encode()


def rtf(_, text):
    body = "".join(each if each.isascii() else f"\\u{ord(each)}?" for each in text).replace("\n", "\\par\n")
    return (r"{\rtf1\ansi{\fonttbl{\f0\fswiss\fcharset0 Arial;}}\pard\f0\fs20 " + body + "}").encode()


def docx(_, text):
    style = '<w:rPr><w:rFonts w:ascii="Arial"/><w:sz w:val="20"/></w:rPr>'
    body = "".join(f"<w:p><w:r>{style}<w:t>{escape(line)}</w:t></w:r></w:p>" for line in text.split("\n"))
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        )
    return file.getvalue()


def cda(name, text):
    body = "".join(f"<paragraph>{escape(line)}</paragraph>" for line in text.split("\n"))
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<ClinicalDocument xmlns="urn:hl7-org:v3">'
        f'<id extension="{name}"/><component><structuredBody><component><section><text>{body}</text>'
        "</section></component></structuredBody></component></ClinicalDocument>"
    ).encode()
