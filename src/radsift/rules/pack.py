"""What a term pack holds, whether it comes from a file or from the terms of a search."""

from dataclasses import dataclass

from radsift.text.language import Language

PHRASE_KINDS = ("terms", "exclude", "unless", "sites", "descriptors", "normal")
TERM, EXCLUDE, UNLESS, SITE, DESCRIPTOR, NORMAL = range(len(PHRASE_KINDS))


@dataclass(frozen=True)
class Finding:
    """`phrases` has a set for each of PHRASE_KINDS. Mentions of the findings it `includes` count too."""

    name: str
    phrases: tuple[frozenset[str], ...]
    within: int = 8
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


def added_languages(tables: list[Language]) -> list[str]:
    return [table["language"]["name"] for table in tables if "language" in table]
