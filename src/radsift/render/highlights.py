"""A report cut into pieces, so that evidence which overlaps can be highlighted without nesting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from radsift.core.results import Answer


@dataclass(frozen=True)
class Piece:
    """`answers` are the places of those whose evidence covers the piece, and `closes` of those that end here.

    `kinds` holds "term" and "cue" where they apply, and "found" or "clear" if the piece shows unasked.
    """

    text: str
    answers: list[int]
    closes: list[int]
    kinds: list[str]


def highlight(
    text: str, answers: Sequence[Answer], shown: Collection[int], found: Collection[int]
) -> list[Piece]:
    """Pieces that join to `text`. Evidence shows for the answers at `shown`, and stands out for `found`."""
    spans = [
        (span, place, kind)
        for place, answer in enumerate(answers)
        for evidence in answer.evidence
        for span, kind in ((evidence, "sentence"), (evidence.term, "term"), (evidence.cue, "cue"))
        if span is not None
    ]
    cuts = sorted({0, len(text), *(edge for span, _, _ in spans for edge in (span.start, span.end))})
    pieces = []
    for start, end in pairwise(cuts):
        over = [(span, place, kind) for span, place, kind in spans if span.start <= start < span.end]
        visible = [(span, place, kind) for span, place, kind in over if place in shown]
        kinds = sorted({kind for _, _, kind in visible} - {"sentence"})
        if visible:
            kinds.append("found" if any(place in found for _, place, _ in visible) else "clear")
        closes = {place for span, place, kind in visible if span.end == end and kind == "sentence"}
        pieces.append(Piece(text[start:end], sorted({place for _, place, _ in over}), sorted(closes), kinds))
    return pieces
