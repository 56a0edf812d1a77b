"""The page of reports with their findings, on which each attribute is marked in the text."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple, TextIO

from radsift.core.reports import ReportBatch
from radsift.formats.json_results import Json
from radsift.render.reports import ReportsPage
from radsift.render.templating import template

ATTRIBUTES = {
    "status": "status",
    "side": "side",
    "site": "site",
    "size_mm": "size",
    "prior_size_mm": "earlier size",
    "change": "change",
    "severity": "severity",
}
_NAMES = {"finding": "finding", **ATTRIBUTES}


class Piece(NamedTuple):
    """A stretch of text with the same marks all along. Findings are numbered from 1 within their report."""

    text: str
    kinds: list[str]
    findings: list[int]
    closes: list[int]


class FindingsPage(ReportsPage):
    template = "findings.html"
    legend = _NAMES

    def __init__(self, body: TextIO) -> None:
        super().__init__(body)
        self.findings = 0
        self.keys: dict[str, str] = {}
        self.choices: Counter[str] = Counter()

    def write(self, batch: ReportBatch, results: Sequence[Json]) -> None:
        """`results` are those of `findings_json`. The batch's other columns are shown too."""
        self.make_room(len(batch))
        parts = template("finding_parts.html").module
        # Most entries and marks are alike, and drawing each anew would be most of the page's cost.
        item, mark = (cache(attrgetter(name)(parts)) for name in ("item", "mark"))
        article = attrgetter("article")(parts)
        for report, result in zip(batch, results, strict=True):
            findings, items, chosen = result["findings"], [], set[str]()
            for number, found in enumerate(findings, 1):
                choices = (found["finding"], f"{found['finding']}: {found['status']}")
                keys = " ".join(self.keys.setdefault(each, f"f{len(self.keys)}") for each in choices)
                chosen.update(choices)
                items.append(item(number, keys, found["finding"], _values(found), found["needs_review"]))
            self.choices.update(chosen)
            self.findings += len(findings)
            pieces = [
                (kinds and mark(tuple(kinds), tuple(numbers), tuple(closes), _title(kinds)), text)
                for text, kinds, numbers, closes in _pieces(report.text, findings)
            ]
            self._add(article(report, result, items, pieces), result["needs_review"], bool(result["problem"]))


def _values(found: Json) -> tuple[tuple[str, str], ...]:
    """What is shown of a finding, by attribute. That it is present goes without saying."""
    shown = {name: found[name] for name in ATTRIBUTES if found[name] not in (None, "present")}
    if found["certainty"]:
        shown["status"] += f" ({found['certainty']})"
    for name, form in (("size_mm", "{:g} mm"), ("prior_size_mm", "was {:g} mm")):
        if name in shown:
            shown[name] = form.format(shown[name])
    return tuple(shown.items())


def _title(kinds: Sequence[str]) -> str:
    return ", ".join(name for kind, name in _NAMES.items() if kind in kinds)


def _pieces(text: str, findings: Sequence[Json]) -> list[Piece]:
    """Pieces that join to `text`, as spans overlap and marks cannot."""
    spans = [
        (span["start"], span["end"], kind, number)
        for number, found in enumerate(findings, 1)
        for kind, span in found["spans"].items()
        if span and kind != "evidence"
    ]
    cuts = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    places = {cut: at for at, cut in enumerate(cuts)}
    pieces = [Piece(text[start:end], [], [], []) for start, end in pairwise(cuts)]
    for start, end, kind, number in spans:
        covered = pieces[places[start] : places[end]]
        for piece in covered:
            if kind not in piece.kinds:
                piece.kinds.append(kind)
            if piece.findings[-1:] != [number]:
                piece.findings.append(number)
        if kind == "finding":
            covered[-1].closes.append(number)
    return pieces
