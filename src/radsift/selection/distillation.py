"""Distillation: a slow teacher labels unlabelled reports, and an `evidence` student learns from its answers.

Each fold has a teacher and a student of its own, so neither has seen the labels that measure the student.
"""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import Any

import numpy as np

from radsift.classifier.calibration import probabilities
from radsift.classifier.review import decide
from radsift.classifier.settings import Settings
from radsift.classifier.splits import find_sources
from radsift.classifier.training import Fold, Training, finish, fit_fold
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.core.task import NO_LABEL
from radsift.methods import method_named, parse_options
from radsift.methods.base import Examples, Method
from radsift.text.corpus import Corpus

MOST_UNLABELLED = 20_000
# Few enough that an encoder still has their sentences when the next fold's teacher asks.
_REPORTS_AT_ONCE = 500


@dataclass(frozen=True, eq=False, repr=False)
class Unlabelled:
    """`corpus` has the labelled reports and then the unlabelled ones, which `sources` is for."""

    corpus: Corpus
    sources: Ints
    note: str


def prepare_unlabelled(
    settings: Settings,
    data: TrainingSet,
    reports: Iterable[tuple[str, Any]],
    most: int = MOST_UNLABELLED,
) -> Unlabelled:
    """From texts with their patients, or None. Of more than `most`, a random sample is used."""
    if settings.method == "evidence":
        raise InputError(
            "Unlabelled reports serve to distil a slower method into evidence. Name one, such as auto."
        )
    sample, given = _sample(reports, most, settings.seed)
    texts, known = [text for text, _ in sample], len(data.rows)
    corpus = settings.analyser.read([*data.examples.corpus.texts, *texts]).only(settings.sections)
    fingerprints = corpus.fingerprints()[known:]
    # An archive often holds the labelled reports too. Through them, held-out texts would reach the student.
    rows = np.flatnonzero(corpus.has_words()[known:] & ~np.isin(fingerprints, data.fingerprints))
    if not len(rows):
        raise InputError(f"Of the {given:,} unlabelled reports, none has a text that the labelled ones lack.")
    patients = [sample[row][1] for row in rows.tolist()]
    sources = find_sources(
        fingerprints[rows], patients if any(each is not None for each in patients) else None
    )
    note = (
        f"Of {given:,} unlabelled reports, {len(rows):,} were used"
        + (f", from a random sample of {most:,}" if given > most else "")
        + (
            f"; {len(sample) - len(rows):,} were empty or had a labelled text"
            if len(rows) < len(sample)
            else ""
        )
    )
    return Unlabelled(corpus.take(np.r_[:known, known + rows]), sources, f"{note}.")


def distil(teacher: Training, data: TrainingSet, unlabelled: Unlabelled) -> Training:
    model, known = teacher.model, len(data.rows)
    name = str(model.description.facts.get("chosen", model.settings.method))
    if name == "evidence":
        note = "The unlabelled reports were not needed: the chosen model already runs at full speed."
        return teacher.with_card(ModelCard("", notes=(note,)))
    settings = replace(model.settings, method="evidence", options=parse_options("evidence", {}))
    extra = np.arange(known, len(unlabelled.corpus))
    teachers = [*(fold.method for fold in teacher.folds), model.method]
    answers = _consult(teachers, teacher, unlabelled.corpus.take(extra))
    sources = np.r_[data.examples.sources, data.examples.sources.max() + 1 + unlabelled.sources]
    students = []
    with progress("Training the student", len(teachers)) as advance:
        for own, chances in zip(
            [*(fold.training for fold in teacher.folds), np.arange(known)], answers, strict=True
        ):
            codes = np.vstack([data.examples.codes, decide(model.task, chances)[0]])
            taught = np.vstack([data.examples.truth(), chances])
            examples = Examples(unlabelled.corpus, model.task, codes, sources, taught)
            students.append(
                method_named("evidence").fit(
                    examples.take(np.r_[own, extra]), settings.options, settings.seed
                )
            )
            advance(1)
    folds = [
        Fold(student, fold.training, fold.testing, student.score(data.examples.corpus.take(fold.testing)))
        for student, fold in zip(students[:-1], teacher.folds, strict=True)
    ]
    student = finish(settings, data, students[-1], folds)
    plain = [fit_fold(settings, data, fold.training, fold.testing) for fold in teacher.folds]
    untaught = finish(settings, data, plain[0].method, plain)
    return student.with_card(_explain(name, (teacher, student, untaught), unlabelled.note))


def _consult(methods: Sequence[Method], teacher: Training, corpus: Corpus) -> list[Floats]:
    """Each method's calibrated probabilities."""
    model, parts = teacher.model, []
    with progress("Labelling the unlabelled reports", len(corpus)) as advance:
        for rows in np.array_split(np.arange(len(corpus)), -(-len(corpus) // _REPORTS_AT_ONCE)):
            part = corpus.take(rows)
            logits = {
                method: model.calibration.logits(method.score(part)) for method in dict.fromkeys(methods)
            }
            parts.append([probabilities(model.task, logits[method]) for method in methods])
            advance(len(rows))
    return list(np.concatenate(parts, axis=1))


def _sample(reports: Iterable[tuple[str, Any]], most: int, seed: int) -> tuple[list[tuple[str, Any]], int]:
    """A uniform sample, in bounded memory, and how many there were."""
    random, given = Random(seed), count()
    sample = heapq.nsmallest(most, zip(reports, given, strict=False), key=lambda _: random.random())
    return [report for report, _ in sample], next(given)


def _explain(name: str, compared: Sequence[Training], used: str) -> ModelCard:
    truth = compared[0].held_out.examples.codes
    teacher, student, untaught = (
        float((each.results.codes == truth)[truth != NO_LABEL].mean()) for each in compared
    )
    note = (
        f"Distilled from {name}. Held-out answers right: teacher {teacher:.1%}, this model {student:.1%}, "
        f"evidence without a teacher {untaught:.1%}."
    )
    return ModelCard("", {"teacher": name}, (note, used))
