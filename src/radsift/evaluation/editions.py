"""Scoring the TNM categories of the 9th edition against labels of the 8th."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from radsift.core.labels import EIGHTH_EDITION, label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL


def in_labelled_edition(results: Results, labels: Mapping[str, Sequence[Any]]) -> tuple[Results, list[str]]:
    """Labels that have N2 or M1c and never their parts are the 8th edition's. Returns a note if so."""
    merges, used = {}, set()
    for place, target in enumerate(results.task.targets):
        keys = [label_key(label) or "" for label in target.classes]
        wider = [EIGHTH_EDITION.get(key, key) for key in keys]
        if wider != keys and set(wider) <= set(keys) and target.name in labels:
            merges[place] = np.array([*map(keys.index, wider), NO_LABEL])
            used |= set(map(label_key, labels[target.name]))
    if (
        results.probabilities is not None
        or used & EIGHTH_EDITION.keys()
        or used.isdisjoint(EIGHTH_EDITION.values())
    ):
        return results, []
    codes = results.codes.copy()
    for place, merge in merges.items():
        codes[:, place] = merge[codes[:, place]]
    note = (
        "The labels are of the 8th edition, so N2a and N2b count as N2, and M1c1 and M1c2 as M1c. "
        "For that edition's stage groups, use lung-tnm8."
    )
    return replace(results, codes=codes), [note]
