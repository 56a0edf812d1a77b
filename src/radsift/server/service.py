"""The model that a server serves, with its worklist, and the change from one model to the next."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from radsift.batch.answerer import Answerer
from radsift.batch.model_pickle import fingerprint_model
from radsift.classifier.model import Model
from radsift.core.labeller import Labeller
from radsift.formats import ReadOptions
from radsift.formats.json_results import Json
from radsift.rules.built_in import BUILT_IN
from radsift.server.events import log, log_failure
from radsift.server.monitoring import Monitor
from radsift.worklist.answers import Worklist
from radsift.worklist.database import Database
from radsift.worklist.intake import Intake
from radsift.worklist.uploads import add_upload

STOP_SECONDS = 5


@dataclass(frozen=True)
class Served:
    """`folder` is that of a trained model, and None for rules."""

    model: Labeller
    title: str
    folder: Path | None
    answerer: Answerer
    worklist: Worklist
    intake: Intake


class Service:
    """A request takes `current` once, and so sees one model. `read` counts the upload in progress."""

    def __init__(self, model: Labeller, name: str, database: Path, keeps_patient: bool = False) -> None:
        self.keeps_patient = keeps_patient
        self.database = Database(database)
        self.monitor = Monitor(lambda: (self.current.worklist, self.current.intake))
        self.current: Served = self._serve(model, name)
        self.read = 0
        self._loading = threading.Lock()

    def start(self) -> None:
        self.current.intake.start()

    def stop(self) -> None:
        self.current.intake.stop(STOP_SECONDS)
        with self.database.reading() as db:
            log("stopped", backlog=self.current.worklist.backlog(db)[1])
        self.database.close()

    def switch(self, model: Labeller, name: str) -> None:
        with self._loading:
            earlier, self.current = self.current, self._serve(model, name)
        earlier.intake.stop()
        self.monitor.restart_delays()
        log("switched", model=self.current.worklist.fingerprint)
        self.current.intake.start()

    def load(self, paths: Sequence[Path], options: ReadOptions) -> Json:
        def advance(count: int) -> None:
            self.read += count

        with self._loading:
            try:
                outcome = add_upload(self.current.worklist, paths, options, advance)
                log("uploaded", added=outcome["added"], repeats=outcome["repeats"])
                return outcome
            finally:
                self.read = 0
                self.current.intake.wake()

    def _serve(self, model: Labeller, name: str) -> Served:
        fingerprint = fingerprint_model(model)
        title = f"{name if name in BUILT_IN else Path(name).resolve().name} ({fingerprint[:8]})"
        worklist, answerer = Worklist(self.database, model, title, fingerprint), Answerer(model)
        folder = Path(name) if isinstance(model, Model) else None
        intake = Intake(worklist, answerer, partial(self.monitor.labelled, worklist), log_failure)
        return Served(model, title, folder, answerer, worklist, intake)
