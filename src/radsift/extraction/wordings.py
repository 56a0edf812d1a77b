"""The ways to word each built-in finding: for people to read, and to tell which finding a term names.

The first pattern of each list in a language's files holds the plain synonyms. The others may be narrower.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from radsift.extraction.concepts import catalogue, finding_entries
from radsift.extraction.vocabulary import lists_of, patterns_of
from radsift.text.language import LANGUAGES_FOLDER, languages_apart
from radsift.text.phrases import expand
from radsift.text.word_forms import split_at_preposition, with_word_forms


class Composition(NamedTuple):
    """One of the phrases `what`, at one of the places `where`, or said of one of `of`."""

    what: list[str]
    where: list[str]
    of: list[str]


class Wordings:
    """Of one language: a built-in one's code, or a user's folder."""

    def __init__(self, language: str) -> None:
        self._lists = lists_of(language)
        self._patterns = {(table, key): patterns for _, table, key, patterns in patterns_of(language)}

    def own(self, finding: str) -> list[str]:
        """The phrases that name it whole."""
        return self._phrases("concept", [finding])

    def compositions(self, finding: str) -> Iterator[Composition]:
        """Those of its rules that this language has all the words for."""
        known = catalogue()
        for rule in finding_entries()[finding]["rules"]:
            is_what = known.subjects_of(finding, rule)
            is_where = known.parts_of(*rule.get("where", ())) & ~known.parts_of(*rule.get("not_where", ()))
            places = [*(name for name, at in known.places.items() if is_where[at]), *rule.get("exactly", ())]
            found = Composition(
                self._phrases("concept", [name for name, at in known.concepts.items() if is_what[at]]),
                self._phrases("place", places),
                self._phrases("concept", rule.get("of", ())),
            )
            is_whole = found.what and bool(found.where) == bool(places) and bool(found.of) == ("of" in rule)
            if is_whole and "denies" not in rule:
                yield found

    def synonyms(self, finding: str) -> list[tuple[str, ...]]:
        """Each is a whole phrase, or a place and what lies there."""
        entry, own = finding_entries()[finding], self._phrases("concept", [finding], 1)
        found: list[tuple[str, ...]] = [(each,) for each in own]
        for rule in entry["rules"][:1]:
            things = self._phrases("concept", rule["what"][:1], 1)
            found += product(self._phrases("place", rule.get("where", ())[:1], 1), things)
            found += product(self._phrases("concept", rule.get("of", ()), 1), things)
        return found

    def with_home(self, finding: str) -> Iterator[tuple[str, ...]]:
        """Its usual place adds nothing to its name: "uterine fibroid", "herniated disc"."""
        homes = self._phrases("place", [finding_entries()[finding].get("at", "")], 1)
        return product(homes, (each[-1] for each in self.synonyms(finding)))

    def _phrases(self, table: str, keys: Iterable[str], most: int | None = None) -> list[str]:
        patterns = (pattern for key in keys for pattern in self._patterns.get((table, key), ())[:most])
        return list(
            dict.fromkeys(" ".join(each.split()) for one in patterns for each in expand(one, self._lists))
        )


wordings = cache(Wordings)


def finding_named(term: str, languages: Sequence[str]) -> str | None:
    """The finding that a term is a plain name for. "Left kidney stone" and "bulla" are narrower than any."""
    parts = (with_word_forms([part]) for part in split_at_preposition(term.replace("_", " ")))
    spellings = {_squeezed("".join(each)) for each in product(*parts)}
    for names in (_own_names(), *map(_names, languages)):
        if found := sorted(spellings & names.keys()):
            return names[found[0]]
    return None


def folders_named(languages: Iterable[str | Path]) -> list[str]:
    """Of a user's `--language` values, those that have phrases for the concepts."""
    folders = (
        str(each) if str(each) in languages_apart() else str(Path(each).resolve()) for each in languages
    )
    return [folder for folder in folders if (LANGUAGES_FOLDER / folder / "concepts.toml").exists()]


def finer_kinds(finding: str) -> list[str]:
    known = catalogue()
    is_kind = known.kinds_of(finding)
    return [name for name in known.findings if is_kind[known.concepts[name]] and name != finding]


def _own_names() -> dict[str, str]:
    return {_squeezed(name): name for name in finding_entries()}


@cache
def _names(language: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for ways in (wordings(language).synonyms, wordings(language).with_home):
        for finding in finding_entries():
            for parts in ways(finding):
                for order in (parts, parts[::-1]):
                    names.setdefault(_squeezed("".join(order)), finding)
    return names


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
