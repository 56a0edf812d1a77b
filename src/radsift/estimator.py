"""The scikit-learn face of a model."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from radsift.classifier.model import Model
from radsift.classifier.review import decide
from radsift.classifier.saving import save_model
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.core.arrays import Floats
from radsift.core.card import ModelCard
from radsift.core.cores import usable_cores
from radsift.core.errors import InputError
from radsift.core.labeller import as_texts
from radsift.core.labels import encode_labels, label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Label, Target, Task
from radsift.selection import prepare_unlabelled, train

_Part = TypeVar("_Part")

# Part of the work holds the GIL, which more threads would only wait for.
_LEAST_PER_THREAD, _MOST_THREADS = 400, 8


class ReportClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns labels for radiology reports, and gives each answer a confidence and its evidence.

    method:     "evidence", "auto" to have one chosen, or any other in `radsift.methods.METHOD_NAMES`.
    options:    the method's settings, as a dict.
    sections:   the sections to read. By default all but indication, history, technique and comparison.
    max_error:  the share of wrong answers, per target, to allow among those not flagged for review.
    positive:   the disease class of a two-class target, when its name does not tell.
    languages:  files of extra cues and headings.

    >>> texts = ["No effusion.", "Lungs clear, no effusion.", "Left effusion.", "Large left effusion."]
    >>> model = ReportClassifier().fit(texts * 5, ["normal", "normal", "abnormal", "abnormal"] * 5)
    >>> model.classify(["Heart normal. Left effusion."])[0]["label"].evidence[0].text
    'Left effusion.'
    """

    def __init__(
        self,
        method: str = "evidence",
        *,
        options: Mapping[str, Any] | None = None,
        sections: str | Sequence[str] | None = None,
        max_error: float = 0.02,
        positive: Label | None = None,
        languages: Sequence[str | Path] = (),
        seed: int = 0,
    ) -> None:
        self.method = method
        self.options = options
        self.sections = sections
        self.max_error = max_error
        self.positive = positive
        self.languages = languages
        self.seed = seed

    @classmethod
    def from_model(cls, model: Model) -> Self:
        own = model.settings
        options = own.options.model_dump()
        first, *others = model.task.targets
        positive = None if others or first.positive is None else first.classes[first.positive]
        fitted = cls(
            own.method,
            positive=positive,
            options=options,
            sections=own.sections,
            max_error=own.max_error,
            seed=own.seed,
        )
        fitted.model_ = model
        return fitted

    def fit(
        self,
        X: Iterable[Any],
        y: Any,
        groups: Iterable[Any] | None = None,
        unlabelled: Iterable[Any] | None = None,
    ) -> Self:
        """Learn from texts `X`. `groups` names each report's patient.

        `y` is one label per report; or a 2-D array, data frame or dict with a column per target.
        Reports with no label or no text are left out, and `card().notes` counts them.
        With `unlabelled` texts, the method is distilled into an `evidence` model, which is fast.
        """
        settings = make_settings(
            self.method, self.options, self.sections, self.max_error, self.seed, self.languages
        )
        data = prepare(
            settings, as_texts(X), _columns(y), None if groups is None else list(groups), self.positive
        )
        extra = None
        if unlabelled is not None:
            extra = prepare_unlabelled(settings, data, ((text, None) for text in as_texts(unlabelled)))
        self.model_ = train(settings, data, extra).model
        return self

    @property
    def task(self) -> Task:
        return self._model().task

    @property
    def classes_(self) -> NDArray[Any] | list[NDArray[Any]]:
        """The classes; for several targets, each one's classes, as an array if all are 0/1."""
        targets = self.task.targets
        if self._is_multilabel():
            return np.array([(0, 1)] * len(targets))
        return _classes(targets[0]) if len(targets) == 1 else list(map(_classes, targets))

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Shape (reports,) or (reports, targets). None for a report with nothing to read."""
        chances = np.concatenate(self._in_threads(self._model().probabilities, X))
        codes, _ = decide(self.task, chances, self._model().calibration.favour)
        columns = [
            _classes(target)[column] for target, column in zip(self.task.targets, codes.T, strict=True)
        ]
        unjudged = np.isnan(chances[:, 0])
        is_uniform = len({column.dtype.kind for column in columns}) == 1 and not unjudged.any()
        labels = np.column_stack(columns if is_uniform else [column.astype(object) for column in columns])
        if unjudged.any():
            labels[unjudged] = None
        return labels[:, 0] if len(columns) == 1 else labels

    def predict_proba(self, X: Iterable[Any]) -> Floats | list[Floats]:
        """Shape (reports, classes); for 0/1 columns, (reports, targets); for other columns, a list.

        NaN for a report with nothing to read.
        """
        chances = np.concatenate(self._in_threads(self._model().probabilities, X))
        if self._is_multilabel():
            return chances[:, 1::2]
        return chances if len(self.task.targets) == 1 else [chances[:, own] for own in self.task.columns]

    def score(self, X: Iterable[Any], y: Any, sample_weight: Iterable[float] | None = None) -> float:
        """The share of labelled reports with every label right. Labels are read as `fit` reads them."""
        columns, targets = _columns(y), self.task.targets
        given = (
            [columns[name] for name in self.task.names]
            if set(columns) == {*self.task.names}
            else columns.values()
        )
        answers = self.classify(X, evidence=False).codes
        if [len(column) for column in given] != [len(answers)] * len(targets):
            raise InputError(f"Give a label for each report, in {len(targets)} column(s).")
        truth = np.column_stack([encode_labels(*each)[1] for each in zip(targets, given, strict=True)])
        is_right, is_known = (answers == truth) | (truth == NO_LABEL), (truth != NO_LABEL).any(axis=1)
        if not is_known.any():
            raise InputError("There are no labels to score against.")
        weights = is_known if sample_weight is None else is_known * np.array(list(sample_weight))
        return float(np.average(is_right.all(axis=1), weights=weights))

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        """For each report: each target's label, confidence and evidence, `needs_review` and `problem`."""
        return Results.join(self._in_threads(partial(self._model().classify, evidence=evidence), texts))

    def card(self) -> ModelCard:
        return self._model().card()

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Replaces an unchanged model. Any other folder that is not empty takes `overwrite`."""
        save_model(self._model(), Path(folder), overwrite)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, string=True, one_d_array=True, two_d_array=False)
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags

    def _model(self) -> Model:
        if not hasattr(self, "model_"):  # The check is slow beside one report's work.
            check_is_fitted(self, "model_")
        return self.model_

    def _in_threads(self, work: Callable[[list[str]], _Part], reports: Iterable[Any]) -> list[_Part]:
        """The work on consecutive parts of the reports."""
        texts = as_texts(reports)
        count = min(len(texts) // _LEAST_PER_THREAD, _MOST_THREADS)
        count = count and min(count, usable_cores())
        if count < 2 or self._model().method.uses_all_cores:
            return [work(texts)]
        with ThreadPoolExecutor(count) as pool:
            parts = (texts[len(texts) * at // count : len(texts) * (at + 1) // count] for at in range(count))
            return list(pool.map(work, parts))

    def _is_multilabel(self) -> bool:
        targets = self.task.targets
        return len(targets) > 1 and all(
            [*map(label_key, classes)] == ["0", "1"] for classes in {target.classes for target in targets}
        )


def _classes(target: Target) -> NDArray[Any]:
    return np.array(target.classes, dtype=None if len(set(map(type, target.classes))) == 1 else object)


def _columns(y: Any) -> dict[str, list[Any]]:
    if isinstance(y, Mapping) or hasattr(y, "columns"):
        return {str(name): list(y[name]) for name in getattr(y, "columns", y)}
    table = np.asarray(y.toarray() if hasattr(y, "toarray") else y, dtype=object)
    if table.ndim not in (1, 2) or any(isinstance(cell, list | tuple | set) for cell in table.ravel()):
        raise InputError("Give one label per report, or a table with a column per target.")
    if table.ndim == 1 or table.shape[1] == 1:
        return {"label": table.ravel().tolist()}
    return {f"label_{place}": column for place, column in enumerate(table.T.tolist())}
