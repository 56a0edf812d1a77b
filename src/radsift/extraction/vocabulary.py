"""The phrases of the language folders, each with its kind and its value."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.cache import machine_code_folder
from radsift.core.errors import ModelError
from radsift.core.files import replacing
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, LANGUAGES_FOLDER, expand_all, optional_table
from radsift.text.matching import Matches, Phrasebook
from radsift.text.phrases import phrase_keys
from radsift.text.spelling import Spelling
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
    "change_or_state": (r.CHANGE | r.STATE, r.CHANGES),
    "severity": (r.SEVERITY, r.SEVERITIES),
    "than": (r.THAN, r.THANS),
}
_NOUNS = r.PLACE | r.POSITION | r.THING | r.DIAGNOSIS
_ORDERS = ("head_last", "verb_last")
Meaning = tuple[int, int]


class Vocabulary:
    """`more` has further phrases by their meaning, such as the sides in a user's language table."""

    def __init__(self, more: Sequence[tuple[Meaning, Sequence[str]]]) -> None:
        self._more, self._arrays = more, np.empty((2, 0), np.int64)
        self._book = Phrasebook(self._read)

    def find(self, corpus: Corpus) -> tuple[Matches, Ints, Ints]:
        """The matches, and for each of their groups its kind of word and its value."""
        matches = self._book.find(corpus)
        if self._arrays.shape[1] < len(self._book.meanings):
            self._arrays = np.array(self._book.meanings).T.copy()
        kinds, values = self._arrays
        return matches, kinds, values

    def _read(self, folders: Sequence[str]) -> dict[Meaning, set[str]]:
        groups: dict[Meaning, set[str]] = defaultdict(set)
        for meaning, phrases in chain(self._more, *(phrases_of(folder).items() for folder in folders)):
            groups[meaning].update(phrases)
        return dict(sorted(groups.items(), key=lambda group: not _is_first(group[0][0])))


def _is_first(kind: int) -> bool:
    """Of the meanings of one phrase, a noun stands before a verb: "infiltrates"."""
    return bool(kind & (_NOUNS | r.SIDE | r.CONCEPTS) and not kind & r.RELATION)


@cache
def phrases_of(language: str) -> dict[Meaning, set[str]]:
    """With their word forms. `language` is a built-in one's code, or a user's folder.

    Working them out would be a good part of a short command's time, so they are kept beside the machine code.
    """
    folder = machine_code_folder()
    if not folder or not language.isalpha():
        return _work_out(language)
    here, file = Path(__file__).parent, folder / f"phrases-{language}.json"
    sources = [
        *here.glob("*.*"),
        *here.with_name("text").glob("*.py"),
        *(LANGUAGES_FOLDER / language).iterdir(),
    ]
    stamp = sorted([each.name, each.stat().st_mtime_ns, each.stat().st_size] for each in sources)
    with suppress(OSError, ValueError):
        kept_stamp, groups = json.loads(file.read_bytes())
        if kept_stamp == stamp:
            return {(kind, value): set(phrases) for kind, value, phrases in groups}
    found = _work_out(language)
    with suppress(OSError), replacing(file) as draft:
        draft.write_text(
            json.dumps([stamp, [(*meaning, list(phrases)) for meaning, phrases in found.items()]])
        )
    return found


def _work_out(language: str) -> dict[Meaning, set[str]]:
    grammar = optional_table(language, "grammar")
    order = sum(1 << r.KINDS.index(key) for key in _ORDERS if grammar.get("order", {}).get(key))
    forms = grammar.get("forms", {})
    plural, singular = (tuple(forms.get(key, ())) for key in ("plural_endings", "singular_endings"))
    groups: dict[Meaning, set[str]] = defaultdict(set)
    for (kind, value), phrases in _entries(language):
        is_inflected = forms and language in BUILT_IN_LANGUAGES and kind & _NOUNS and not kind & r.LISTED
        for phrase in _inflect(phrases) if is_inflected else phrases:
            is_plural = kind & _NOUNS and phrase.endswith(plural) and not phrase.endswith(singular)
            groups[kind | order | (r.PLURAL if is_plural else 0), value].add(phrase)
    if shortest := forms.get("misspelt_from"):
        # By their keys, since a slip of one word may share its stem with another: endometrio, endometriosis.
        about = optional_table(language, "language")
        spelling = Spelling({**about, "code": Path(language).name, "folder": language}) if about else None
        known = set(phrase_keys(list(chain(*groups.values())), spelling)[0].tolist())
        for (kind, _), group in groups.items():
            if kind & (r.CONCEPTS | r.SITE) and (slips := list(_misspell(group, shortest))):
                keys = phrase_keys(slips, spelling)[0].tolist()
                group |= {slip for slip, key in zip(slips, keys, strict=True) if key not in known}
    return groups


def lists_of(language: str) -> dict[str, list[str]]:
    """The named lists, which the three files of a language share."""
    return {
        name: phrases
        for file in _FILES
        for name, phrases in optional_table(language, file).get("lists", {}).items()
    }


def patterns_of(language: str) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each file's name, table, key and patterns, as they are written."""
    for name in _FILES:
        for table, content in optional_table(language, name).items():
            if not isinstance(content, dict):
                raise ModelError(
                    f"{language}/{name}.toml: {table} must stand under a heading such as [concept]."
                )
            yield from ((name, table, *entry) for entry in content.items() if table != "lists")


def _entries(language: str) -> Iterator[tuple[Meaning, list[str]]]:
    lists = lists_of(language)
    for name, table, key, patterns in patterns_of(language):
        place = f"{language}/{name}.toml: [{table}] {key}"
        try:
            meaning = _meaning(table, key)
        except (KeyError, ValueError):
            raise ModelError(
                f"{place} is no name that radsift knows. See docs/reference/findings.md."
            ) from None
        yield meaning, expand_all(patterns, lists, place)


def _meaning(table: str, key: str) -> Meaning:
    known = catalogue()
    if table in ("place", "listed_place"):
        kind = int(known.tables.places["kind"][known.places[key]])
        return kind | r.LISTED * (table == "listed_place"), known.places[key]
    if table in ("concept", "hyphenated_concept"):
        kind = int(known.tables.concepts["kind"][known.concepts[key]])
        return kind | r.HYPHENATED * (table != "concept"), known.concepts[key]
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
