"""Proposing a term pack from the text of a guideline, with no dictionary.

The text is cut into runs at punctuation, numbers, small words and hiragana. A unit is a word, an ideograph
or a katakana word. A stretch of units is a term when it is free at both ends: somewhere the run ends there,
or it has two different neighbours there. That finds 縦隔 in 同側縦隔リンパ節 and 対側縦隔.
A line that starts with a category, such as "N2", defines a group: the terms that few other categories use.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from radsift.core.errors import InputError
from radsift.text.corpus import make_analyser
from radsift.text.language import grammar_phrases
from radsift.text.matching import Matcher
from radsift.text.tokens import IDEOGRAPH, NEW_LINE, SPACED, WORD
from radsift.text.word_forms import with_word_forms

MAX_CHARACTERS = 1_000_000
_MOST_WORDS, _MOST_IDEOGRAPHS, _FEWEST_LETTERS = 3, 8, 3
_MOST_GROUPS_PER_TERM = 2
_HIRAGANA, _KANA = re.compile("[ぁ-ゖ]"), re.compile("[ぁ-ゖァ-ヺー]+")
_VERB_ENDING = re.compile("(?![のはをにがとやもへでな])[ぁ-ゖ]")
_CATEGORY = re.compile(
    r"^[^\w\n]*((?:(?i:stage|grade|category|class|type)|[A-Za-z]+-?RADS)[ \t]*(?:\d|[IVX]+)[A-Ca-c]?\d?"
    r"|[A-Z]{1,2}-?\d(?:mi|[a-d]\d?)?|Tis|[TNM]X)(?![A-Za-z0-9]|\.\d)",
    re.MULTILINE,
)
_PARAGRAPH_END = re.compile(r"\S[^\S\n]*\n\s*\n")

Units = tuple[str, ...]


@dataclass(frozen=True)
class Proposal:
    """`terms` has each term's number of uses, most used first. `groups` has each category's terms."""

    terms: dict[str, int]
    groups: dict[str, list[str]]

    def to_toml(self) -> str:
        languages = sorted({"ja" if _is_japanese(term) else "en" for term in self.terms})
        lines = [
            "# Proposed from a guideline. Delete what is no term, and add the synonyms that reports use.",
            f"languages = {_quoted(languages)}",
            "",
            "[findings]",
            *(
                f"{_quoted(term)} = {{ terms = {_quoted([term])} }}  # uses: {uses}"
                for term, uses in self.terms.items()
            ),
            *(
                f"{_quoted(f'{category} terms')} = {{ includes = {_quoted(terms)} }}"
                for category, terms in self.groups.items()
            ),
        ]
        return "\n".join(lines) + "\n"


@dataclass
class _Uses:
    """Where a stretch of units stands, and the units next to it. None is the end of a run."""

    offsets: list[int] = field(default_factory=list)
    before: set[str | None] = field(default_factory=set)
    after: set[str | None] = field(default_factory=set)
    is_alone: bool = False

    def is_free(self) -> bool:
        return all(None in side or len(side) > 1 for side in (self.before, self.after))


def propose_terms(guideline: str, most: int = 200) -> Proposal:
    """At most `most` terms of an English or Japanese text. Those that define a category are kept first."""
    if len(guideline) > MAX_CHARACTERS:
        raise InputError(f"The guideline has over {MAX_CHARACTERS:,} characters. Give the part that matters.")
    text = unicodedata.normalize("NFKC", guideline)
    offsets = _find_terms(_CATEGORY.sub(lambda head: "|" * len(head[0]), text))
    if not offsets:
        raise InputError("The guideline has no words that could be terms.")
    categories = _categories(text, offsets)
    ranked = sorted(offsets, key=lambda term: (not categories[term], -len(offsets[term])))
    kept = sorted(ranked[:most], key=lambda term: -len(offsets[term]))
    groups = defaultdict(list)
    for term in kept:
        for category in categories[term] if len(categories[term]) <= _MOST_GROUPS_PER_TERM else ():
            groups[category].append(term)
    return Proposal({term: len(offsets[term]) for term in kept}, dict(sorted(groups.items())))


def _find_terms(text: str) -> dict[str, list[int]]:
    """Each term and its offsets. A plural or another spelling is counted with the first form seen."""
    stretches: dict[Units, _Uses] = defaultdict(_Uses)
    for run, starts in _runs(text):
        longest = _MOST_IDEOGRAPHS if _is_japanese(run[0]) else _MOST_WORDS
        for first in range(len(run)):
            for end in range(first + 1, min(first + longest, len(run)) + 1):
                uses = stretches[run[first:end]]
                uses.offsets.append(starts[first])
                uses.before.add(run[first - 1] if first else None)
                uses.after.add(run[end] if end < len(run) else None)
                uses.is_alone |= len(run) == 1 and not _VERB_ENDING.match(text, starts[0] + 1)
    terms = {units: uses for units, uses in stretches.items() if _is_term(units, uses)}
    offsets: dict[str, list[int]] = defaultdict(list)
    first_form: dict[str, str] = {}
    for units, uses in terms.items():
        # 側縦隔 follows both 同 and 対, but is only the end of one word and the whole of another.
        is_stub = len(units[0]) == 1 and None not in uses.before and units[1:] in terms
        if not is_stub:
            term = ("" if _is_japanese(units[0]) else " ").join(units)
            for form in () if term in first_form else with_word_forms([term]):
                first_form.setdefault(form, term)
            offsets[first_form[term]] += uses.offsets
    return offsets


def _is_term(units: Units, uses: _Uses) -> bool:
    if not _is_japanese(units[0]):
        return len(units[0]) >= _FEWEST_LETTERS if len(units) == 1 else uses.is_free()
    if len(units) == 1 and len(units[0]) == 1:
        # One ideograph is a word only where it stands alone, as 脳 does in a list, and is no verb's stem.
        return uses.is_alone
    return uses.is_free()


def _runs(text: str) -> Iterator[tuple[Units, list[int]]]:
    """The units of each run, and their offsets."""
    corpus = make_analyser().read([text])
    _, starts, ends, shapes, _ = corpus.tokens
    listed = Matcher([grammar_phrases("guideline", key) for key in ("stop", "kana")]).find(corpus)
    is_stop, is_kept_kana = np.zeros((2, len(shapes)), dtype=bool)
    for first, end, group in zip(listed.first, listed.end, listed.group, strict=True):
        (is_kept_kana if group else is_stop)[first:end] = True
    for first, end in zip(corpus.sentences.first.tolist(), corpus.sentences.end.tolist(), strict=True):
        units: list[str] = []
        offsets: list[int] = []
        for at in range(first, end):
            unit, shape = text[starts[at] : ends[at]].lower(), shapes[at]
            is_part = shape & (WORD | IDEOGRAPH) and len(unit) >= (2 if shape & WORD else 1)
            is_part = is_part and not is_stop[at] and (is_kept_kana[at] or not _HIRAGANA.match(unit))
            is_spaced_apart = shape & IDEOGRAPH and shape & SPACED and not shape & NEW_LINE
            if units and (not is_part or is_spaced_apart or (shape ^ shapes[at - 1]) & IDEOGRAPH):
                yield tuple(units), offsets
                units, offsets = [], []
            if is_part and units and _KANA.fullmatch(units[-1] + unit):
                units[-1] += unit
            elif is_part:
                units.append(unit)
                offsets.append(int(starts[at]))
        if units:
            yield tuple(units), offsets


def _categories(text: str, offsets: dict[str, list[int]]) -> dict[str, list[str]]:
    """For each term, the categories whose definitions use it. One ends at the next, or at a blank line."""
    heads = list(_CATEGORY.finditer(text))
    owner = np.full(len(text), -1)
    for place, head in enumerate(heads):
        limit = heads[place + 1].start() if place + 1 < len(heads) else len(text)
        blank = _PARAGRAPH_END.search(text, head.end(), limit)
        owner[head.end() : blank.end() if blank else limit] = place
    return {
        term: sorted({heads[place][1] for place in owner[places].tolist() if place >= 0})
        for term, places in offsets.items()
    }


def _is_japanese(text: str) -> bool:
    return unicodedata.east_asian_width(text[0]) == "W"


def _quoted(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
