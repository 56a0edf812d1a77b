"""Cross-validating candidates on the same folds, for as long as the time lasts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from radsift.classifier.splits import FOLDS
from radsift.classifier.training import Fold, fit_fold, fit_folds
from radsift.classifier.training_set import TrainingSet
from radsift.core.errors import EncoderError, RadsiftError, describe_failure
from radsift.core.progress import progress
from radsift.core.time_limit import OutOfTimeError, time_limit
from radsift.methods import method_named
from radsift.selection.candidates import Candidate

NO_TIME = "It needs more time: raise --set minutes."
# The rest is for choosing, calibrating and describing.
_SHARE_FOR_FITS = 0.9
# The last fit is on all the reports, and not on four fifths.
_LAST_FIT = FOLDS / (FOLDS - 1)
# A frozen encoder does nearly all its work in the first fold. Other methods do as much again in each.
_FIRST_FOLD_SHARE = {"embedding": 0.8}
_USUAL_FIRST_FOLD_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Trial:
    """One that was given up has a `failure`, and no folds."""

    candidate: Candidate
    seconds: float
    folds: Sequence[Fold] = ()
    failure: str | None = None


def run_trials(candidates: Sequence[Candidate], data: TrainingSet, seconds: float) -> list[Trial]:
    """The first candidate is always finished. Time is kept back to fit each finished one on everything."""
    start, first = time.monotonic(), candidates[0]
    folds = fit_folds(first.settings, data, data.folds(FOLDS, first.settings.seed))
    trials = [Trial(first, time.monotonic() - start, folds)]
    deadline = start + seconds * _SHARE_FOR_FITS - trials[0].seconds / 2
    missing_encoders: dict[str | None, str] = {}
    for candidate in candidates[1:]:
        start, folds, failure = time.monotonic(), list[Fold](), missing_encoders.get(candidate.encoder)
        # None is much quicker than the first, and some cannot be stopped inside a fold.
        if not failure and deadline - start < trials[0].seconds / 2:
            failure = NO_TIME
        try:
            if not failure:
                folds, last_fit = _fit_in_time(candidate, data, deadline)
                deadline -= last_fit
        except OutOfTimeError:
            failure = NO_TIME
        except RadsiftError as error:
            failure = str(error)
            # Where the hub cannot be reached, each attempt takes a while to find that out.
            if isinstance(error, EncoderError):
                missing_encoders[candidate.encoder] = failure
        except Exception as error:
            # A broken library should cost the user one candidate, and not the model.
            failure = describe_failure(error)
        trials.append(Trial(candidate, time.monotonic() - start, folds, failure))
    return trials


def _fit_in_time(candidate: Candidate, data: TrainingSet, deadline: float) -> tuple[list[Fold], float]:
    """Also the seconds that a fit on everything will take."""
    settings, folds = candidate.settings, list[Fold]()
    splits = data.folds(FOLDS, settings.seed)
    with (
        method_named(settings.method).resumable(),
        progress(f"Trying {candidate.name}", len(splits)) as advance,
    ):
        for split in splits:
            start, fits_left = time.monotonic(), len(splits) - len(folds) + _LAST_FIT
            first_share = _FIRST_FOLD_SHARE.get(settings.method, _USUAL_FIRST_FOLD_SHARE)
            with time_limit((deadline - start) * (1 / fits_left if folds else first_share)):
                folds.append(fit_fold(settings, data, *split))
            took = time.monotonic() - start
            # The first fold also loads libraries and fills caches, so only later ones show the pace.
            if time.monotonic() + (took * (fits_left - 1) if len(folds) > 1 else 0) > deadline:
                raise OutOfTimeError
            advance(1)
    return folds, took * _LAST_FIT
