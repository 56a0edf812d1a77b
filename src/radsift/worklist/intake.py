"""Answering, in the background, the stored reports that the model has not seen."""

import threading
from collections.abc import Callable

from radsift.batch.answerer import Answerer
from radsift.core.errors import describe_failure
from radsift.core.reports import ReportBatch
from radsift.worklist.answers import Worklist
from radsift.worklist.sample import new_draws, was_trained_on

_REPORTS_AT_ONCE = 4000


class Intake:
    """`failure` says why answering stopped."""

    def __init__(self, worklist: Worklist, answerer: Answerer, log: Callable[[Exception], None]) -> None:
        self._log = log
        self._worklist, self._answerer, self._database = worklist, answerer, worklist.database
        self._has_work, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_answering, name="radsift-intake", daemon=True)
        self._last_answered = 0
        self.failure: str | None = None

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._has_work.set()
        self._thread.join()

    def wake(self) -> None:
        self._has_work.set()

    def _keep_answering(self) -> None:
        while self._has_work.wait() and not self._is_stopping:
            self._has_work.clear()
            try:
                while not self._is_stopping and self._answer_next():
                    self.failure = None
            except Exception as error:
                self._log(error)
                self.failure = describe_failure(error)

    def _answer_next(self) -> bool:
        model = self._worklist.model
        with self._database.reading() as db:
            if not self._last_answered:  # Only at first: the search passes over other models' rows.
                query = "SELECT report FROM ranks WHERE +model = ? ORDER BY report DESC"
                (self._last_answered,) = db.execute(query, (model,)).fetchone() or (0,)
            query = "SELECT number, id, text, problem FROM reports WHERE number > ? ORDER BY number LIMIT ?"
            rows = db.execute(query, (self._last_answered, _REPORTS_AT_ONCE)).fetchall()
            draws = new_draws(db, model, len(rows)).tolist()
        if not rows:
            return False
        numbers, ids, texts, problems = map(list, zip(*rows, strict=True))
        start = 0
        for results in self._answerer.turns(ReportBatch(ids, texts, problems)):
            part = slice(start, start := start + len(results))
            seen = zip(draws[part], was_trained_on(self._answerer.model, results.texts), strict=True)
            self._worklist.store_answers(
                numbers[part], results, [None if was else draw for draw, was in seen]
            )
            self._last_answered = numbers[part][-1]
            if self._is_stopping:
                break
        return True
