"""The stager's words and tables, from the files in data/."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from radsift.text.corpus import Analyser
from radsift.text.language import BUILT_IN_LANGUAGES, expand_all, load_languages, read_toml
from radsift.text.matching import Matcher
from radsift.text.word_forms import with_word_forms

# A table of the vocabulary is a kind of term. Kinds are bits, so a clause's kinds are one number.
# Terms on the same words come in this order: the side of "RUL" before its lobe.
_KINDS = (
    *("side", "lobe", "segment", "station", "number", "structure", "organ", "near", "texture", "lesion"),
    *("node", "abnormal", "effusion", "collapse", "other", "relation", "cancer", "metastasis", "benign"),
    *("count", "measure", "hedge", "open", "special", "pause", "ignore", "also", "alike", "inside"),
    *("than", "size", "stated", "plural"),
)
(
    SIDE, LOBE, SEGMENT, STATION, NUMBER, STRUCTURE, ORGAN, NEAR, TEXTURE, LESION,
    NODE, ABNORMAL, EFFUSION, COLLAPSE, OTHER, RELATION, CANCER, METASTASIS, BENIGN,
    COUNT, MEASURE, HEDGE, OPEN, SPECIAL, PAUSE, IGNORE, ALSO, ALIKE, INSIDE,
    THAN, SIZE, STATED, PLURAL,
) = (1 << bit for bit in range(len(_KINDS)))  # fmt: skip
SITES = LOBE | SEGMENT | STATION | STRUCTURE | ORGAN
VERDICTS = CANCER | METASTASIS | BENIGN
LINKS = ALSO | ALIKE | INSIDE
THINGS = LESION | NODE | EFFUSION | OTHER
HEADS = THINGS | ABNORMAL | COLLAPSE | RELATION | VERDICTS | SPECIAL | STATED
_NOUNS = (SITES | HEADS) & ~(RELATION | ABNORMAL | SPECIAL | SEGMENT)
_LONG_WORD = 9

# How firmly a report asserts a term.
DENIED, UNLIKELY, REMOTE, POSSIBLE, PROBABLE, CERTAIN = range(6)
_HEDGES = {"unlikely": UNLIKELY, "remote": REMOTE, "possible": POSSIBLE, "probable": PROBABLE}


@cache
def data(name: str) -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("data") / f"{name}.toml")


class Vocabulary:
    """Group g of `matcher` is a term of `kinds[g]` that means `values[g]`. A hedge has a `certainty`."""

    def __init__(self) -> None:
        groups: dict[tuple[int, str], set[str]] = defaultdict(set)
        for language in BUILT_IN_LANGUAGES:
            tables = data(language)
            for bit, name in enumerate(_KINDS):
                for value, patterns in tables.get(name, {}).items():
                    phrases = expand_all(patterns, tables["lists"], f"{language}.toml: [{name}] {value}")
                    is_inflected = language == "en" and 1 << bit & _NOUNS
                    for phrase in _inflect(phrases) if is_inflected else phrases:
                        groups[1 << bit | (PLURAL if _is_plural(phrase) else 0), value].add(phrase)
        known = {phrase.lower() for group in groups.values() for phrase in group}
        for group in groups.values():
            group |= _misspell(group) - known
        keys = sorted(groups, key=lambda key: key[0] & ~PLURAL)
        self.matcher = Matcher([groups[key] for key in keys])
        self.kinds = np.array([kind for kind, _ in keys])
        self.values = np.array([value for _, value in keys], dtype=object)
        self.certainty = np.array([_HEDGES[value] if kind & HEDGE else CERTAIN for kind, value in keys])
        self.analyser = Analyser([*load_languages(), data("cues")])


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def _inflect(phrases: list[str]) -> set[str]:
    """Codes such as "4R" and "AIS" stay as they are."""
    words = [phrase for phrase in phrases if phrase.strip()[-3:].islower() and phrase.strip()[-3:].isalpha()]
    return {*phrases, *with_word_forms(words)}


def _misspell(phrases: set[str]) -> set[str]:
    """Long words with an inner letter lost or swapped: "enlargment", "carcionma"."""
    words = [word for word in phrases if len(word) >= _LONG_WORD and word.isascii() and word.isalpha()]
    return {
        word[:at] + middle + word[at + 2 :]
        for word in words
        for at in range(2, len(word) - 2)
        for middle in (word[at + 1], word[at + 1] + word[at])
    }


def _is_plural(phrase: str) -> bool:
    return phrase.endswith(("s", "foci", "vertebrae", "METS", "SECONDARIES")) and not phrase.endswith(
        ("ss", "is", "us")
    )
