"""The other ways to write a term: plurals, spellings, hyphens and full stops."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from string import ascii_letters

from radsift.text.language import built_in_table

_TABLE = built_in_table("en", "word_forms")
_NO_NOUNS = frozenset(_TABLE["no_nouns"].split())
_ORDINARY = _NO_NOUNS | frozenset(_TABLE["nouns"].split())
_RESPELLINGS = (_TABLE["spellings"], {other: own for own, other in _TABLE["spellings"].items()})
_SPELLING = re.compile("|".join([*_RESPELLINGS[1], *_RESPELLINGS[0]]), re.IGNORECASE)
_PREPOSITION = re.compile(
    rf" ({'|'.join(_TABLE['prepositions'])}) (?:(?:{'|'.join(_TABLE['articles'])}) )?", re.IGNORECASE
)
_JOINT = re.compile(r"(?<=[a-z])[-‐‑ ](?=[a-z])", re.IGNORECASE)
_INITIALS = re.compile(r"\b(?:[a-z]\.){2,}|\b(?:[a-z]\.)+[a-z]\b", re.IGNORECASE)
_SHORT_WORD, _LONG_WORD = (
    re.compile(r"\b[a-z]{2,4}\b", re.IGNORECASE),
    re.compile(r"[a-z]{6,}", re.IGNORECASE),
)
_SHORTEST_INFLECTED = 4


def with_word_forms(phrases: Iterable[str]) -> set[str]:
    """Each phrase in both spellings, with its last word in the singular and the plural."""
    forms = set()
    for phrase in phrases:
        for spelling in _spellings(phrase.strip()):
            rest = spelling.rstrip(ascii_letters)
            forms.update([rest.lower() + word for word in _inflections(spelling[len(rest) :])])
    return forms


def as_typed(term: str) -> set[str]:
    """All that someone may mean by a term. Unlike a pack's author, they list no variants themselves."""
    plain = _INITIALS.sub(lambda initials: initials[0].replace(".", "").upper(), term)
    wordings = {term}
    for wording in {plain, *_with_plural_head(plain)}:
        wordings |= {wording, *_rejoined(wording), *_dotted(wording)}
    return with_word_forms(wordings)


def split_at_preposition(term: str) -> list[str]:
    """ "Stones in the kidney" has the parts "Stones" and "kidney"."""
    return _PREPOSITION.split(term, maxsplit=1)[::2]


def needs_capitals(phrase: str) -> bool:
    """Whether this is an abbreviation that would be an ordinary word in lower case, as ALL and MS are."""
    return phrase.isupper() and len(phrase) > 1 and phrase.lower() in _ORDINARY


def _with_plural_head(term: str) -> Iterator[str]:
    if found := _PREPOSITION.search(term):
        for head in with_word_forms([term[: found.start()]]):
            for article in ("", *_TABLE["articles"]):
                yield f"{head} {found[1]} {article} {term[found.end() :]}"


def _rejoined(term: str) -> Iterator[str]:
    """With two words written as one, or one as two: "ground-glass", "groundglass"."""
    for joint in _JOINT.finditer(term):
        yield term[: joint.start()] + term[joint.end() :]
    for word in _LONG_WORD.finditer(term):
        for cut in range(word.start() + 2, word.end() - 2):
            if term[word.start() : cut].lower() not in _TABLE["prepositions"]:
                yield f"{term[:cut]} {term[cut:]}"


def _dotted(term: str) -> Iterator[str]:
    for word in _SHORT_WORD.finditer(term):
        for stop in ("", "."):
            yield term[: word.start()] + ".".join(word[0]) + stop + term[word.end() :]


def _spellings(phrase: str) -> set[str]:
    if not _SPELLING.search(phrase):
        return {phrase}
    return {phrase, *(_respell(phrase, table) for table in _RESPELLINGS)}


def _respell(phrase: str, table: Mapping[str, str]) -> str:
    """Other letters keep their case, which tells an abbreviation from a word."""
    return _SPELLING.sub(lambda part: table.get(part[0].lower(), part[0]), phrase)


@lru_cache(maxsize=4096)
def _inflections(word: str) -> frozenset[str]:
    lower, plural = word.lower(), _TABLE["plural"]
    if len(word) < 2:
        return frozenset([lower])
    forms = {lower + plural}
    # "ARDS" is no plural.
    if len(word) >= _SHORTEST_INFLECTED + word.isupper():
        forms.add(lower if lower.endswith(2 * plural) else lower.removesuffix(plural))
        for pair in _TABLE["endings"]:
            for ending, other in (pair, pair[::-1]):
                if lower.endswith(ending):
                    forms.add(lower.removesuffix(ending) + other)
    return frozenset(forms - _NO_NOUNS | {lower})
