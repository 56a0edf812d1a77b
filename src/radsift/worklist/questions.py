"""From a model's targets to what a reviewer is asked, and from the decisions to the answers on show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.derivation import NO, STATUS_LABELS, YES, allowed, finds_others, has_others
from radsift.core.errors import InputError
from radsift.core.health import denial_of_health
from radsift.core.labels import healthy_class, label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Derivation, Opposite, Target, Task

CANNOT_TELL = "?"
"""The label of an answer that the reviewer could not give. Training reads it as missing."""
UNTOLD = -2
"""Its class code."""

_SUSPICION = {"present": 1.0, "uncertain": 0.5}
_OTHER_CLASSES = ("present", "absent")

Labels = Mapping[str, str]


@dataclass(frozen=True)
class Question:
    """One target, as the reviewer meets it.

    labels:     for each class, the training label that accepting it gives; None if it must be settled.
    suspicion:  for each class, how far it speaks for disease, from 0 to 1.
    ruled_out:  for a target such as `no_finding`, the class that says that there is some finding.
    sources:    the places of the questions that a derived answer follows from. Nobody is asked for it.
    rest_of:    the place of an opposite question, if this one asks for the findings that are no target.
    """

    name: str
    classes: tuple[str, ...]
    labels: tuple[str | None, ...]
    suspicion: tuple[float, ...]
    ruled_out: int | None = None
    sources: tuple[int, ...] = ()
    rest_of: int | None = None
    derivation: Derivation | None = field(default=None, repr=False)

    @cached_property
    def _codes(self) -> Callable[[str], list[int]]:
        keys = list(map(label_key, self.labels))
        return cache(lambda label: [at for at, key in enumerate(keys) if key and key == label_key(label)])

    def code_of(self, label: str, answer: int = NO_LABEL) -> int:
        """The class that a training label stands for: the model's own answer if that gives the label."""
        if not (codes := self._codes(label)):
            return UNTOLD if label == CANNOT_TELL else NO_LABEL
        return answer if answer in codes else codes[0]

    def label_of(self, code: int) -> str | None:
        return self.labels[code] if code >= 0 else None

    def continuing(self, earlier: Collection[str]) -> "Question":
        """With a class for each label of earlier reviews that the model lacks."""
        new = tuple(label for label in earlier if self.code_of(label) == NO_LABEL)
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


def other_name(opposite: str) -> str:
    """What the decisions call the question about findings that are no target."""
    return f"{opposite}: other"


def questions_of(task: Task, derivations: Mapping[str, Derivation]) -> list[Question]:
    """A question for each target, in order, and then those about other findings."""
    questions = [_question(target, len(task.targets) == 1) for target in task.targets]
    for at, name in enumerate(task.names):
        if (derivation := derivations.get(name)) is None:
            continue
        sources = [task.names.index(source) for source in derivation.sources if source in task.names]
        # A model trained on reviews may lack the rarer findings, which the other findings then stand for.
        if not sources or (len(sources) < len(derivation.sources) and not has_others(derivation)):
            continue
        if has_others(derivation):
            sources.append(len(questions))
            questions.append(Question(other_name(name), _OTHER_CLASSES, (YES, NO), (1, 0), rest_of=at))
        own = questions[at]
        if not isinstance(derivation, Opposite):
            own = own.continuing(list(dict.fromkeys(row[-1] for row in derivation.rows)))
        questions[at] = replace(own, sources=tuple(sources), derivation=derivation)
    return questions


def answered_codes(questions: Sequence[Question], results: Results) -> Ints:
    """The model's answers, of shape (reports, questions)."""
    columns = [results.codes]
    for at in (question.rest_of for question in questions if question.rest_of is not None):
        is_present = finds_others(results, at, list(questions[at].sources[:-1]))
        columns.append(np.where(results.codes[:, at] == NO_LABEL, NO_LABEL, ~is_present))
    return np.column_stack(columns)


def settled_codes(questions: Sequence[Question], answered: Sequence[int], labels: Labels) -> list[int]:
    """The answers on show: the decided ones, else the model's, and the derived ones that follow from both."""
    codes = [
        question.code_of(labels[question.name], code) if question.name in labels else code
        for question, code in zip(questions, answered, strict=True)
    ]
    for at, question in enumerate(questions):
        if not question.sources:
            continue
        last = question.sources[-1]
        if questions[last].rest_of == at and questions[last].name not in labels and question.name in labels:
            codes[last] = _implied_other(questions, at, codes)
        possible = possible_codes(questions, at, codes, answered[at])
        is_as_answered = all(codes[source] == answered[source] for source in question.sources)
        is_decided = all(questions[source].name in labels for source in question.sources)
        if question.name in labels and (codes[at] in possible or is_decided):
            continue
        # The model may know more or less than its labels say, as of a tumour that is T1 but has no size.
        if is_as_answered and (answered[at] in possible or (answered[at] == NO_LABEL and not is_decided)):
            codes[at] = answered[at]
        else:
            codes[at] = possible[0] if len(possible) == 1 else NO_LABEL
    return codes


def possible_codes(questions: Sequence[Question], at: int, codes: Sequence[int], answer: int) -> list[int]:
    """The classes of a derived answer that these answers allow."""
    question = questions[at]
    assert question.derivation
    labels = tuple(questions[source].label_of(codes[source]) for source in question.sources)
    # `no_finding` is not left "not mentioned", which would be read as 0.
    answer = NO_LABEL if question.ruled_out is not None else answer
    return sorted(question.code_of(label, answer) for label in allowed(question.derivation, labels))


def is_reviewed(questions: Sequence[Question], labels: Labels) -> bool:
    """Other findings need no answer once their opposite has a label."""
    return all(
        question.name in labels
        or bool(question.sources)
        or (question.rest_of is not None and bool(labels.get(questions[question.rest_of].name)))
        for question in questions
    )


def _implied_other(questions: Sequence[Question], at: int, codes: Sequence[int]) -> int:
    """What a `no_finding` from a file says about the other findings."""
    *sources, other = questions[at].sources
    if codes[at] < 0 or any(label_key(questions[each].label_of(codes[each])) == YES for each in sources):
        return codes[other]
    return questions[other].code_of(YES if label_key(questions[at].label_of(codes[at])) == NO else NO)


def _question(target: Target, is_alone: bool) -> Question:
    classes = tuple(map(str, target.classes))
    labels = tuple(map(STATUS_LABELS.get, classes)) if target.is_status else classes
    if (ruled_out := denial_of_health(target)) is not None:
        # Beside other findings, such a target adds nothing to their number.
        suspicion = tuple(float(is_alone and code == ruled_out) for code in range(len(classes)))
        return Question(target.name, classes, labels, suspicion, ruled_out)
    if target.is_status:
        suspicion = tuple(_SUSPICION.get(status, 0) for status in classes)
    elif target.is_ordered:
        suspicion = tuple((code + 1) / len(classes) for code in range(len(classes)))
    else:
        healthy = healthy_class(target)
        suspicion = tuple(float(healthy not in (None, code)) for code in range(len(classes)))
    return Question(target.name, classes, labels, suspicion)
