"""Searching reports for one term."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, cast, overload

from radsift.core.results import Answer
from radsift.rules.term_pack import TermPack


@overload
def find(
    text: str | float | None, term: str, *, languages: Iterable[str | Path] = (), exact: bool = False
) -> Answer: ...
@overload
def find(
    text: Iterable[Any], term: str, *, languages: Iterable[str | Path] = (), exact: bool = False
) -> Answer | list[Answer]: ...
def find(
    text: str | float | Iterable[Any] | None,
    term: str,
    *,
    languages: Iterable[str | Path] = (),
    exact: bool = False,
) -> Answer | list[Answer]:
    """A term's status in one report, or in each of many. The label is None where it cannot be judged.

    Unless `exact`, a term that names a built-in finding is also found by that finding's other wordings.

    >>> find("No change in the left effusions.", "effusion").label
    'present'
    """
    search = _search(term, tuple(languages), exact)
    is_one = isinstance(text, str) or not isinstance(text, Iterable)  # A blank cell is None or NaN.
    answers = [result[term.strip()] for result in search.classify(cast(Any, [text] if is_one else text))]
    return answers[0] if is_one else answers


@lru_cache(maxsize=64)
def _search(term: str, languages: tuple[str | Path, ...], exact: bool) -> TermPack:
    return TermPack.from_terms([term], languages, exact=exact)
