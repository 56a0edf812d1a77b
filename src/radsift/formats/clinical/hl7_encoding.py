"""HL7 v2's encoding rules: character sets, segments, fields and escapes.

The hl7 library is not used: it cuts a text at a bare `~` or `^`, and takes five times as long.
"""

import re
from itertools import chain

from radsift.formats.options import Notify
from radsift.formats.streams import BAD_BYTE, decode, unify_line_ends

_CHARACTER_SETS = {
    **dict.fromkeys((b"ISO IR87", b"ISO IR159"), "iso2022_jp_ext"),
    **dict.fromkeys((b"UNICODE UTF-8", b"UTF-8"), "utf-8"),
    b"8859/1": "cp1252",  # Senders that name Latin-1 also use Windows' quotes and dashes.
    **{b"8859/%d" % part: f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)},
    b"GB 18030-2000": "gb18030",
    b"KS X 1001": "euc-kr",
    b"BIG-5": "big5",
}
# The ISO 2022 sequences of \Cxxyy\ and \Mxxyyzz\.
_SHIFTS = {
    **dict.fromkeys((b"$B", b"$@", b"$(D", b"(I"), "iso2022_jp_ext"),
    **{b"-%c" % sign: f"iso8859-{part}" for part, sign in enumerate(b"ABCDLGFHM", 1)},
    b")I": "cp932",
}
_LAYOUT = {".br": "\n", ".sp": "\n", ".ce": "\n", ".sk": " ", "P": "#"}
_ESCAPES = r"[FSRETHNP]|X(?:[0-9A-Fa-f]{2})+|\.(?:br|sp|ce|sk|fi|nf|in|ti) ?[+-]?\d*"


class Segment:
    """`segment[n]` is the first component of field n, or empty. `delimiters` are as in MSH: `|^~\\&`."""

    def __init__(self, line: str = "", delimiters: str = "|^~\\&") -> None:
        self.fields, self.delimiters = line.split(delimiters[0]), delimiters
        if self.fields[0] == "MSH":
            self.fields.insert(1, delimiters[0])

    def __getitem__(self, number: int) -> str:
        if number >= len(self.fields) or not (value := self.fields[number]):
            return ""
        if value.isalnum():
            return value
        component, repeat, subcomponent = self.delimiters[1], self.delimiters[2], self.delimiters[4]
        value = value.partition(repeat)[0].partition(component)[0].partition(subcomponent)[0]
        return value.strip().removeprefix('""')

    def components(self, number: int) -> list[str]:
        """Those of the field's first repeat, with blanks after them."""
        value = self.fields[number].partition(self.delimiters[2])[0] if number < len(self.fields) else ""
        return [*value.split(self.delimiters[1]), "", "", "", ""]


def decode_message(message: bytes, encoding: str | None, notify: Notify) -> tuple[str, str | None]:
    """The text, and the encoding if it is known. This comes first: kanji's bytes include every delimiter."""
    if not encoding:
        fields = message[:2000].partition(b"\r")[0].partition(b"\n")[0].split(message[3:4])
        names = b"".join(fields[17:18]).upper().split(message[5:6])
        encoding = next((_CHARACTER_SETS[name] for name in reversed(names) if name in _CHARACTER_SETS), None)
    mark = message[6:7]
    if mark not in message or (mark + b"M2" not in message and mark + b"C2" not in message):
        return decode(message, encoding, notify), encoding
    signs = dict(zip(b"FSRET", message[3:8], strict=True))

    def shifted(code: bytes, data: bytes) -> str:
        shift = bytes.fromhex(code.decode())
        if shift in (b"(B", b"(J"):
            return decode(data, encoding, notify)
        if _SHIFTS.get(shift) == "iso2022_jp_ext":
            escape = re.escape(mark) + b"([FSRET])" + re.escape(mark)
            data = b"\x1b" + shift + re.sub(escape, lambda found: bytes([signs[found[1][0]]]), data)
        return decode(data, _SHIFTS[shift]) if shift in _SHIFTS else BAD_BYTE

    # A shift lasts until the next one, or the end of its segment.
    pattern = re.escape(mark) + rb"[CM](2[0-9A-F]{3}(?:[0-9A-F]{2})?)" + re.escape(mark)
    lines = ([b"2842", *re.split(pattern, line)] for line in message.splitlines(keepends=True))
    return "".join(chain.from_iterable(map(shifted, runs[::2], runs[1::2]) for runs in lines)), encoding


def split_segments(message: str) -> list[str]:
    """A line that does not start as a segment does is a raw line break in the text of the one before.

    An ADD segment holds the rest of one that was too long.
    """
    bar, message = re.escape(message[3:4]), unify_line_ends(message)
    start = rf"Z[A-Z0-9]{{2}}{bar}|[A-Z][A-Z0-9]{{2}}{bar}(?![^{bar}\n]*? [a-z])"
    message = re.sub(rf"\nADD(?:{bar}|(?![^\n]))", "", message) if "\nADD" in message else message
    return re.split(rf"\n(?<!\n\n)\n*+(?:[ \t\0]|\x1b\[\d*m)*+(?={start})", message)


def plain(text: str, delimiters: str, encoding: str | None) -> str:
    """Undo repeats, then escapes in one pass. What is no known escape, such as `C:\\scans\\`, stays."""
    if delimiters[2] in text:
        # A repeat starts a new line, but the one in "of ~5 mm" is a sender's "about".
        lines = re.split(rf"{re.escape(delimiters[2])}(?:(?<![ (].)|(?! ?\d)|(?=\d+[.)] ))", text)
        text = "\n".join(line for line in lines if line != '""')
    if delimiters[3] not in text:
        return text
    signs, mark = dict(zip("FSRET", delimiters, strict=True)), re.escape(delimiters[3])

    def undone(escape: re.Match[str]) -> str:
        if (code := escape[1]).startswith("X"):
            return decode(bytes.fromhex(code[1:]), encoding)
        return signs.get(code) or _LAYOUT.get(code[:3], "")

    return re.sub(f"{mark}({_ESCAPES}){mark}", undone, text)
