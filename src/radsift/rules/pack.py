"""What a term pack holds, whether it comes from a file or from the terms of a search."""

from collections.abc import Iterable
from dataclasses import dataclass

from radsift.extraction.patterns import Pattern
from radsift.text.language import Language
from radsift.text.word_forms import needs_capitals


@dataclass(frozen=True)
class Finding(Pattern):
    """Mentions of the findings that it `includes` count too, and those of the `built_in` findings.

    In a language that its pack is not written in, the concepts that it `stands_for` replace its phrases.
    """

    includes: tuple[str, ...] = ()
    opposite: bool = False
    built_in: tuple[str, ...] = ()
    stands_for: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pack:
    """It reads the `covered` languages with the `tables`, and has phrases for those it is `written_in`."""

    source: str
    description: str
    findings: tuple[Finding, ...]
    covered: tuple[str, ...]
    tables: list[Language]
    topic: frozenset[str] = frozenset()
    other_topics: frozenset[str] = frozenset()
    written_in: tuple[str, ...] = ()


def split_capitals(terms: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """The terms that match in any case, and those that need their capitals."""
    terms = [term.strip() for term in terms]
    return [term for term in terms if not needs_capitals(term)], frozenset(filter(needs_capitals, terms))
