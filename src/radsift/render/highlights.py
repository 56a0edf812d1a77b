"""A report as markup in which evidence is highlighted. Evidence may overlap, and marks cannot nest."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np
from markupsafe import Markup, escape

from radsift.core.results import NO_SPAN, Results
from radsift.render.templating import template

Quote = tuple[int, int, int, str]
"""Where some evidence starts and ends, the place of its answer, and its kind: sentence, term or cue."""


def quotes_of(results: Results) -> list[list[Quote]]:
    """Each report's evidence."""
    quotes: list[list[Quote]] = [[] for _ in range(len(results))]
    for kind, offsets in (("sentence", results.evidence), ("term", results.terms), ("cue", results.cues)):
        if offsets is not None:
            cells = np.nonzero((offsets[..., 0] != NO_SPAN) & (results.evidence[..., 0] != NO_SPAN))
            for row, place, (start, end) in zip(
                cells[0].tolist(), cells[1].tolist(), offsets[cells].tolist(), strict=True
            ):
                quotes[row].append((start, end, place, kind))
    return quotes


def highlight(text: str, quotes: Sequence[Quote], shown: Sequence[int], found: Collection[int]) -> Markup:
    """Evidence shows for the answers at `shown`, numbered if several, and stands out for `found`."""
    cuts = sorted({0, len(text), *(edge for quote in quotes for edge in quote[:2])})
    at_cut = {cut: at for at, cut in enumerate(cuts)}
    numbers = {place: number for number, place in enumerate(shown, 1)}
    # For each piece between two cuts: each answer with its kind, whether it was found, and its number.
    covers: list[list[tuple[int, str, bool, int]]] = [[] for _ in cuts]
    for start, end, place, kind in quotes:
        look = (place, kind if place in numbers else "", place in found)
        for at in range(at_cut[start], last := at_cut[end]):
            closes = at == last - 1 and look[1] == "sentence" and len(numbers) > 1
            covers[at].append((*look, numbers[place] if closes else 0))
    pieces: list[str] = []
    for start, end, own in zip(cuts, cuts[1:], covers, strict=False):
        words = escape(text[start:end])
        pieces += (_mark(tuple(own)), words, "</mark>") if own else (words,)
    return Markup("".join(pieces))


@lru_cache(maxsize=4096)
def _mark(covers: tuple[tuple[int, str, bool, int], ...]) -> str:
    """The opening tag. Most are alike, and drawing each anew would be much of a page's cost."""
    visible = [(kind, is_found) for _, kind, is_found, _ in covers if kind]
    kinds = sorted({kind for kind, _ in visible} - {"sentence"})
    if visible:
        kinds.append("found" if any(is_found for _, is_found in visible) else "clear")
    places, numbers = (sorted({cover[at] for cover in covers}) for at in (0, 3))
    return str(attrgetter("mark")(template("parts.html").module)(kinds, places, list(filter(None, numbers))))
