"""The names that a user types for findings, statuses and their like."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from radsift.core.errors import InputError

Names = str | Iterable[str]


def as_tuple(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def checked_names(names: Names | None, known: Sequence[str], what: str) -> tuple[str, ...]:
    """ "Pleural effusion" is `pleural_effusion`."""
    parts = (part for name in as_tuple(names) for part in name.split(","))
    chosen = tuple(
        dict.fromkeys("_".join(words) for part in parts if (words := part.lower().replace("-", " ").split()))
    )
    for name in chosen:
        if name not in known:
            hint = (
                f"{close_names(name, known) or '`radsift findings` lists them.'} "
                "Any other words can be given as a term."
                if what == "finding"
                else f"Choose from: {', '.join(known)}."
            )
            raise InputError(f"There is no {what} named {name!r}. {hint}")
    return chosen


def close_names(name: str, known: Iterable[str]) -> str | None:
    close = get_close_matches(name, list(known), cutoff=0.5)
    return f"Did you mean {' or '.join(close)}?" if close else None
