"""Language tables: headings, cues and the words that shape sentences and scopes, as data."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from radsift.core.errors import ModelError
from radsift.text import codes
from radsift.text.phrases import PhraseError, expand

BUILT_IN_LANGUAGES = ("en", "ja")
"""Read together, as Japanese reports borrow English phrases. Any other language is read apart."""
LANGUAGES_FOLDER = Path(__file__).with_name("languages")

Language = Mapping[str, Any]
"""A parsed table. It stays plain data, because a model folder carries a copy."""

_SPELLING_KEYS = {"letters": dict, "accented": dict, "endings": list, "shortest_stem": int, "parts": str}
_KEYS = {
    "headings": codes.HEADINGS,
    "scope": tuple(codes.SCOPE_KEYS),
    "hints": (*codes.HINTS, "noun_ending"),
    **dict.fromkeys(codes.CUE_TABLES, tuple(codes.CUE_KEYS)),
}


def load_languages(extra: Iterable[str | Path] = ()) -> list[Language]:
    """The built-in tables, then the user's. Where two give a phrase a role, the later one holds.

    Each of `extra` is a table's file, a language's folder, or the code of a language that all reports are in.
    A language that is read apart has a table with `apart`, which gets its cues only when they are needed.
    """
    tables = [built_in_table(name) for name in ("symbols", *BUILT_IN_LANGUAGES)]
    apart, only = dict(languages_apart()), []
    for path in map(Path, extra):
        if str(path) in (*BUILT_IN_LANGUAGES, *languages_apart()):
            only.append(str(path))
        elif path.is_dir():
            apart = {path.resolve().name: _about(path.resolve())} | {
                code: about for code, about in apart.items() if code != path.resolve().name
            }
        elif path.suffix or path.exists():
            tables.append(_users_table(path))
        else:
            known = ", ".join([*BUILT_IN_LANGUAGES, *languages_apart()])
            raise ModelError(
                f"There is no language {path}. Give one of {known}, or a language's file or folder."
            )
    return [*tables, *({"apart": about} for about in apart.values()), *([{"only": only}] if only else [])]


def added_languages(tables: Iterable[Language]) -> list[str]:
    """The names of the user's tables, which apply to every report."""
    return [table["language"]["name"] for table in tables if "language" in table]


def language_names(tables: Sequence[Language], *, with_added: bool = True) -> tuple[str, ...]:
    """Every language that these tables can read. One that is added as a single table has no findings."""
    apart = (table["apart"]["code"] for table in tables if "apart" in table)
    return tuple(dict.fromkeys([*BUILT_IN_LANGUAGES, *apart, *added_languages(tables) * with_added]))


def with_cues(table: Language) -> Language:
    """The whole table of a language that is read apart. A saved model's is whole already."""
    return table if len(table) > 1 else {**built_in_table(table["apart"]["folder"]), **table}


@cache
def languages_apart() -> dict[str, dict[str, Any]]:
    """The language.toml of each built-in language that is read apart from the others."""
    folders = sorted(file.parent for file in LANGUAGES_FOLDER.glob("*/language.toml"))
    return {folder.name: _about(folder) | {"folder": folder.name} for folder in folders}


def _about(folder: Path) -> dict[str, Any]:
    about = read_toml(folder / "language.toml")
    if not isinstance(words := about.get("common_words"), str) or not words.strip():
        raise ModelError(f"{folder / 'language.toml'} needs common_words. See docs/reference/languages.md.")
    for key, value in about.get("spelling", {}).items():
        if not isinstance(value, _SPELLING_KEYS.get(key, ())):
            raise ModelError(
                f"{folder / 'language.toml'}: [spelling] {key} is unknown, or of the wrong kind."
            )
    return about | {"code": folder.name, "folder": str(folder)}


def _users_table(path: Path) -> Language:
    table = read_toml(path)
    about = table.get("language")
    if not isinstance(about, dict) or not isinstance(about.get("name"), str) or not about.get("common_words"):
        raise ModelError(
            f"{path}: [language] needs a name and a common_words list. See docs/reference/languages.md."
        )
    expand_all(about["common_words"], {}, f"{path}: [language] common_words")
    list(entries(table, str(path)))
    return table


@cache
def built_in_table(language: str, file: str = "cues") -> Language:
    """One of the files in a language's folder. `language` is a code, or the path of a user's folder."""
    return read_toml(LANGUAGES_FOLDER / language / f"{file}.toml")


def optional_table(language: str, file: str) -> Language:
    """A folder needs only the files that it has phrases for."""
    return built_in_table(language, file) if (LANGUAGES_FOLDER / language / f"{file}.toml").exists() else {}


def grammar_phrases(table: str, key: str, folders: Sequence[str] = BUILT_IN_LANGUAGES) -> list[str]:
    """The phrases under one key of these languages' grammar.toml."""
    files = (optional_table(language, "grammar") for language in ("symbols", *folders))
    patterns = [pattern for file in files for pattern in file.get(table, {}).get(key, ())]
    return expand_all(patterns, {}, f"grammar.toml: [{table}] {key}")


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
    tables = {
        table: content for table, content in language.items() if table not in ("language", "apart", "only")
    }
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
