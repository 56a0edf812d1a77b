"""Searching reports for one term."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

from radsift.core.results import Answer
from radsift.rules.term_pack import TermPack


@overload
def find(text: str, term: str, *, languages: Iterable[str | Path] = ()) -> Answer: ...
@overload
def find(
    text: Iterable[Any], term: str, *, languages: Iterable[str | Path] = ()
) -> Answer | list[Answer]: ...
def find(
    text: str | Iterable[Any], term: str, *, languages: Iterable[str | Path] = ()
) -> Answer | list[Answer]:
    """A term's status in one report, or in each of many. The label is None where it cannot be judged.

    >>> find("No change in the left effusions.", "effusion").label
    'present'
    """
    search = _search(term, tuple(languages))
    answers = [result[term.strip()] for result in search.classify([text] if isinstance(text, str) else text)]
    return answers[0] if isinstance(text, str) else answers


@lru_cache(maxsize=64)
def _search(term: str, languages: tuple[str | Path, ...]) -> TermPack:
    return TermPack.from_terms([term], languages)
