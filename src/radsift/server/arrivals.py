"""Which documents are stored, and how one that is sent again is known, by whatever route it comes."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from radsift.formats import problems
from radsift.formats.clinical.documents import CUT_SHORT, Document
from radsift.formats.clinical.hl7_framing import unframed
from radsift.formats.clinical.hl7v2 import FRAGMENT
from radsift.worklist.receiving import Arrival

_TIME_OF_SENDING = re.compile(rb"MSH(.)(?:.*?\1){5}([\d.+-]*)")  # MSH-7.


def why_refused(document: Document) -> str | None:
    """Faults that the sender can put right. A report with any other problem is stored, and not judged."""
    problem = document.problem or ""
    if problem == FRAGMENT:
        return f"{problems.INCOMPLETE}it is a fragment (MSH-14 or DSC), and only whole messages are taken"
    if problem.startswith(problems.NO_TEXT) and not document.key:
        return f"{problems.INCOMPLETE}it has neither a report's text nor its number"
    return problem if problem == CUT_SHORT or problem.startswith(problems.UNREADABLE) else None


def hl7_arrivals(message: bytes, documents: Sequence[Document]) -> list[Arrival]:
    """Some engines stamp a message anew when they send it again, which must not undo a later correction."""
    body = unframed(message) or b""
    if sent := _TIME_OF_SENDING.match(body, 0, 2000):
        body = body[: sent.start(2)] + body[sent.end(2) :]
    digest = blake2b(body, digest_size=16).digest()
    return [Arrival(document, digest + b"%d" % place) for place, document in enumerate(documents)]
