"""`auto`: try the methods that suit the job, blend those that help, and say why."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from radsift.classifier.settings import Settings
from radsift.classifier.training import Fold, Training, finish, held_out_scores
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.card import CardTable, Cell, ModelCard
from radsift.methods.blend import AutoOptions, Blend
from radsift.selection.candidates import find_candidates
from radsift.selection.choice import Judge, Members, Merit, blend_scores
from radsift.selection.trials import Trial, run_trials


def train_auto(settings: Settings, data: TrainingSet) -> Training:
    start, examples, asked = time.monotonic(), data.examples, cast(AutoOptions, settings.options)
    trials = run_trials(find_candidates(settings, examples), data, 60 * asked.minutes)
    finished = sorted((trial for trial in trials if trial.folds), key=lambda trial: trial.candidate.slowness)
    scores = [held_out_scores(trial.folds)[1] for trial in finished]

    def choose_again(rows: Ints) -> Floats:
        return blend_scores(scores, Judge(data, scores, rows).choose())

    judge = Judge(data, scores)
    chosen = judge.choose()
    options = asked.model_copy(update={"members": tuple(finished[at].candidate.member for at in chosen)})
    folds = [_join(options, own) for own in zip(*(finished[at].folds for at in chosen), strict=True)]
    method = Blend.fit(examples, options, settings.seed)
    trained = finish(replace(settings, options=options), data, method, folds, choose_again)
    return trained.with_account(_explain(trials, finished, judge, chosen, time.monotonic() - start))


def _join(options: AutoOptions, members: Sequence[Fold]) -> Fold:
    method = Blend.of(options, [fold.method for fold in members])
    return members[0]._replace(method=method, scores=np.concatenate([fold.scores for fold in members]))


def _explain(
    trials: Sequence[Trial], finished: Sequence[Trial], judge: Judge, chosen: Members, seconds: float
) -> ModelCard:
    rows: list[tuple[Cell, ...]] = []
    for place, trial in enumerate(finished):
        figures = _figures(judge.merit((place,)))
        rows.append((trial.candidate.name, *figures, round(trial.seconds), _verdict(judge, chosen, place)))
    name = " + ".join(finished[at].candidate.name for at in chosen)
    if len(chosen) > 1:
        rows.append((name, *_figures(judge.merit(chosen)), None, "the blend"))
    rows += [
        (each.candidate.name, None, None, round(each.seconds), "left out") for each in trials if each.failure
    ]
    table = CardTable("Methods tried", ("method", "right", "log loss", "seconds", "verdict"), tuple(rows))
    left_out: dict[str, list[str]] = {}
    for trial in trials:
        if trial.failure:
            left_out.setdefault(trial.failure, []).append(trial.candidate.name)
    notes = [
        f"auto chose {name} in {seconds:.0f} s: {_reason(judge, chosen, len(finished))}.",
        *(f"auto left out {', '.join(names)}. {failure}" for failure, names in left_out.items()),
    ]
    return ModelCard("", {"chosen": name}, tuple(notes), (table,))


def _figures(merit: Merit) -> tuple[float, float]:
    return round(merit.right, 3), round(merit.loss / merit.answers, 3)


def _verdict(judge: Judge, chosen: Members, place: int) -> str:
    if place in chosen:
        return "chosen"
    return "no gain beside the chosen" if place and judge.improves((0, place), (0,)) else "no measurable gain"


def _reason(judge: Judge, chosen: Members, finished: int) -> str:
    if chosen == (0,):
        return (
            "it is the fastest, and no other measurably helped" if finished > 1 else "no other was measured"
        )
    new, old = judge.merit(chosen), judge.merit((0,))
    return (
        f"it got {new.wrong:,} of {new.answers:,} held-out answers wrong where evidence alone got "
        f"{old.wrong:,}, with {1 - new.loss / old.loss:.0%} less log loss"
    )
