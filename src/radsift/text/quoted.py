"""Other text inside a report: a preliminary reading, an earlier study's, or a printed notice."""

from radsift.core.arrays import Ints, inlined
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.sentences import Pieces

_LONGEST_QUOTE = 200
"""In sentences."""


@inlined
def set_quoted_aside(
    pieces: Pieces, shapes: Ints, roles: Ints, hints: Ints, sections: Ints, begin: int, stop: int
) -> None:
    """Move their sentences out of the body, unless they are all there is or the report agrees with them."""
    has_own = agrees = False
    for is_moving in (False, True):
        quoted, heading_at = 0, begin
        for piece in range(begin, stop):
            if codes.NOTICE <= pieces.heading[piece] <= codes.EARLIER_REPORT:
                quoted, heading_at = pieces.heading[piece], piece
            elif quoted and _ends_quote(pieces, shapes, heading_at, piece, stop):
                quoted = 0
            if not 0 <= sections[piece] < codes.INDICATION:
                continue
            if quoted == codes.NOTICE and not _is_general(pieces, hints, begin, heading_at, piece):
                quoted = 0
            if is_moving and quoted and has_own and (quoted == codes.NOTICE or not agrees):
                sections[piece] = quoted
            for at in range(pieces.first[piece], pieces.end[piece] if not (quoted or is_moving) else 0):
                is_denial = roles[at] >= codes.FORWARD and roles[at] & codes.STATUS_MASK == codes.ABSENT
                has_own |= is_denial or hints[at] & (codes.NOUN | codes.BODY | codes.STATE) != 0
                agrees |= hints[at] & codes.AGREEMENT != 0 and roles[at - 1] not in (
                    codes.DENYING,
                    codes.INSIDE,
                )


@inlined
def _is_general(pieces: Pieces, hints: Ints, begin: int, heading_at: int, piece: int) -> bool:
    """A notice follows the report, and names no side and no change."""
    found = 0
    for at in range(pieces.first[piece], pieces.end[piece]):
        found |= hints[at]
    return heading_at > begin and not found & (codes.LEFT | codes.RIGHT | codes.NEWS)


@inlined
def _ends_quote(pieces: Pieces, shapes: Ints, heading_at: int, piece: int, stop: int) -> bool:
    """A quote runs to the final report's heading. Without one, it fills a line or a paragraph."""
    headings, is_closed = pieces.heading, False
    reach = _LONGEST_QUOTE if headings[heading_at] != codes.NOTICE else 0
    for later in range(piece, min(stop, piece + reach)):
        if headings[later] == codes.FINAL_REPORT:
            return later == piece
        is_closed |= headings[later] == codes.FINDINGS
    if headings[piece] >= 0 or is_closed or piece == heading_at + 1:
        return bool(headings[piece] >= 0)
    gap = opening = 0
    for at in range(pieces.end[piece - 1], pieces.first[piece] + 1):
        gap |= shapes[at]
    for at in range(pieces.end[heading_at], pieces.first[heading_at + 1] + 1):
        opening |= shapes[at]
    return gap & (tk.NEW_PARAGRAPH if opening & tk.NEW_LINE else tk.NEW_LINE) != 0
