"""What a frame holds, and what the sender is told about it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from radsift.core.errors import describe_failure
from radsift.formats import parse_hl7
from radsift.formats.clinical.hl7_acknowledgement import Fault, Header, batch_of
from radsift.formats.clinical.hl7_framing import split_messages
from radsift.server.arrivals import hl7_arrivals, why_refused
from radsift.server.events import log_failure
from radsift.server.mllp.frames import END, MESSAGE_BYTES, START, Frame
from radsift.worklist.receiving import Arrival, Receipt

MESSAGE_SECONDS = 30

# AE asks the sender to change the message. AR is about its type, or about nothing in it.
FAULTS = {
    "unreadable": Fault(("AE", "CE"), 102, "The message cannot be read."),
    "not_hl7": Fault(("AR", "CR"), 100, "The frame is not an HL7 message, as it starts with no MSH segment."),
    "unsupported": Fault(("AR", "CR"), 200, "Only ORU and MDM messages are taken."),
    "too_many_versions": Fault(("AE", "CE"), 207, "The report has too many versions."),
    "too_large": Fault(
        ("AE", "CE"), 207, f"The message is larger than the limit of {MESSAGE_BYTES:,} bytes."
    ),
    "unframed": Fault(
        ("AR", "CR"), 100, "The data is not in an MLLP frame, which starts with the byte 0x0B."
    ),
    "too_slow": Fault(
        ("AR", "CE"),
        207,
        f"The frame did not end with 0x1C 0x0D within the limit of {MESSAGE_SECONDS} seconds.",
    ),
    "busy": Fault(("AR", "CE"), 207, "Too many large messages are arriving at once. Send it again."),
    "stopping": Fault(("AR", "CE"), 207, "The server is stopping. Send it again."),
    "not_stored": Fault(("AR", "CE"), 207, "The message could not be stored. Send it again."),
}


@dataclass(repr=False)
class Message:
    """It ends up with `receipts`, or with a `refusal`, which is a key of `FAULTS`. `ack` names the reply."""

    header: Header
    arrivals: Sequence[Arrival] = ()
    receipts: Sequence[Receipt] = ()
    refusal: str | None = None
    cause: str = ""
    ack: str = field(default_factory=lambda: secrets.token_hex(8))

    def refuse(self, refusal: str, cause: str | None = None) -> "Message":
        self.arrivals, self.receipts = (), ()
        self.refusal, self.cause = refusal, cause or FAULTS[refusal].cause
        return self


def read_frame(frame: Frame, encoding: str | None) -> list[Message]:
    """Acknowledgements are left out, as a reply to one would start an endless exchange."""
    if frame.fault:
        return [Message(Header(frame.data)).refuse(frame.fault)]
    if END[:1] in frame.data:
        cause = "The message holds the byte 0x1C without 0x0D after it, so its end is not known."
        return [Message(Header(frame.data)).refuse("unreadable", cause)]
    parts = [part for found in split_messages([frame.data]) for part in found]
    if not parts and not _is_batch(frame):
        parts = [frame.data]
    # A frame that starts again was given up by its sender.
    cut = [following.startswith(START) for following in parts[1:]] + [False]
    messages = [
        _read(START * is_cut + part.lstrip(START), encoding) for part, is_cut in zip(parts, cut, strict=False)
    ]
    return [each for each in messages if each.header.type != "ACK"]


def _read(data: bytes, encoding: str | None) -> Message:
    message = Message(Header(data))
    if not message.header.is_found:
        return message.refuse("not_hl7")
    try:
        documents = parse_hl7(data, encoding)
    except Exception as error:
        log_failure(error)
        return message.refuse("unreadable", describe_failure(error))
    if not documents:
        return message.refuse("unsupported")
    if cause := next(filter(None, map(why_refused, documents)), None):
        return message.refuse("unreadable", f"The message is {cause}.")
    message.arrivals = hl7_arrivals(data, documents)
    return message


def reply_to(frame: Frame, messages: Sequence[Message]) -> bytes:
    """A frame for each acknowledgement; but a batch is answered by a batch."""
    replies = [
        reply
        for each in messages
        for reply in each.header.acknowledgements(
            each.ack, FAULTS[each.refusal]._replace(cause=each.cause) if each.refusal else None
        )
    ]
    if _is_batch(frame):
        replies = [batch_of(replies)]
    return b"".join([START + reply + END for reply in replies])


def _is_batch(frame: Frame) -> bool:
    return frame.data.lstrip().startswith((b"FHS", b"BHS"))
