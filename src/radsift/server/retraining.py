"""Training on the decisions so far: in the background, or by commands for the user to run."""

import re
import shlex
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from radsift.classifier.model import Model
from radsift.classifier.saving import save_model
from radsift.classifier.settings import Settings, make_settings
from radsift.classifier.training import Training
from radsift.classifier.training_set import prepare
from radsift.core.arrays import Flags, Ints
from radsift.core.derivation import NO, YES, is_found
from radsift.core.errors import InputError, RadsiftError, describe_failure
from radsift.core.health import denial_of_health
from radsift.core.labeller import Labeller
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Label, Target, Task
from radsift.formats.json_results import Json
from radsift.server.events import log, log_failure
from radsift.server.service import Served, Service
from radsift.worklist.exporting import decided_reports, labels_by_target
from radsift.worklist.sample import part_fingerprints, was_trained_on, with_interval


class Retraining:
    """One training at a time. `state` has its `status`, and then its figures or the cause of its failure."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._model: Model | None = None
        self._lock = threading.Lock()
        self.state: Json = {"status": "idle"}

    def start(self) -> None:
        with self._lock:
            if self.state["status"] != "training":
                self._model, self.state = None, {"status": "training"}
                threading.Thread(target=self._train, name="radsift-retraining", daemon=True).start()

    def switch(self) -> Json:
        """Save the new model beside the database, and serve it. Gives the command that serves it again."""
        with self._lock:
            if self._model is None:
                raise InputError("There is no new model to switch to. Retrain first.")
            database = self._service.database.path.resolve()
            folder = _unused_folder(database.parent, self._service.current.folder)
            save_model(self._model, folder)
            self._service.switch(self._model, str(folder))
            self._model, self.state = (
                None,
                {"status": "switched", "command": _serve_command(folder, database)},
            )
            return self.state

    def _train(self) -> None:
        try:
            self._model, figures = _retrain(self._service.current)
            self.state = {"status": "ready", **figures}
            log("retrained", reports=figures["reports"])
        except RadsiftError as error:
            self.state = {"status": "failed", "failure": str(error)}
        except Exception as error:
            log_failure(error)
            self.state = {"status": "failed", "failure": describe_failure(error)}


def training_advice(served: Served) -> Json:
    """How to run `radsift train` on the export, and then serve the model with the same reviews.

    A trained model's earlier labels must be kept. Without any, a target needs two before it can be learned.
    """
    task, database = served.model.task, served.worklist.database
    with database.reading() as db:
        labels = labels_by_target(db, task)
    ready = task.names if served.folder and labels else [name for name, own in labels.items() if len(own) > 1]
    options = ["--label", ",".join(ready)]
    if task.names == ready and (positive := _positive(task)) is not None:
        options += ["--positive", str(positive)]
    out = _unused_folder(Path(), served.folder)
    return {
        "options": shlex.join([*options, "--out", str(out)]) if ready else None,
        "waiting": [] if served.folder else [name for name in labels if name not in ready],
        "corrects": served.folder is not None,
        "serve": _serve_command(out, database.path.resolve()),
    }


def _retrain(served: Served) -> tuple[Model, Json]:
    from radsift.selection import train

    old, task = served.model, served.model.task
    with served.worklist.database.reading() as db:
        learnable = {name for name, own in labels_by_target(db, task).items() if len(own) > 1}
        rows = [
            (report["text"], {each["target"]: each["label"] for each in own})
            for report, own in decided_reports(db)
        ]
    targets = [target for target in task.targets if target.name in learnable]
    if not targets:
        raise InputError("There are too few decisions to train on: a target needs reports of two labels.")
    texts = [text for text, _ in rows]
    labels = {target.name: _spelled(target, [own.get(target.name) for _, own in rows]) for target in targets}
    settings = _settings(old)
    data = prepare(settings, texts, labels, positive=_positive(task))
    trained = train(settings, data)
    lacking = len(np.setdiff1d(old.seen, part_fingerprints(old, texts))) if isinstance(old, Model) else 0
    return trained.model, {
        "reports": len(data.rows),
        "left_out": [name for name in task.names if name not in learnable],
        "lacking": lacking,
        **_compare(served, trained),
    }


def _settings(old: Labeller) -> Settings:
    """A trained model's own. After rules, the defaults, with any languages that the rules add."""
    if isinstance(old, Model):
        return old.settings
    settings = make_settings()
    return replace(settings, analyser=getattr(old, "analyser", settings.analyser))


def _spelled(target: Target, labels: Sequence[str | None]) -> list[Label | None]:
    """As the old model has them, so that its 1 does not become "1" in the API."""
    spellings = {label_key(label): label for label in target.classes}
    return [spellings.get(label_key(label), label) for label in labels]


def _compare(served: Served, trained: Training) -> Json:
    """Both models on the held-out reports that neither learned from. With none such, the new one alone."""
    texts = list(trained.results.texts)
    is_fair = ~was_trained_on(served.model, texts)
    old = Results.join(
        list(served.answerer.turns(ReportBatch([""] * len(texts), texts, [None] * len(texts))))
    )
    task, truth = trained.model.task, trained.held_out.examples.codes
    answers = {"new": trained.results.codes}
    if is_fair.any():
        truth = np.where(is_fair[:, None], truth, NO_LABEL)
        answers["old"] = np.column_stack([_as_classes_of(target, old) for target in task.targets])
    is_told = truth != NO_LABEL
    is_positive = is_told & (truth == list(map(_finding_class, task.targets)))

    def figures(name: str, columns: slice) -> Json:
        def share(codes: Ints, cells: Flags) -> tuple[float, float, float] | None:
            return with_interval(
                int(((codes == truth) & cells)[:, columns].sum()), int(cells[:, columns].sum())
            )

        scores = {
            model: {"right": share(codes, is_told), "found": share(codes, is_positive)}
            for model, codes in answers.items()
        }
        return {"target": name, "labels": int(is_told[:, columns].sum()), **scores}

    return {
        "compared": int(is_fair.sum()),
        "overall": figures("all targets", slice(None)),
        "targets": [figures(name, slice(at, at + 1)) for at, name in enumerate(task.names)],
    }


def _as_classes_of(target: Target, results: Results) -> Ints:
    """The old answers in the new model's codes. A pack's uncertain finding counts as found."""
    at = results.task.names.index(target.name)
    own = results.task.targets[at]
    labels = [YES if found else NO for found in is_found(own)[:-1]] if own.is_status else own.classes
    known = {label_key(label): code for code, label in enumerate(target.classes)}
    codes = np.array([*(known.get(label_key(label), NO_LABEL) for label in labels), NO_LABEL])
    return np.asarray(codes[results.codes[:, at]])


def _finding_class(target: Target) -> int:
    return next(code for code in (denial_of_health(target), target.positive, NO_LABEL) if code is not None)


def _positive(task: Task) -> Label | None:
    first, *others = task.targets
    return None if others or first.positive is None else first.classes[first.positive]


def _serve_command(folder: Path, database: Path) -> str:
    return shlex.join(["radsift", "serve", str(folder), "--db", str(database)])


def _unused_folder(parent: Path, served: Path | None) -> Path:
    name = served.resolve().name if served else None
    stem = re.sub(r"-\d+$", "", name or "model")
    names = chain([] if name else [stem], (f"{stem}-{number}" for number in count(2)))
    return next(parent / each for each in names if each != name and not (parent / each).exists())
