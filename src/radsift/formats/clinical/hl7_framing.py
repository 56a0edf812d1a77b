"""Where HL7 v2 messages begin and end, in a file, a batch or an MLLP capture."""

import codecs
import re
from collections.abc import Iterable, Iterator

from radsift.formats import limits

_START, _END = b"\x0b", b"\x1c"  # MLLP's frame.
_MARK = codecs.BOM_UTF8  # Files that were joined end to end each bring their own.
_HEADER = re.compile(rb"MSH([^\w\s])[^\w\s]{4,5}?\1")
# "BTS" also names a guideline, which a raw line of a report can start with.
_ENVELOPE = re.compile(rb"[FB][HT]S(?:(?:\||[^\w\s]{5})[^\r\n\x1c]*|(?:[^\w\s]\d+)?(?![^\r\n\x1c]))")
_LANDMARK = re.compile(rb"MSH|FHS|BHS|BTS|FTS|\x1c")
_CONTINUED = re.compile(rb"DSC(?<=[\r\n]DSC)([^\w\s])([^\r\n]*)\Z")
_PADDING = _START + _END + b"\r\n\t \x1a"


def unframed(message: bytes) -> bytes | None:
    """The message from its MSH segment on, or None if it has none."""
    body = message.lstrip(_PADDING + _MARK).rstrip(_PADDING)
    return body if _HEADER.match(body) else None


def has_open_frame(message: bytes) -> bool:
    return message.startswith(_START) and _END not in message


def pointers(message: bytes) -> tuple[bytes, bytes]:
    """The name of this fragment of a long message (MSH-14), and of the next (DSC-1). Else they are empty."""
    bar, last = message[3:4], _CONTINUED.search(message, max(len(message) - 300, 0))
    own = message[:2000].partition(b"\r")[0].partition(b"\n")[0].split(bar)[13:14]
    return b"".join(own).strip(b'" '), last[2].split(bar)[0].strip() if last else b""


def joined(fragments: list[bytes]) -> bytes:
    """One message, from fragments that each have their own MSH, and a DSC if another follows."""
    first, *rest = [*(_CONTINUED.sub(b"", each).rstrip(b"\r\n") for each in fragments[:-1]), fragments[-1]]
    return b"\r".join([first, *(re.sub(rb"^[^\r\n]*[\r\n]*", b"", each) for each in rest)])


def split_messages(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The messages that end in each block of whole lines of a file, batch or MLLP capture.

    Frame bytes stay on, to show a frame that was cut.
    """
    message = b""
    for block in blocks:
        start, messages = 0, []
        for end, following in _boundaries(block):
            message += block[start:end]
            if message.strip(_PADDING + _MARK):
                # A batch has one frame around all its messages.
                messages.append(message if end == following else message.removeprefix(_START))
            message, start = b"", following
        if len(message) <= limits.RECORD_BYTES:
            message += block[start:]
        yield messages
    if message.strip(_PADDING + _MARK):
        yield [message]


def _boundaries(block: bytes) -> Iterator[tuple[int, int]]:
    """Where each message ends and the next begins. A batch's own segments lie between the two."""
    for landmark in _LANDMARK.finditer(block):
        at = landmark.start()
        before = block[max(at - 4, 0) : at]
        start = at - len(before) + len(before.removesuffix(_MARK).removesuffix(_START).removesuffix(_MARK))
        if landmark[0] == _END:
            yield at + 1, at + 1
        elif start < at or before[-1:] in b"\r\n" + _END:
            if _HEADER.match(block, at):
                yield start, start
            elif envelope := _ENVELOPE.match(block, at):
                yield start, envelope.end()
