"""The random sample, from which alone accuracy is quoted.

Each report has a random place, its draw. The sample is the unbroken run of reviewed reports from the start of
that order, so neither the choice of what to review nor skipping the hard ones can bias it.
"""

from collections.abc import Sequence
from math import sqrt
from sqlite3 import Connection

import numpy as np

from radsift.classifier.model import Model
from radsift.core.arrays import Flags, Floats
from radsift.core.labeller import Labeller
from radsift.formats.json_results import Json
from radsift.worklist.database import scalar
from radsift.worklist.decisions import Worklist, unpack_codes

ONE_IN = 10
_Z = 1.96


def sample_end(db: Connection, model: int) -> float:
    """The sample is the reports whose draw is less than this."""
    waiting = scalar(db, "SELECT min(draw) FROM ranks WHERE model = ? AND reviewed = 0", model)
    if waiting is not None:
        return float(waiting)
    return float(scalar(db, "SELECT max(draw) FROM ranks WHERE model = ? AND reviewed = 1", model) or 0) + 1


def new_draws(db: Connection, model: int, count: int) -> Floats:
    """Exponential waits have no memory: new reports are as likely to come next as those still waiting."""
    return sample_end(db, model) + np.random.default_rng().exponential(size=count)


def was_trained_on(model: Labeller, texts: Sequence[str]) -> Flags:
    """Such reports, and their copies, stay out of the sample."""
    if not isinstance(model, Model):
        return np.zeros(len(texts), dtype=bool)
    return np.isin(model.settings.analyser.fingerprints(texts, model.settings.sections), model.seen)


def sampled(db: Connection, model: int) -> list[tuple[int, str, str]]:
    """Each report of the model's sample, with the packed codes of the model and of the reviewer."""
    query = "SELECT report, answered, settled FROM ranks WHERE model = ? AND reviewed = 1 AND draw < ?"
    return db.execute(query, (model, sample_end(db, model))).fetchall()


def accuracy(db: Connection, worklist: Worklist) -> Json | None:
    """How often the reviewer let the answers stand: all those of a report, and each target's."""
    rows = sampled(db, worklist.model)
    if not rows:
        return None
    stands = np.array(
        [np.equal(unpack_codes(answered), unpack_codes(settled)) for _, answered, settled in rows]
    )
    targets = zip(worklist.questions, stands.mean(axis=0).tolist(), strict=True)
    return {
        "reports": len(rows),
        "all": _with_interval(float(stands.all(axis=1).mean()), len(rows)),
        "targets": {question.name: _with_interval(share, len(rows)) for question, share in targets},
    }


def _with_interval(share: float, count: int) -> tuple[float, float, float]:
    """The share, and Wilson's 95% interval."""
    pull = _Z**2 / count
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return share, max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1)
