"""The built-in findings and their wordings, for people to read."""

from dataclasses import dataclass, replace

from radsift.core.errors import InputError
from radsift.extraction.concepts import catalogue, finding_entries
from radsift.extraction.wordings import Composition, finding_named, finer_kinds, folders_named, wordings
from radsift.rules.names import close_names
from radsift.text.language import BUILT_IN_LANGUAGES, languages_apart

_MOST_SYNONYMS = 30


@dataclass(frozen=True)
class BuiltInFinding:
    """It is found by its `phrases`, by its `compositions`, and as any of its finer `kinds`."""

    name: str
    region: str
    kind_of: tuple[str, ...]
    kinds: tuple[str, ...]
    critical: bool
    phrases: tuple[str, ...] = ()
    compositions: tuple[Composition, ...] = ()


def list_findings(language: str = "en") -> list[BuiltInFinding]:
    """Every built-in finding, with its wordings in a language. That is a code, or a language's folder.

    >>> {each.name: each for each in list_findings()}["kidney_stone"].kind_of
    ('urinary_stone',)
    """
    return [describe_finding(name, language) for name in finding_entries()]


def describe_finding(term: str, language: str = "en") -> BuiltInFinding:
    """By its name, or by a synonym."""
    [folder] = [language] if language in BUILT_IN_LANGUAGES else folders_named([language]) or [""]
    if not folder:
        known = ", ".join([*BUILT_IN_LANGUAGES, *languages_apart()])
        raise InputError(f"There is no language {language!r}. Give one of {known}, or a language's folder.")
    if not (
        name := term if term in finding_entries() else finding_named(term, (folder, *BUILT_IN_LANGUAGES))
    ):
        hint = (
            close_names(term.lower().replace(" ", "_"), finding_entries())
            or "`radsift findings` lists them all."
        )
        raise InputError(f"There is no finding named {term!r}. {hint}")
    own = wordings(folder)
    return replace(outline(name), phrases=tuple(own.own(name)), compositions=tuple(own.compositions(name)))


def outline(name: str) -> BuiltInFinding:
    """Without its wordings."""
    entry, known = finding_entries()[name], catalogue()
    parents = tuple(each for each in entry["is"] if each in finding_entries())
    is_critical = bool(known.kinds_of(*known.critical)[known.concepts[name]])
    return BuiltInFinding(name, entry["region"], parents, tuple(finer_kinds(name)), is_critical)


def added_wordings(term: str, name: str) -> str:
    """What a search for a term also finds, once the term is known to name this finding."""
    own = wordings(BUILT_IN_LANGUAGES[0])
    ways = [*own.own(name), *(" ".join(parts) for parts in own.synonyms(name)), name.replace("_", " ")]
    ways += (kind.replace("_", " ") for kind in finer_kinds(name))
    others = [each for each in dict.fromkeys(ways) if each.lower() != term.lower()]
    listed = ", ".join(others[:_MOST_SYNONYMS])
    return f"{term} is the finding {name}, so these count too: {listed}. `radsift findings {name}` has more."
