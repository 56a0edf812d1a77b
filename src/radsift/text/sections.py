"""Giving each sentence its section.

A heading's section runs to the next heading. But many reports have no FINDINGS heading, and there the body
follows the indication or comparison unannounced. So those sections keep only what reads like their own.
The exam's title says what was looked for, so it counts as indication.
"""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.marks import Marks
from radsift.text.quoted import set_quoted_aside
from radsift.text.sentences import FIELD, Pieces
from radsift.text.tokens import Tokens

_NONE = -1
_TITLE_LINES = 2
_LONGEST_DESCRIPTION = 7
# In sentences and headings, which keeps the time for a report linear.
_NEARBY = 200


class Sentences(NamedTuple):
    """Each sentence's tokens, `first : end`, and section. Report r has `bounds[r] : bounds[r + 1]`."""

    first: Ints
    end: Ints
    section: Ints
    bounds: Ints


def assign_sections(tokens: Tokens, marks: Marks, pieces: Pieces) -> Sentences:
    for piece in np.flatnonzero(pieces.heading == codes.HYPOTHESIS).tolist():
        pieces.heading[piece] = codes.IMPRESSION if _closes_report(pieces, piece) else codes.INDICATION
    return Sentences(*_assign(pieces, tokens.shape, marks.role, marks.hints))


def _closes_report(pieces: Pieces, piece: int) -> bool:
    """Whether a heading follows the findings, in a report with no other impression."""
    report = np.searchsorted(pieces.bounds, piece, side="right") - 1
    before = pieces.heading[max(pieces.bounds[report], piece - _NEARBY) : piece].tolist()
    after = pieces.heading[piece + 1 : min(pieces.bounds[report + 1], piece + _NEARBY)].tolist()
    if codes.IMPRESSION in before + after or codes.FINDINGS in after:
        return False
    # With no heading over the findings, they are the sentences that no other heading accounts for.
    is_last = sum(each < 0 for each in after) <= 1 + after.count(codes.OTHER)
    return codes.FINDINGS in before or (is_last and sum(1 if each < 0 else -1 for each in before) >= 2)


@compiled
def _assign(pieces: Pieces, shapes: Ints, roles: Ints, hints: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    firsts, ends, headings = pieces.first, pieces.end, pieces.heading
    sections = np.full(len(firsts), _NONE, np.int8)
    next_heading = np.empty(len(firsts), np.int8)
    kept_firsts, kept_ends = np.empty_like(firsts), np.empty_like(ends)
    bounds = np.zeros(len(pieces.bounds), np.int64)
    for report in range(len(bounds) - 1):
        begin, stop = pieces.bounds[report], pieces.bounds[report + 1]
        findings_at, body_at, upcoming, has_quoted = _NONE, _NONE, _NONE, False
        for piece in range(stop - 1, begin - 1, -1):
            has_quoted |= headings[piece] >= codes.NOTICE
            if headings[piece] == codes.NOTICE:
                next_heading[piece] = upcoming
                continue
            heading = _plain(headings[piece])
            next_heading[piece] = upcoming
            upcoming = heading if heading >= 0 else upcoming
            findings_at = piece if heading == codes.FINDINGS else findings_at
            body_at = piece if codes.FINDINGS <= headings[piece] <= codes.IMPRESSION else body_at
        section = codes.OTHER if findings_at != _NONE else codes.FINDINGS
        body, heading_at, count, in_addendum = section, begin, 0, False
        for piece in range(begin, stop):
            if headings[piece] == codes.NOTICE:
                continue
            if headings[piece] >= 0:
                # An addendum below the report may have headings of its own. One above it ends at the next.
                in_addendum |= headings[piece] == codes.ADDENDUM and count > 0 and findings_at < piece
                section, heading_at = _plain(headings[piece]), piece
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
            own, may_be_title = section, piece < body_at or (body_at == _NONE and count < _TITLE_LINES)
            if section >= codes.TECHNIQUE and _states_finding(pieces, shapes, roles, hints, piece, section):
                own = body
            elif section < codes.INDICATION and may_be_title and piece + 1 < stop:
                own = codes.INDICATION if _is_title(pieces, shapes, roles, hints, piece) else section
            sections[piece] = own
            count += own < codes.INDICATION
        if has_quoted:
            set_quoted_aside(pieces, shapes, roles, hints, sections, begin, stop)
        kept = bounds[report]
        for piece in range(begin, stop):
            kept_firsts[kept], kept_ends[kept], sections[kept] = firsts[piece], ends[piece], sections[piece]
            kept += sections[piece] != _NONE
        bounds[report + 1] = kept
    return kept_firsts[: bounds[-1]], kept_ends[: bounds[-1]], sections[: bounds[-1]], bounds


@inlined
def _plain(heading: int) -> int:
    """Every whole report is first read as findings."""
    return codes.FINDINGS if heading >= codes.NOTICE else heading


@inlined
def _states_finding(pieces: Pieces, shapes: Ints, roles: Ints, hints: Ints, piece: int, section: int) -> bool:
    """Whether a sentence of the technique or comparison tells what this study shows."""
    found, described_at, has_finding = 0, -_LONGEST_DESCRIPTION, False
    for at in range(pieces.first[piece], pieces.end[piece]):
        found |= hints[at]
        is_size = shapes[at] & tk.NUMBER and hints[at + 1] & codes.ABBREVIATION
        if is_size or roles[at] == codes.DESCRIPTOR or hints[at] & (codes.LEFT | codes.RIGHT):
            described_at = at
        elif (roles[at] and roles[at] != codes.MODIFIER) or hints[at] & codes.METHOD:
            described_at = -_LONGEST_DESCRIPTION
        has_finding |= hints[at] & codes.NOUN != 0 and at - described_at < _LONGEST_DESCRIPTION
    if section == codes.COMPARISON:
        return found & codes.NEWS != 0 or (
            has_finding and found & (codes.RECALLED | codes.BODY) == codes.BODY
        )
    return has_finding and found & (codes.BODY | codes.RECALLED) != 0


@inlined
def _is_title(pieces: Pieces, shapes: Ints, roles: Ints, hints: Ints, piece: int) -> bool:
    """A line that names an exam and states nothing: "CT HEAD STROKE ALERT"."""
    first, end = pieces.first[piece], pieces.end[piece]
    is_before_heading = pieces.heading[piece + 1] >= 0
    if not (shapes[end] & tk.NEW_LINE or is_before_heading):
        return False
    names_exam, is_capitalised, is_plain = False, True, True
    for at in range(first, end):
        role = roles[at]
        is_claim = role == codes.DENYING or (
            role >= codes.FORWARD and role & codes.STATUS_MASK != codes.HYPOTHETICAL
        )
        if (is_claim and not hints[at + 1] & codes.METHOD) or codes.STOP <= role <= codes.DESCRIPTOR:
            return False
        if hints[at] & (codes.BODY | codes.STATE) or (role == codes.PREPOSITION and not names_exam):
            return False
        names_exam |= hints[at] & codes.EXAM != 0
        is_capitalised &= shapes[at] & (tk.WORD | tk.CAPITAL) != tk.WORD or role != codes.NO_ROLE
        is_plain &= role != codes.COLON and not hints[at] & codes.FULL_STOP
    stands_apart = is_before_heading or shapes[end] & tk.NEW_PARAGRAPH != 0
    return bool(
        names_exam
        and (stands_apart or (is_plain and (is_capitalised or (hints[first] | hints[end - 1]) & codes.EXAM)))
    )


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
