"""Why an answer needs review."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Self

import numpy as np

from radsift.core.arrays import Flags, Ints


class Doubt(IntEnum):
    """A code for `Results.doubts`, with its reason in plain words. No code is stored, so any may change."""

    reason: str | None

    def __new__(cls, reason: str | None) -> Self:
        code = len(cls.__members__)
        doubt = int.__new__(cls, code)
        doubt._value_, doubt.reason = code, reason
        return doubt

    NONE = None
    UNJUDGED = "the report could not be judged"
    WHOLE_REPORT = "the report as a whole needs review"
    # Trained models
    UNFAMILIAR = "the report is unlike those that the model was trained on"
    NEW_WORD = "the report affirms a word that the normal training reports did not"
    UNPROVEN = "the training labels are too few, or too mixed, to vouch for this answer"
    UNSURE = "the model is not sure enough"
    # Rules
    HEDGED = "the report is not sure of it"
    CONTRADICTED = "the report both states and denies it"
    EARLIER = "only a preliminary or earlier report names it"
    ABBREVIATION = "it rests on an abbreviation that may be an ordinary word"
    NO_BODY = "the report has no findings or impression"
    OFF_TOPIC = "the report seems to be about another part of the body"
    PRIMARY = "the primary tumour is in doubt"
    OPEN = "the report leaves it open, as its rule says"
    FOLLOWS = "it follows from an answer that needs review"
    CORRECTED = "an addendum changes it"
    HIGHER = "the report also names a more urgent category"
    UNCLEAR = "the report may not be assigning this category"
    NO_CATEGORY = "the report names the system, but no category of its own was read"
    CHOICE = "the report gives a choice of tests, or changes its advice"
    NOT_TOLD = "the report has a critical result, and does not say that anyone was told"
    UNLISTED = "the report calls a result critical, but none of the list was found"
    NOT_NEW = "an urgent finding was passed over as not new, though it is not called stable"
    # Given labels
    BESIDE_CORRECTION = "another answer was corrected, and this one may follow from it"
    AT_ODDS = "the label given for it does not fit the other answers"


REASONS = tuple(doubt.reason for doubt in Doubt)


def first_doubts(shape: tuple[int, ...], causes: Mapping[Doubt, Flags]) -> Ints:
    """For each answer, the first cause that holds. A cause has a flag for each answer, or for each report."""
    doubts = np.zeros(shape, dtype=np.uint8)
    for doubt, holds in reversed(list(causes.items())):
        doubts[holds] = doubt
    return doubts


def any_doubt(doubts: Ints) -> Flags:
    """For each report: whether any of its answers needs review."""
    return np.asarray(doubts.any(axis=1))
