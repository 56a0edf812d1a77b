"""A batch's answers as JSON values, an object for each report."""

from typing import Any

import numpy as np

from radsift.core.doubts import REASONS
from radsift.core.results import CERTAINTIES, NO_SPAN, Results
from radsift.formats.output import DECIMALS

Json = dict[str, Any]


def results_json(results: Results) -> list[Json]:
    """`answers`, `needs_review` and `problem` for each report, with the values of `predict`'s JSON Lines."""
    labels = [(*target.classes, None) for target in results.task.targets]  # NO_LABEL is -1.
    confidence = results.confidence.astype(np.float64).round(DECIMALS)
    answers: list[list[Json]] = [
        [
            {
                "label": own[code],
                "confidence": None if share != share else share,
                "evidence": [],
                "needs_review": doubt > 0,
                "review_reason": REASONS[doubt],
            }
            for own, code, share, doubt in zip(labels, *row, strict=True)
        ]
        for row in zip(results.codes.tolist(), confidence.tolist(), results.doubts.tolist(), strict=True)
    ]
    places = np.nonzero(results.evidence[..., 0] != NO_SPAN)
    rows = places[0].tolist()

    def spans(offsets: Any) -> list[Any]:
        return [
            None if start == NO_SPAN else {"text": results.texts[row][start:end], "start": start, "end": end}
            for row, (start, end) in zip(rows, offsets[places].tolist(), strict=True)
        ]

    sentences = spans(results.evidence)
    for name, offsets in (("term", results.terms), ("cue", results.cues)):
        for sentence, span in () if offsets is None else zip(sentences, spans(offsets), strict=True):
            sentence[name] = span
    for row, target, sentence in zip(rows, places[1].tolist(), sentences, strict=True):
        answers[row][target]["evidence"].append(sentence)
    for row, rules in enumerate(results.rules or ()):
        for answer, rule in zip(answers[row], rules, strict=True):
            answer["rule"] = rule
    if results.certainties is not None:
        certainties = (*CERTAINTIES, None)
        for own, grades in zip(answers, results.certainties.tolist(), strict=True):
            for answer, grade in zip(own, grades, strict=True):
                answer["certainty"] = certainties[grade]
    names = results.task.names
    return [
        {"answers": dict(zip(names, own, strict=True)), "needs_review": flag, "problem": problem}
        for own, flag, problem in zip(answers, results.needs_review.tolist(), results.problems, strict=True)
    ]
