"""What a term pack holds, whether it comes from a file or from the terms of a search."""

from collections.abc import Iterable
from dataclasses import dataclass

from radsift.extraction.patterns import Pattern
from radsift.text.language import Language
from radsift.text.word_forms import needs_capitals


@dataclass(frozen=True)
class Finding(Pattern):
    """Mentions of the findings that it `includes` count too."""

    includes: tuple[str, ...] = ()
    opposite: bool = False


@dataclass(frozen=True)
class Pack:
    """`covered` names the languages that it reads; `tables` are the language tables to read them with."""

    source: str
    description: str
    findings: tuple[Finding, ...]
    covered: tuple[str, ...]
    tables: list[Language]
    topic: frozenset[str] = frozenset()
    other_topics: frozenset[str] = frozenset()


def split_capitals(terms: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """The terms that match in any case, and those that need their capitals."""
    terms = [term.strip() for term in terms]
    return [term for term in terms if not needs_capitals(term)], frozenset(filter(needs_capitals, terms))


def added_languages(tables: list[Language]) -> list[str]:
    return [table["language"]["name"] for table in tables if "language" in table]
