"""The phrases of the language folders, each with its kind and its value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.text.language import built_in_table, expand_all
from radsift.text.matching import Matcher
from radsift.text.word_forms import with_word_forms

_FILES = ("anatomy", "concepts", "attributes")
# Each table's kind, and the names of its values.
_TABLES: dict[str, tuple[int, Sequence[str]]] = {
    "side": (r.SIDE, r.SIDES),
    "side_before_place": (r.SIDE | r.BEFORE_PLACE, r.SIDES),
    "side_before_noun": (r.SIDE | r.BEFORE_NOUN, r.SIDES),
    "position": (r.POSITION, r.POSITIONS),
    "count": (r.COUNT, r.COUNTS),
    "change": (r.CHANGE, r.CHANGES),
    "severity": (r.SEVERITY, r.SEVERITIES),
    "than": (r.THAN, r.THANS),
}
_NOUNS = r.PLACE | r.POSITION | r.THING | r.DIAGNOSIS
Meaning = tuple[int, int]


class Vocabulary:
    """Group g of `matcher` is a word of `kinds[g]` that means `values[g]`.

    `more` has further phrases by their meaning, such as the sides in a user's language table.
    """

    def __init__(self, languages: Sequence[str], more: Iterable[tuple[Meaning, Sequence[str]]]) -> None:
        groups: dict[Meaning, set[str]] = defaultdict(set)
        for meaning, phrases in chain(more, *(_phrases(language).items() for language in languages)):
            groups[meaning].update(phrases)
        self.matcher = Matcher(list(groups.values()))
        self.kinds, self.values = np.array(list(groups)).T.copy()


@cache
def _phrases(language: str) -> dict[Meaning, set[str]]:
    grammar = built_in_table(language, "grammar")
    order = r.HEAD_LAST * grammar["order"]["head_last"] | r.VERB_LAST * grammar["order"]["verb_last"]
    forms = grammar.get("forms", {})
    plural, singular = (tuple(forms.get(key, ())) for key in ("plural_endings", "singular_endings"))
    groups: dict[Meaning, set[str]] = defaultdict(set)
    for (kind, value), phrases in _entries(language):
        for phrase in _inflect(phrases) if forms and kind & _NOUNS and not kind & r.LISTED else phrases:
            is_plural = kind & _NOUNS and phrase.endswith(plural) and not phrase.endswith(singular)
            groups[kind | order | (r.PLURAL if is_plural else 0), value].add(phrase)
    if shortest := forms.get("misspelt_from"):
        known = {phrase.lower() for group in groups.values() for phrase in group}
        for (kind, _), group in groups.items():
            group |= _misspell(group, shortest) - known if kind & (r.CONCEPTS | r.SITE) else set()
    return groups


def _entries(language: str) -> Iterator[tuple[Meaning, list[str]]]:
    files: dict[str, Any] = {name: built_in_table(language, name) for name in _FILES}
    lists = {name: phrases for file in files.values() for name, phrases in file.get("lists", {}).items()}
    for name, file in files.items():
        for table in [table for table in file if table != "lists"]:
            for key, patterns in file[table].items():
                yield (
                    _meaning(table, key),
                    expand_all(patterns, lists, f"{language}/{name}.toml: [{table}] {key}"),
                )


def _meaning(table: str, key: str) -> Meaning:
    known = catalogue()
    if table in ("place", "listed_place"):
        kind = int(known.tables.places["kind"][known.places[key]])
        return kind | r.LISTED * (table == "listed_place"), known.places[key]
    if table == "concept":
        return int(known.tables.concepts["kind"][known.concepts[key]]), known.concepts[key]
    if table == "measure":
        return r.MEASURE, 1 << r.MEASURES.index(key)
    if table in _TABLES:
        return _TABLES[table][0], _TABLES[table][1].index(key)
    return 1 << r.KINDS.index(key if table == "link" else table), 0


def _inflect(phrases: list[str]) -> set[str]:
    """Codes such as "4R" and "AIS" stay as they are."""
    words = [phrase for phrase in phrases if phrase.strip()[-3:].islower() and phrase.strip()[-3:].isalpha()]
    return {*phrases, *with_word_forms(words)}


def _misspell(phrases: set[str], shortest: int) -> set[str]:
    """Long words with an inner letter lost or swapped: "enlargment", "carcionma"."""
    words = [word for word in phrases if len(word) >= shortest and word.isalpha()]
    return {
        word[:at] + middle + word[at + 2 :]
        for word in words
        for at in range(2, len(word) - 2)
        for middle in (word[at + 1], word[at + 1] + word[at])
    }
