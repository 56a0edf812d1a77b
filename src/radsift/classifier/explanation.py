"""The sentences behind an answer, for any method: each sentence is scored as if it were the whole report.

A finding or class is shown by the sentence that most favours it; a class of many may have a second sentence.
"No finding" is shown by the sentence that denies it: the one that would show the finding were it not negated.
When no sentence does, a single target quotes the most reassuring one. One target of several quotes nothing,
because the report is silent on it.
"""

from collections.abc import Callable

import numpy as np

from radsift.core.arrays import Flags, Floats, Hashes, Ints, compiled, inlined
from radsift.core.results import NO_SPAN
from radsift.core.task import NO_LABEL, Task
from radsift.text.codes import ABSENT, PRESENT
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, extend, slot_of
from radsift.text.sections import Sentences


def find_evidence(
    task: Task, corpus: Corpus, answers: Ints, written: Floats, logits: Callable[[Corpus], Floats]
) -> Ints:
    """Offsets of shape (reports, targets, sentences, 2). `written` has each sentence's own logits."""
    tokens, status, sentences = corpus.tokens, corpus.assertions.status, corpus.sentences
    listed = [NO_LABEL if each.positive is None else each.positive for each in task.targets]
    positives = np.array(listed)
    is_healthy = (answers == 1 - positives) & (positives != NO_LABEL)
    words = (corpus.keys, tokens.shape, corpus.marks.role, status)
    denials, rows = _denials(*words, sentences, is_healthy.any(axis=1), 4 << len(written).bit_length())
    affirmed = written[:0]
    if len(denials):
        assertions = corpus.assertions._replace(status=np.where(status == ABSENT, np.uint8(PRESENT), status))
        affirmed = logits(corpus.replaced(assertions=assertions).by_sentence(denials))
    spans = np.full((*answers.shape, 1 + (NO_LABEL in listed), 2), NO_SPAN, np.int32)
    targets = (np.array(task.bounds), positives, answers, is_healthy)
    _choose(spans, written, affirmed, rows, *targets, sentences, tokens.start, tokens.end)
    return spans


@compiled
def _denials(
    words: Hashes,
    shapes: Ints,
    roles: Ints,
    statuses: Ints,
    sentences: Sentences,
    is_healthy: Flags,
    size: int,
) -> tuple[Ints, Ints]:
    """The distinct sentences that deny something in a report with a healthy answer, and each one's place.

    Most are a template's, so few are left to score.
    """
    firsts, ends, sections, bounds = sentences
    keys, places = np.zeros(size, np.uint64), np.full(size, MISSING, np.int32)
    distinct, rows, count = np.empty(len(firsts), np.int64), np.full(len(firsts), MISSING, np.int32), 0
    for report in range(len(bounds) - 1):
        for sentence in range(bounds[report], bounds[report + 1] if is_healthy[report] else 0):
            first, end, denied = np.uint64(firsts[sentence]), np.uint64(ends[sentence]), 0
            for at in range(first, end):
                denied += statuses[at] == ABSENT
            if not denied:
                continue
            key = np.uint64(sections[sentence])
            for at in range(first, end):
                key = extend(key, words[at] + np.uint64(shapes[at] | statuses[at] << 8 | roles[at] << 16))
            slot = slot_of(keys, places, key)
            if places[slot] == MISSING:
                keys[slot], places[slot], distinct[count], count = key, count, sentence, count + 1
            rows[sentence] = places[slot]
    return distinct[:count], rows


@inlined
def _margin(logits: Floats, sentence: int, start: int, stop: int, column: int) -> float:
    """How far a class is ahead of the mean of its target's classes."""
    row, total = np.uint64(sentence), 0.0
    if stop - start == 2:
        return float(logits[row, np.uint64(column)] - logits[row, np.uint64(start + stop - 1 - column)]) / 2
    for other in range(start, stop):
        total += logits[row, other]
    return float(logits[row, column] - total / (stop - start))


@compiled
def _choose(
    spans: Ints, written: Floats, affirmed: Floats, rows: Ints, columns: Ints, positives: Ints,
    answers: Ints, is_healthy: Flags, sentences: Sentences, starts: Ints, ends: Ints,
) -> None:  # fmt: skip
    denials = np.empty(len(rows) + 1, np.int64)
    for report in range(len(answers)):
        own, count = range(sentences.bounds[report], sentences.bounds[report + 1]), 0
        for sentence in own:
            denials[count], count = sentence, count + (rows[sentence] != MISSING)
        for target in range(len(positives)):
            if answers[report, target] == NO_LABEL:
                continue
            start, stop = columns[target], columns[target + 1]
            column, best, second, first_at, second_at = start + answers[report, target], 0.0, 0.0, -1, -1
            for at in range(count if is_healthy[report, target] else 0):
                margin = -_margin(affirmed, rows[denials[at]], start, stop, column)
                if margin > best and _margin(written, denials[at], start, stop, column) > 0:
                    best, first_at = margin, denials[at]
            if first_at < 0 and not (is_healthy[report, target] and len(positives) > 1):
                best = second = -np.inf
                for sentence in own:
                    margin = _margin(written, sentence, start, stop, column)
                    if margin > best:
                        best, second, first_at, second_at = margin, best, sentence, first_at
                    elif margin > second:
                        second, second_at = margin, sentence
            has_second = positives[target] == NO_LABEL and second > max(best / 2, 0)
            for rank in range((first_at >= 0) + has_second):
                sentence = second_at if rank else first_at
                spans[report, target, rank, 0] = starts[sentences.first[sentence]]
                spans[report, target, rank, 1] = ends[sentences.end[sentence] - 1]
