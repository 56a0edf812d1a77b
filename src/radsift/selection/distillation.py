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
from radsift.classifier.training import Fold, Training, finish, fit_folds, held_out_scores
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.core.reports import MOST_UNLABELLED
from radsift.methods import method_named, parse_options
from radsift.methods.base import Examples, Method
from radsift.selection.choice import Judge
from radsift.text.corpus import Corpus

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
    """The student, unless `evidence` does measurably better without this teacher."""
    name = str(teacher.account.facts.get("chosen", teacher.model.settings.method))
    if name == "evidence":
        note = "The unlabelled reports were not needed: the chosen model already runs at full speed."
        return teacher.with_account(ModelCard("", notes=(note,)))
    settings = replace(teacher.model.settings, method="evidence", options=parse_options("evidence", {}))
    method, taught = teach(settings, teacher, data, unlabelled)
    untaught = fit_folds(settings, data, [(fold.training, fold.testing) for fold in teacher.folds])
    scores = [held_out_scores(folds)[1] for folds in (taught, untaught, teacher.folds)]

    def is_misled(judge: Judge) -> bool:
        return judge.improves((1,), (0,))

    def choose_again(rows: Ints) -> Floats:
        return scores[is_misled(Judge(teacher.held_out, scores, rows))]

    judge = Judge(teacher.held_out, scores)
    folds, outcome = taught, f"Distilled from {name}"
    if is_misled(judge):
        method = method_named("evidence").fit(data.examples, settings.options, settings.seed)
        folds, outcome = untaught, f"The student of {name} did worse than evidence alone, which is kept"
    trained = finish(settings, data, method, folds, choose_again)
    student, alone, own = (judge.merit((at,)).right for at in range(len(scores)))
    right = f"teacher {own:.1%}, student {student:.1%}, evidence alone {alone:.1%}"
    note = f"{outcome}. Held-out answers right: {right}."
    facts: dict[str, str | int | float] = {"teacher": name} if folds is taught else {}
    return trained.with_account(
        ModelCard("", facts, (*teacher.account.notes, note, unlabelled.note), teacher.account.tables)
    )


def teach(
    settings: Settings, teacher: Training, data: TrainingSet, unlabelled: Unlabelled
) -> tuple[Method, list[Fold]]:
    """A student of the teacher, and one for each of its folds."""
    examples, known = data.examples, len(data.rows)
    extra = np.arange(known, len(unlabelled.corpus))
    teachers = [*(fold.method for fold in teacher.folds), teacher.model.method]
    labelled_rows = [*(fold.training for fold in teacher.folds), np.arange(known)]
    answers = _consult(teachers, teacher, unlabelled.corpus.take(extra))
    sources, students = np.r_[examples.sources, examples.sources.max() + 1 + unlabelled.sources], []
    with progress("Training the student", len(teachers)) as advance:
        for rows, chances in zip(labelled_rows, answers, strict=True):
            codes = np.vstack([examples.codes, decide(examples.task, chances)[0]])
            both = Examples(
                unlabelled.corpus, examples.task, codes, sources, np.vstack([examples.truth(), chances])
            )
            students.append(
                method_named(settings.method).fit(
                    both.take(np.r_[rows, extra]), settings.options, settings.seed
                )
            )
            advance(1)
    return students[-1], [
        Fold(student, fold.training, fold.testing, student.score(examples.corpus.take(fold.testing)))
        for student, fold in zip(students[:-1], teacher.folds, strict=True)
    ]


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
