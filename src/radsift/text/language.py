"""Language tables: headings, cues and the words that shape sentences and scopes, as data."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from radsift.core.errors import ModelError
from radsift.text import codes
from radsift.text.phrases import PhraseError, expand

BUILT_IN_LANGUAGES = ("en", "ja")
LANGUAGES_FOLDER = Path(__file__).with_name("languages")

Language = Mapping[str, Any]
"""A parsed table. It stays plain data, because a model folder carries a copy."""

_KEYS = {
    "headings": codes.HEADINGS,
    "scope": tuple(codes.SCOPE_KEYS),
    "hints": (*codes.HINTS, "noun_ending"),
    **dict.fromkeys(codes.CUE_TABLES, tuple(codes.CUE_KEYS)),
}


def load_languages(extra: Iterable[str | Path] = ()) -> list[Language]:
    """The built-in tables, then the user's. Where two give a phrase a role, the later one holds."""
    tables = [built_in_table(name) for name in ("symbols", *BUILT_IN_LANGUAGES)]
    for path in map(Path, extra):
        tables.append(read_toml(path))
        about = tables[-1].get("language")
        if (
            not isinstance(about, dict)
            or not isinstance(about.get("name"), str)
            or not about.get("common_words")
        ):
            raise ModelError(
                f"{path}: [language] needs a name and a common_words list. See docs/reference/languages.md."
            )
        expand_all(about["common_words"], {}, f"{path}: [language] common_words")
        list(entries(tables[-1], str(path)))
    return tables


@cache
def built_in_table(language: str, file: str = "cues") -> Language:
    """One of the files in a language's folder."""
    return read_toml(LANGUAGES_FOLDER / language / f"{file}.toml")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ModelError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ModelError(f"{path} is not valid TOML: {error}.") from None


def entries(language: Language, source: str = "language table") -> Iterator[tuple[str, str, list[str]]]:
    """Each (table, key, plain phrases) of a language. A mistake is reported with its place."""
    tables = {table: content for table, content in language.items() if table != "language"}
    # Shapes first, because a phrase may use a list that stands later in the file.
    for table, content in tables.items():
        if table not in (*_KEYS, "lists") or not isinstance(content, dict):
            raise ModelError(f"{source}: [{table}] is not one of the tables lists, {', '.join(_KEYS)}.")
        for key, patterns in content.items():
            if key not in _KEYS.get(table, (key,)):
                raise ModelError(f"{source}: [{table}] {key} is not one of {', '.join(_KEYS[table])}.")
            _as_patterns(patterns, f"{source}: [{table}] {key}")
    for table, content in tables.items():
        for key, patterns in content.items():
            phrases = expand_all(patterns, tables.get("lists", {}), f"{source}: [{table}] {key}")
            if table != "lists":
                yield table, key, phrases


def _as_patterns(patterns: object, place: str) -> list[str]:
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        raise ModelError(f'{place} must be a list of phrases in quotes, such as ["one", "another"].')
    return patterns


def expand_all(patterns: object, lists: Mapping[str, list[str]], place: str) -> list[str]:
    """The plain phrases of a list of patterns that stands at `place` in a user's file."""
    phrases = []
    for number, pattern in enumerate(_as_patterns(patterns, place), 1):
        try:
            forms = expand(pattern, lists)
            if not all(map(str.strip, forms)):
                raise PhraseError("it can be empty")
        except PhraseError as error:
            raise ModelError(f"{place}, phrase {number} ({pattern!r}): {error}.") from None
        phrases += forms
    return phrases
