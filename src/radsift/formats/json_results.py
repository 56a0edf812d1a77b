"""A batch's answers as JSON, an object for each report, with the values of `predict`'s JSON Lines.

The text is put together from arrays of ready pieces. That is quicker than building objects to encode.
"""

import json
from collections.abc import Iterable
from functools import cache
from json.encoder import encode_basestring
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from radsift.core.arrays import Ints
from radsift.core.doubts import REASONS
from radsift.core.results import CERTAINTIES, NO_SPAN, Results
from radsift.formats.output import DECIMALS

Json = dict[str, Any]
_Pieces = NDArray[np.object_]

_STEPS = 10**DECIMALS
_DOUBTS = np.array(
    [f'],"needs_review":{json.dumps(bool(each))},"review_reason":{json.dumps(each)}' for each in REASONS],
    object,
)
_CERTAINTIES = np.array([f',"certainty":{json.dumps(each)}' for each in (*CERTAINTIES, None)], object)
_FLAGS = np.array([f'}}}},"needs_review":{flag},"problem":' for flag in ("false", "true")], object)


def results_json(results: Results) -> list[Json]:
    """`answers`, `needs_review` and `problem` for each report."""
    values: list[Json] = from_json(f"[{results_text(results)}]")
    return values


def results_text(results: Results, ids: Iterable[str | int] | None = None, **constants: str) -> str:
    """The same objects as text, with commas between. They start with any `id`, and end with the constants."""
    reports, targets = results.codes.shape
    steps = np.fmin(np.rint(results.confidence.astype(np.float64) * _STEPS), _STEPS + 1).astype(np.intp)
    members = [_labels(results), _shares()[steps], *_evidence(results), _DOUBTS[results.doubts]]
    if results.rules is not None:
        rules = [',"rule":' + _value(rule) for own in results.rules for rule in own]
        members.append(np.array(rules, object).reshape(reports, targets))
    if results.certainties is not None:
        members.append(_CERTAINTIES[results.certainties])  # NO_LABEL is -1.
    pieces = np.empty((reports, targets * len(members) + 4), object)
    pieces[:, 0] = ",{" if ids is None else [f',{{"id":{_value(each)},' for each in ids]
    for at, member in enumerate(members, 1):
        pieces[:, at : -3 : len(members)] = member
    pieces[:, -3] = _FLAGS[results.needs_review.astype(np.intp)]
    pieces[:, -2] = list(map(_value, results.problems)) if any(results.problems) else "null"
    pieces[:, -1] = "".join(f',"{name}":{_value(value)}' for name, value in constants.items()) + "}"
    return "".join(pieces.ravel().tolist())[1:]


def _value(value: object) -> str:
    return encode_basestring(value) if type(value) is str else "null" if value is None else json.dumps(value)


@cache
def _shares() -> _Pieces:
    """Each confidence that the decimals allow, then a missing one."""
    shares = (*(step / _STEPS for step in range(_STEPS + 1)), "null")
    return np.array([f'{share},"evidence":[' for share in shares], object)


def _labels(results: Results) -> _Pieces:
    """Each answer from the end of the one before up to its confidence. Only the labels in use are encoded."""
    targets = results.task.targets
    width = max(len(target.classes) for target in targets) + 1
    keys, pieces = (
        results.codes + np.arange(1, width * len(targets), width),
        np.empty(width * len(targets), object),
    )
    for key in np.bincount(keys.ravel()).nonzero()[0].tolist():
        target, before = targets[key // width], "}," if key >= width else '"answers":{'
        label = _value((None, *target.classes)[key % width])
        pieces[key] = f'{before}{_value(target.name)}:{{"label":{label},"confidence":'
    return np.asarray(pieces[keys])


def _evidence(results: Results) -> list[_Pieces]:
    """For each rank, the sentence that each answer quotes."""
    pieces = np.full(results.evidence.shape[:3], "", object)
    places = np.nonzero(results.evidence[..., 0] != NO_SPAN)
    texts = list(map(results.texts.__getitem__, places[0].tolist()))

    def spans(offsets: Ints, before: str, after: str) -> _Pieces:
        return np.array(
            [
                f'{before}{{"text":{encode_basestring(text[start:end])},"start":{start},"end":{end}{after}'
                if start != NO_SPAN
                else before + "null"
                for text, start, end in zip(texts, *offsets[places].T.tolist(), strict=True)
            ],
            object,
        )

    others = [
        (name, own) for name, own in (("term", results.terms), ("cue", results.cues)) if own is not None
    ]
    sentences = spans(results.evidence, "", "" if others else "}")
    if others:
        sentences = sum((spans(own, f',"{name}":', "}") for name, own in others), sentences) + "}"
    is_later = places[2] > 0
    sentences[is_later] = "," + sentences[is_later]
    pieces[places] = sentences
    return list(pieces.transpose(2, 0, 1))
