"""Working out a derived answer, such as a stage or `no_finding`, from the answers that it follows."""

from functools import lru_cache

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.labels import label_key
from radsift.core.results import NO_SPAN, Results
from radsift.core.task import Derivation, Label, Opposite, Target

YES, NO = "1", "0"
STATUS_LABELS: dict[Label, str] = {"present": YES, "absent": NO, "not_mentioned": NO}
"""The yes-or-no labels of the statuses that have one."""


@lru_cache(maxsize=4096)
def allowed(derivation: Derivation, labels: tuple[str | None, ...]) -> tuple[str, ...]:
    """The labels that the sources' labels leave possible. A missing one could be any."""
    keys = list(map(label_key, labels))
    if isinstance(derivation, Opposite):
        return (NO,) if YES in keys else (NO, YES) if None in keys else (YES,)
    fitting = (
        group
        for *names, group in derivation.rows
        if all(key in (None, label_key(name)) for key, name in zip(keys, names, strict=True))
    )
    return tuple(dict.fromkeys(fitting))


def has_others(derivation: Derivation | None) -> bool:
    return isinstance(derivation, Opposite) and derivation.has_others


def is_found(target: Target) -> Flags:
    """By class code, with NO_LABEL last: whether the answer reports the finding."""
    found = ("present", "uncertain") if target.is_status else (YES,)
    return np.array([*(label_key(label) in found for label in target.classes), False])


def finds_others(results: Results, opposite: int, sources: list[int]) -> Flags:
    """Per report: whether a finding that is none of the `sources` rules out the `opposite` target."""
    targets, codes = results.task.targets, results.codes
    ruled_out = [label_key(label) in ("absent", NO) for label in targets[opposite].classes]
    is_ruled_out = np.array([*ruled_out, False])[codes[:, opposite]]
    is_other = ~np.any([is_found(targets[at])[codes[:, at]] for at in sources], axis=0)
    if results.terms is not None:
        own, cited = results.terms[:, opposite, :, None], results.terms[:, None, sources, 0]
        is_cited = (own == cited).all(axis=3).any(axis=2)
        is_other |= (~is_cited & (own[:, :, 0, 0] != NO_SPAN)).any(axis=1)
    return np.asarray(is_ruled_out & is_other)
