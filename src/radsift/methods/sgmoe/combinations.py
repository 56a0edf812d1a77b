"""The paper's CT-RATE task: each combination of findings is a class."""

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.core.labels import MAX_CLASSES, MAX_LABEL_LENGTH, Labelling
from radsift.core.task import NO_LABEL, Target, Task

TARGET = "combination"


def combine_findings(
    labelling: Labelling, min_findings: int, min_reports: int, max_reports: int | None
) -> Labelling:
    """One target from yes/no ones. A report whose combination is not kept, or not known, gets NO_LABEL."""
    targets = labelling.task.targets
    if len(targets) < 2 or any(target.positive is None for target in targets):
        raise InputError("combine=true needs several label columns, each with two values such as 1 and 0.")
    is_known = (labelling.codes != NO_LABEL).all(axis=1)
    is_present = labelling.codes[is_known] == [target.positive for target in targets]
    found, places, counts = np.unique(is_present, axis=0, return_inverse=True, return_counts=True)
    kept = np.flatnonzero((found.sum(axis=1) >= min_findings) & (counts >= min_reports))
    rule = f"at least {min_findings} findings and {min_reports} reports"
    if not 2 <= len(kept) <= MAX_CLASSES:
        raise InputError(
            f"Combinations with {rule}: {len(kept):,}. Training needs 2 to {MAX_CLASSES}. "
            "Change that with --set min_findings=N or --set min_reports=N."
        )
    names = {place: _name(labelling.task, np.flatnonzero(found[place]).tolist()) for place in kept.tolist()}
    code_of = np.full(len(found), NO_LABEL)
    code_of[sorted(names, key=names.__getitem__)] = np.arange(len(names))
    codes = np.full((len(is_known), 1), NO_LABEL, dtype=np.int32)
    codes[is_known, 0] = code_of[places.ravel()]
    notes = [
        f"The classes are the {len(kept)} combinations with {rule}, and every answer is one of them. Reports "
        f"left out because they have another combination, or a blank label: {(codes == NO_LABEL).sum():,}."
    ]
    if max_reports and (surplus := _surplus(codes[:, 0], max_reports)):
        codes[surplus] = NO_LABEL
        notes.append(
            f"Reports left out at random, to keep {max_reports:,} of a combination: {len(surplus):,}."
        )
    return Labelling(
        Task((Target(TARGET, tuple(sorted(names.values()))),)), codes, (*labelling.notes, *notes)
    )


def _surplus(codes: Ints, most: int) -> list[int]:
    """The draw ignores the training's seed, so that all runs and methods get one data set."""
    random, classes = np.random.default_rng(0), np.unique(codes[codes != NO_LABEL])
    return [row for code in classes for row in random.permutation(np.flatnonzero(codes == code))[most:]]


def _name(task: Task, findings: list[int]) -> str:
    name = "+".join(task.names[finding] for finding in findings) or "none"
    if len(name) <= MAX_LABEL_LENGTH:
        return name
    return "columns " + "+".join(str(finding + 1) for finding in findings)
