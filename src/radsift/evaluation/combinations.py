"""Scoring a model whose classes are combinations of findings against a label column for each finding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radsift.classifier.model import Model
from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller
from radsift.core.labels import encode_labels, healthy_class, label_key, learn_labels
from radsift.core.task import NO_LABEL, Label, Target
from radsift.evaluation.columns import LabelColumns

ANOTHER = "another combination"


def combines_findings(model: Labeller) -> bool:
    """Whether it was trained with `combine=true`."""
    return isinstance(model, Model) and getattr(model.settings.options, "combine", False)


def as_combinations(target: Target, findings: LabelColumns, positive: Label | None) -> list[Label | None]:
    """Each report's class; ANOTHER if the model lacks its combination; None if a label is blank.

    Training's own step would choose the classes anew, by how common they are in these reports.
    """
    class_of = {_columns(str(label), list(findings)): label for label in target.classes}
    marks = np.column_stack([_presence(name, values, positive) for name, values in findings.items()])
    return [
        None if NO_LABEL in row else class_of.get(frozenset(np.flatnonzero(row).tolist()), ANOTHER)
        for row in marks
    ]


def _columns(label: str, names: list[str]) -> frozenset[int]:
    """The places of the findings in `a+b`, `none` or `columns 1+2`. A name may hold a plus of its own."""
    if label == "none":
        return frozenset()
    if label.startswith("columns "):
        label, names = label.removeprefix("columns "), [str(number + 1) for number in range(len(names))]
    rest, places = f"+{label}+".casefold(), set()
    for place, name in sorted(enumerate(names), key=lambda each: -len(each[1])):
        if (part := f"+{name}+".casefold()) in rest:
            rest = rest.replace(part, "+", 1)
            places.add(place)
    if rest != "+":
        raise InputError(
            f"No label column is given for {rest[1:-1]!r}. Give --label as it was given for training."
        )
    return frozenset(places)


def _presence(name: str, values: Sequence[Any], positive: Label | None) -> Ints:
    """1, 0 or NO_LABEL for each report. Unlike a training set, a test set may have just one of the two."""
    target, codes = encode_labels(Target(name, ()), values)
    if len(target.classes) > 2:
        raise InputError(f"Column {name!r} has more than two labels, so it is no finding to combine.")
    is_named = label_key(positive) in map(label_key, target.classes)
    if len(target.classes) == 2:
        labelling = learn_labels({name: values}, positive if is_named else None)
        codes, found = labelling.codes[:, 0], labelling.task.targets[0].positive
    else:
        found = 0 if is_named or (positive is None and healthy_class(target) is None) else 1
    return np.where(codes == NO_LABEL, NO_LABEL, codes == found)
