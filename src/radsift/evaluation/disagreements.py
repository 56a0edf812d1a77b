"""The answers that differ from their labels, and which of them to show."""

from collections.abc import Sequence

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.task import NO_LABEL
from radsift.evaluation.columns import Column
from radsift.evaluation.summaries import Disagreement

MOST_CONFIDENT = 25
MOST_OF_RULES = 100


def list_disagreements(columns: Sequence[Column], ids: Sequence[str] | None) -> tuple[Disagreement, ...]:
    """A trained model's most confident ones. Rules have no confidence, so each kind of error takes a turn."""
    is_rules = all(np.isnan(column.confidence).all() for column in columns)
    most, found = MOST_OF_RULES if is_rules else MOST_CONFIDENT, []
    for column in columns:
        whole = column.whole or column
        rows = np.flatnonzero(column.wrong if is_rules else column.wrong & column.judged)
        ranks = _turns(whole, rows, column.flagged) if is_rules else -column.confidence[rows]
        for at in np.argsort(ranks, kind="stable")[:most].tolist():
            row, classes = int(rows[at]), whole.target.classes
            disagreement = Disagreement(
                row,
                id=None if ids is None else ids[row],
                target=whole.target.name,
                label=classes[whole.truth[row]],
                answer=None if whole.answers[row] == NO_LABEL else classes[whole.answers[row]],
                confidence=None if is_rules else float(whole.confidence[row]),
                needs_review=bool(column.flagged[row]),
            )
            found.append((ranks[at], disagreement))
    return tuple(each for _, each in sorted(found, key=lambda pair: pair[0])[:most])


def _turns(column: Column, rows: Ints, flagged: Flags) -> Floats:
    """Each row's place among those with its label and answer. Unflagged ones lead: nobody would see them."""
    kinds = column.truth[rows] * (len(column.target.classes) + 1) + column.answers[rows]
    order = np.lexsort((flagged[rows], kinds))
    turns = np.empty(len(rows))
    turns[order] = np.arange(len(rows)) - np.searchsorted(kinds[order], kinds[order])
    return np.asarray(turns + flagged[rows] / 2)
