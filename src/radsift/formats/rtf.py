"""RTF, which may be a whole file, a cell, or a stretch of a message."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from radsift.formats import problems
from radsift.formats.problems import Unreadable
from radsift.formats.streams import MARK_BAD_BYTES

RTF_START = "{\\rtf"
_BRACE = re.compile(r"\\[\\{}]|[{}]")
# Text that is struck out, deleted or hidden, up to the end of its group or the word that switches that off.
_GONE = re.compile(r"(?s)\\(strike|deleted|v)1?(?![a-z0-9])(?:(?!\\(?:\1[0]|plain))(?:\\.|[^{}\\]))*")
_FONT = re.compile(r"\\f(\d+)[^;]{0,99}?\\fcharset(\d+)")


def without_rtf(text: str) -> str:
    """The text with each RTF document in it replaced by its words."""
    pieces, at = [], 0
    for start, rtf in _groups(text, RTF_START):
        pieces += [text[at:start], _words(rtf)]
        at = start + len(rtf)
    return "".join(pieces) + text[at:]


def _words(rtf: str) -> str:
    # The library passes over text boxes, can take the words between two links for a link, and can take
    # minutes over an odd table of fonts.
    boxes = "".join(r"{\par" + box[8:] for _, box in _groups(rtf, r"{\shptxt"))
    fonts = next((table for _, table in _groups(rtf, r"{\fonttbl")), "")
    tidy = "".join(rf"\f{number}\fcharset{charset} x;" for number, charset in _FONT.findall(fonts))
    body = _GONE.sub("", rtf[1:-1].replace(fonts or "{}", "{}") + boxes).replace("HYPERLINK", "")
    try:
        words: str = rtf_to_text(rf"{{{{\fonttbl{tidy}}}{body}}}", errors=MARK_BAD_BYTES)
    except (LookupError, TypeError, ValueError, OverflowError):
        raise Unreadable(f"{problems.UNREADABLE}the RTF is damaged") from None
    if not words.strip() and "\\pict" in rtf:
        raise Unreadable(problems.PICTURE)
    words = words.encode("utf-16", "surrogatepass").decode("utf-16", MARK_BAD_BYTES).replace("\0", "")
    return re.sub(r"(?m)^([^|\n]+?):?\|([^|\n]*)\|$", r"\1: \2", words).strip()  # A table's row of two cells.


def _groups(text: str, opening: str) -> Iterator[tuple[int, str]]:
    """Where each outermost group that opens so starts, and the group with its braces."""
    end = 0
    while (start := text.find(opening, end)) >= 0:
        depth = 0
        for mark in _BRACE.finditer(text, start):
            if not (depth := depth + (mark[0] == "{") - (mark[0] == "}")):
                break
        else:
            raise Unreadable(f"{problems.INCOMPLETE}the RTF is cut short")
        yield start, text[start : (end := mark.end())]
