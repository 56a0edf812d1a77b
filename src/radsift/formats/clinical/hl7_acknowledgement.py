"""Replying to an HL7 v2 message, in the original mode or the enhanced one that MSH-15 and MSH-16 ask for."""

import re
import time
from typing import Literal, NamedTuple

from radsift.formats.clinical.hl7_encoding import Segment, decode_message
from radsift.formats.clinical.hl7_framing import unframed
from radsift.formats.options import ignore

_HEADER_BYTES = 4000
_LINE_END = re.compile(rb"[\r\n\x0b\x1c]")
_DELIMITERS = re.compile(rb"MSH[!-~]{5}")
_UNKNOWN = b"MSH|^~\\&"
# Table 0357.
_CONDITIONS = {
    100: "Segment sequence error",
    101: "Required field missing",
    102: "Data type error",
    200: "Unsupported message type",
    207: "Application internal error",
}
# Table 0155: whether an acknowledgement is wanted after a success, and after a failure.
_WANTED = {"AL": (True, True), "SU": (True, False), "ER": (False, True), "NE": (False, False)}


class Fault(NamedTuple):
    """The `codes` are MSA-1 of the application and of the accept acknowledgement."""

    codes: tuple[Literal["AE", "AR"], Literal["CE", "CR"]]
    condition: int
    cause: str


class Header:
    """The MSH segment of a message, of which the start is enough. Without one, every field is empty."""

    def __init__(self, message: bytes) -> None:
        line = _LINE_END.split(unframed(message[:_HEADER_BYTES]) or b"", 1)[0]
        self.is_found = bool(_DELIMITERS.match(line))
        line = line if self.is_found else _UNKNOWN
        declared = None if line.isascii() and b"\x1b" not in line else decode_message(line, None, ignore)[1]
        # Latin-1 gives the sender its own bytes back.
        self._encoding = declared or "latin-1"
        text = line.decode(self._encoding, "replace")
        self._segment = Segment(text, text[3:8])
        self._fields = self._segment.fields + [""] * 20
        self.type = self._segment[9]

    def acknowledgements(self, control_id: str, fault: Fault | None) -> list[bytes]:
        """None, one or two, in the order to send them. `control_id` is the first one's MSH-10."""
        application, accept = fault.codes if fault else ("AA", "CA")
        wanted = [_WANTED.get(self._segment[number].upper()) for number in (15, 16)]
        if not any(wanted):
            return [self._reply(application, control_id, fault, "")]
        wants_accept, wants_application = (bool(own and own[bool(fault)]) for own in wanted)
        replies = [self._reply(accept, control_id, fault, "NE")] if wants_accept else []
        # A message that was not accepted has not reached the application.
        if wants_application and not (fault and replies):
            replies.append(self._reply(application, control_id + "A" * len(replies), fault, "NE"))
        return replies

    def _reply(self, code: str, control_id: str, fault: Fault | None, mode: str) -> bytes:
        sent, (bar, component, _, _, subcomponent) = self._fields, list(self._segment.delimiters)
        kind = ["ACK", self._segment.components(9)[1]]
        version = self._segment[12] or "2.5.1"
        kind += ["ACK"] * (version >= "2.3.1")
        segments = [
            [
                *("MSH", sent[2], sent[5] or "radsift", sent[6], sent[3], sent[4]),
                *(time.strftime("%Y%m%d%H%M%S%z"), "", component.join(kind), control_id, sent[11] or "P"),
                *(version, "", "", mode, mode, "", sent[18], "", sent[20]),
            ],
            ["MSA", code, sent[10]],
        ]
        if fault:
            cause = self._escaped(fault.cause)
            condition = [str(fault.condition), _CONDITIONS[fault.condition], "HL70357"]
            segments[1].append(cause)
            # Before version 2.5, ERR has one field.
            segments.append(["ERR", 3 * component + subcomponent.join(condition)])
            if version >= "2.5":
                segments[-1][1:] = ["", "", component.join(condition), "E", "", "", "", cause]
        header, *rest = map(bar.join, segments)
        return "\r".join([header.rstrip(bar), *rest, ""]).encode(self._encoding, "replace")

    def _escaped(self, text: str) -> str:
        mark = self._segment.delimiters[3]
        signs = zip(self._segment.delimiters, "FSRET", strict=True)
        return text.translate({ord(sign): f"{mark}{name}{mark}" for sign, name in signs})


def batch_of(replies: list[bytes]) -> bytes:
    return b"BHS|^~\\&|radsift\r%bBTS|%d\r" % (b"".join(replies), len(replies))
