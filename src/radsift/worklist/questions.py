"""From a model's answers to what a reviewer is asked, and in which order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from radsift.core.arrays import Floats
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller
from radsift.core.labels import healthy_class, label_key
from radsift.core.results import NO_SPAN, Results
from radsift.core.task import NO_LABEL, Target
from radsift.rules.staging import LungStager
from radsift.rules.term_pack import ANSWERS, TermPack

_SETTLED = {"present": "1", "absent": "0", "not_mentioned": "0"}
_SUSPICION = {"present": 1.0, "uncertain": 0.5}


@dataclass(frozen=True)
class Question:
    """One target, as the reviewer meets it.

    labels:      for each class, the training label that accepting it gives; None if it must be settled.
    suspicion:   for each class, how far it speaks for disease, from 0 to 1.
    is_derived:  the answer follows from the others, so correcting one of those unsettles it.
    """

    name: str
    classes: tuple[str, ...]
    labels: tuple[str | None, ...]
    suspicion: tuple[float, ...]
    is_derived: bool = False

    def code_of(self, label: str, answer: int = NO_LABEL) -> int | None:
        """The class that a training label stands for: the model's own answer if that gives the label."""
        codes = [code for code, own in enumerate(self.labels) if own and label_key(own) == label_key(label)]
        return answer if answer in codes else next(iter(codes), None)

    def continuing(self, earlier: Collection[str]) -> "Question":
        """With a class for each label of earlier reviews that the model lacks."""
        new = tuple(label for label in earlier if self.code_of(label) is None)
        if new and len(new) == len(earlier):
            raise InputError(
                f"The database holds reviews of {self.name!r} with other labels than this model's "
                f"({', '.join(new[:5])}). Name another database with --db."
            )
        return replace(
            self,
            classes=self.classes + new,
            labels=self.labels + new,
            suspicion=self.suspicion + (0,) * len(new),
        )


def questions_of(model: Labeller) -> list[Question]:
    if isinstance(model, TermPack):
        return [_finding_question(finding.name, finding.opposite) for finding in model.pack.findings]
    questions = [_class_question(target, len(model.task.targets) == 1) for target in model.task.targets]
    if isinstance(model, LungStager):
        *categories, stage = questions
        rising = tuple(np.linspace(0, 1, len(stage.classes) + 1)[1:].tolist())
        return [*categories, replace(stage, suspicion=rising, is_derived=True)]
    return questions


def normality(questions: Sequence[Question], results: Results) -> Floats:
    """Lowest for the reports most likely to be abnormal: minus the expected number of findings."""
    own = [
        np.array(question.suspicion[: len(target.classes)], dtype=float)
        for question, target in zip(questions, results.task.targets, strict=True)
    ]
    if results.probabilities is not None:
        return np.asarray(-np.nan_to_num(results.probabilities @ np.concatenate(own)))
    found = [np.append(weights, 0)[codes] for weights, codes in zip(own, results.codes.T, strict=True)]
    return np.asarray(-np.sum(found, axis=0))


def certainty(questions: Sequence[Question], results: Results) -> Floats:
    """Lowest for the reports to review first: minus the expected number of wrong answers.

    Rules give no confidence. Their flagged reports come first, those with most to settle in the lead.
    """
    if results.probabilities is not None:
        return np.asarray(np.nansum(results.confidence.astype(float) - 1, axis=1))
    is_open = np.column_stack(
        [
            np.array([label is None for label in question.labels])[codes]
            for question, codes in zip(questions, results.codes.T, strict=True)
        ]
    )
    if results.rules is None:
        is_open |= (results.evidence[:, :, 1:, 0] != NO_SPAN).any(axis=2)
    return np.asarray(-(1 + is_open.mean(axis=1)) * results.needs_review)


def _finding_question(name: str, is_opposite: bool) -> Question:
    suspicion = tuple(0 if is_opposite else _SUSPICION.get(answer, 0) for answer in ANSWERS)
    return Question(name, ANSWERS, tuple(map(_SETTLED.get, ANSWERS)), suspicion, is_opposite)


def _class_question(target: Target, is_alone: bool) -> Question:
    classes, healthy = tuple(map(str, target.classes)), healthy_class(target)
    name_as_label = Target("", (target.name.replace("_", " "),))
    if healthy_class(name_as_label) == 0 and set(map(label_key, classes)) == {"0", "1"}:
        # In a column such as `no_finding`, 1 is the healthy class. Beside other findings it adds nothing.
        healthy = list(map(label_key, classes)).index("1") if is_alone else None
    suspicion = tuple(float(healthy not in (None, code)) for code in range(len(classes)))
    return Question(target.name, classes, classes, suspicion)
