"""The sentences behind an answer, for any method: each sentence is scored as if it were the whole report.

A finding or class is shown by the sentence that most favours it; a class of many may have a second sentence.
"No finding" is shown by the sentence that denies it: the one that would show the finding were it not negated.
When no sentence does, a single target quotes the most reassuring one. One target of several quotes nothing,
because the report is silent on it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled, inlined
from radsift.core.results import NO_SPAN
from radsift.core.task import NO_LABEL, Task
from radsift.text.codes import ABSENT, PRESENT
from radsift.text.corpus import Corpus


def find_evidence(task: Task, corpus: Corpus, answers: Ints, logits: Callable[[Corpus], Floats]) -> Ints:
    """Offsets of shape (reports, targets, sentences, 2)."""
    alone = corpus.by_sentence()
    as_written = as_affirmed = logits(alone)
    positives = np.array(
        [NO_LABEL if target.positive is None else target.positive for target in task.targets]
    )
    is_healthy = ((answers == 1 - positives) & (positives != NO_LABEL)).any(axis=1)
    is_denied, sentences = corpus.assertions.status == ABSENT, corpus.sentences
    has_denial = np.logical_or.reduceat(is_denied, np.column_stack([sentences.first, sentences.end]).ravel())[
        ::2
    ]
    if len(denials := np.flatnonzero(has_denial & is_healthy[corpus.sentence_reports()])):
        affirmed = corpus.assertions._replace(
            status=np.where(is_denied, np.uint8(PRESENT), corpus.assertions.status)
        )
        as_affirmed = as_written.copy()
        as_affirmed[denials] = logits(replace(alone, assertions=affirmed).take(denials))
    chosen = _choose(
        as_written, as_affirmed, corpus.sentences.bounds, np.array(task.bounds), positives, answers
    )
    return corpus.sentence_spans(chosen if (positives == NO_LABEL).any() else chosen[:, :, :1])


@inlined
def _margin(logits: Floats, sentence: int, start: int, stop: int, column: int) -> float:
    """How far a class is ahead of the mean of its target's classes."""
    total = 0.0
    for other in range(start, stop):
        total += logits[sentence, other]
    return float(logits[sentence, column] - total / (stop - start))


@compiled
def _choose(
    written: Floats, affirmed: Floats, bounds: Ints, columns: Ints, positives: Ints, answers: Ints
) -> Ints:
    chosen = np.full((len(answers), len(positives), 2), NO_SPAN, np.int64)
    for report in range(len(answers)):
        for target in range(len(positives)):
            start, stop, answer = columns[target], columns[target + 1], answers[report, target]
            if answer == NO_LABEL:
                continue
            is_healthy = positives[target] != NO_LABEL and answer != positives[target]
            best, second, denial = -np.inf, -np.inf, 0.0
            first_at = second_at = denial_at = NO_SPAN
            for sentence in range(bounds[report], bounds[report + 1]):
                margin = _margin(written, sentence, start, stop, start + answer)
                if margin > best:
                    best, second, first_at, second_at = margin, best, sentence, first_at
                elif margin > second:
                    second, second_at = margin, sentence
                if (
                    is_healthy
                    and margin > 0
                    and -_margin(affirmed, sentence, start, stop, start + answer) > denial
                ):
                    denial, denial_at = -_margin(affirmed, sentence, start, stop, start + answer), sentence
            if is_healthy and (denial_at != NO_SPAN or len(positives) > 1):
                first_at = denial_at
            chosen[report, target, 0] = first_at
            if positives[target] == NO_LABEL and second > max(best / 2, 0):
                chosen[report, target, 1] = second_at
    return chosen
