"""Each scored target's true labels and answers, as class codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.core.labels import encode_labels, label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Label, Target
from radsift.evaluation.editions import in_labelled_edition

LabelColumns = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Column:
    """`target` has the model's `known` classes, then those that only the labels use.

    `reader` is the same column with the second reader's answers.
    `whole` is the column that this one was made from, if it sets one of many classes against the rest.
    """

    target: Target
    known: int
    truth: Ints
    answers: Ints
    confidence: Floats
    probabilities: Floats | None
    flagged: Flags
    reader: "Column | None" = None
    whole: "Column | None" = None

    @property
    def labelled(self) -> Flags:
        return np.asarray(self.truth != NO_LABEL)

    @property
    def judged(self) -> Flags:
        return np.asarray(self.labelled & (self.answers != NO_LABEL))

    @property
    def wrong(self) -> Flags:
        return np.asarray(self.labelled & (self.answers != self.truth))

    def with_positive(self, code: int) -> "Column":
        """The model's other classes become one, so that every measure is about the same question."""
        reader = self.reader and self.reader.with_positive(code)
        if self.known <= 2:
            return replace(self, target=replace(self.target, positive=code), reader=reader)
        label, unknown = self.target.classes[code], self.target.classes[self.known :]
        merged = np.r_[np.arange(self.known) == code, 2 + np.arange(len(unknown)), NO_LABEL]
        probabilities, confidence = None, self.confidence
        if self.probabilities is not None:
            probabilities = np.column_stack([1 - self.probabilities[:, code], self.probabilities[:, code]])
            confidence = np.where(self.answers == code, probabilities[:, 1], probabilities[:, 0])
        target = Target(self.target.name, (f"not {label}", label, *unknown), positive=1)
        truth, answers = merged[self.truth], merged[self.answers]
        return Column(target, 2, truth, answers, confidence, probabilities, self.flagged, reader, self)


def encode_columns(
    results: Results, labels: LabelColumns, second_reader: LabelColumns, positive: Label | None
) -> tuple[list[Column], list[str]]:
    """The targets that have true labels, and notes on what will not be scored as usual."""
    _check(labels, results.task.names, len(results), "true labels")
    _check(second_reader, list(labels), len(results), "second reader's labels")
    results, notes = in_labelled_edition(results, labels)
    columns, positive_found = [], positive is None
    for place, target in enumerate(results.task.targets):
        if target.name not in labels:
            continue
        keys = [label_key(label) for label in target.classes]
        extended, truth = _encode(target, labels[target.name], "true labels")
        if (truth == NO_LABEL).all():
            notes.append(f"{target.name}: no report has a true label, so it is not scored.")
            continue
        if unknown := extended.classes[len(keys) :]:
            notes.append(
                f"{target.name}: the model has no class {', '.join(map(repr, unknown))}, so the reports "
                f"labelled so ({(truth >= len(keys)).sum():,}) count as wrong."
            )
        own = results.task.columns[place]
        probabilities = None if results.probabilities is None else results.probabilities[:, own]
        answers, confidence = results.codes[:, place].astype(np.int32), results.confidence[:, place]
        flagged = (results.doubts[:, place] > 0) | (answers == NO_LABEL)
        column = Column(extended, len(keys), truth, answers, confidence, probabilities, flagged)
        if target.name in second_reader:
            readers, read = _encode(extended, second_reader[target.name], "second reader's labels")
            column = replace(column, reader=replace(column, target=readers, answers=read))
        if label_key(positive) in keys:
            column, positive_found = column.with_positive(keys.index(label_key(positive))), True
        columns.append(column)
    if not columns:
        raise InputError(f"No report has a true label for any of: {', '.join(results.task.names)}.")
    if not positive_found:
        raise InputError(f"The positive class {positive!r} is not a class of any target that is scored.")
    return columns, notes


def _check(columns: LabelColumns, names: list[str], rows: int, kind: str) -> None:
    for name, values in columns.items():
        if name not in names:
            raise InputError(f"The {kind} are for {name!r}, but the targets are: {', '.join(names)}.")
        if len(values) != rows:
            raise InputError(f"There are {len(values):,} {kind} of {name!r} for {rows:,} reports.")


def _encode(target: Target, values: Sequence[Any], kind: str) -> tuple[Target, Ints]:
    extended, codes = encode_labels(target, values)
    given = codes[codes != NO_LABEL]
    if len(given) and given.min() >= len(target.classes):
        # The values are not quoted: a column chosen by mistake may hold report text.
        raise InputError(
            f"None of the {kind} of {target.name!r} is one of its classes, which are: "
            f"{', '.join(map(repr, target.classes))}. Check the column, or use these names."
        )
    return replace(target, classes=extended.classes), codes
