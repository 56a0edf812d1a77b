"""Giving each sentence its section.

A heading's section runs to the next heading. But many reports have no FINDINGS heading, and there the body
follows the indication or comparison unannounced. So those sections keep only what reads like their own.
"""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.marks import Marks
from radsift.text.sentences import FIELD, Pieces
from radsift.text.tokens import Tokens

_NONE = -1


class Sentences(NamedTuple):
    """Each sentence's tokens, `first : end`, and section. Report r has `bounds[r] : bounds[r + 1]`."""

    first: Ints
    end: Ints
    section: Ints
    bounds: Ints


def assign_sections(tokens: Tokens, marks: Marks, pieces: Pieces) -> Sentences:
    return Sentences(*_assign(pieces, tokens.shape, marks.role, marks.hints))


@compiled
def _assign(pieces: Pieces, shapes: Ints, roles: Ints, hints: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    firsts, ends, headings = pieces.first, pieces.end, pieces.heading
    sections = np.full(len(firsts), _NONE, np.int8)
    next_heading = np.empty(len(firsts), np.int8)
    bounds = np.zeros(len(pieces.bounds), np.int64)
    for report in range(len(bounds) - 1):
        begin, stop = pieces.bounds[report], pieces.bounds[report + 1]
        findings_at, upcoming = _NONE, _NONE
        for piece in range(stop - 1, begin - 1, -1):
            next_heading[piece] = upcoming
            upcoming = headings[piece] if headings[piece] >= 0 else upcoming
            findings_at = piece if headings[piece] == codes.FINDINGS else findings_at
        section = codes.OTHER if findings_at != _NONE else codes.FINDINGS
        body, heading_at, count, in_addendum = section, begin, 0, False
        for piece in range(begin, stop):
            if headings[piece] >= 0:
                # An addendum below the report may have headings of its own. One above it ends at the next.
                in_addendum |= headings[piece] == codes.ADDENDUM and count > 0 and findings_at < piece
                section, heading_at = headings[piece], piece
                if in_addendum and section < codes.INDICATION:
                    section = codes.ADDENDUM
                body = section if section < codes.INDICATION else body
                continue
            if section >= codes.INDICATION:
                is_closed = findings_at > piece or next_heading[piece] >= codes.INDICATION
                is_bounded = next_heading[piece] != _NONE
                if not _stays(
                    pieces, shapes, roles, hints, piece, heading_at, section, is_closed, is_bounded
                ):
                    section = body
            sections[piece] = section
            count += section < codes.INDICATION
        bounds[report + 1] = bounds[report] + (sections[begin:stop] != _NONE).sum()
    kept = sections != _NONE
    return firsts[kept], ends[kept], sections[kept], bounds


@inlined
def _stays(
    pieces: Pieces,
    shapes: Ints,
    roles: Ints,
    hints: Ints,
    piece: int,
    heading_at: int,
    section: int,
    is_closed: bool,
    is_bounded: bool,
) -> bool:
    """Whether a sentence still belongs to the indication, history, technique or comparison above it.

    It `is_closed` when the body cannot start here, and `is_bounded` when any heading follows.
    """
    first, found, subject, in_subject = pieces.first[piece], 0, 0, True
    for at in range(first, pieces.end[piece]):
        # "On the lateral view" is as much at home in the body as in the technique.
        in_subject &= roles[at] != codes.PREPOSITION or at == first
        found, subject = found | hints[at], subject | (hints[at] if in_subject else 0)
    gap = 0
    for at in range(pieces.end[piece - 1], first + 1):
        gap |= shapes[at]
    is_first, is_clinical = piece == heading_at + 1, section <= codes.HISTORY
    own_words = codes.REQUEST if is_clinical else codes.METHOD | codes.EARLIER
    reads_as_own, reads_as_body = subject & own_words != 0, found & codes.BODY != 0
    if is_first and not gap & tk.NEW_LINE:
        return is_clinical or is_bounded or found & own_words != 0 or not reads_as_body
    if pieces.heading[piece] == FIELD:
        return reads_as_own and not reads_as_body
    if is_closed:
        return True
    if is_first:
        return reads_as_own or (is_clinical and not reads_as_body)
    if reads_as_body or gap & tk.NEW_PARAGRAPH:
        return False
    return reads_as_own or (is_clinical and is_bounded and not gap & tk.NEW_LINE)
