"""Answering, in the background, the stored reports that the model has not seen."""

import threading
import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection, Row

from radsift.batch.answerer import Answerer
from radsift.core.errors import describe_failure
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.worklist.answers import Worklist
from radsift.worklist.changes import last_turn
from radsift.worklist.database import scalar
from radsift.worklist.sample import new_draws, was_trained_on

_REPORTS_AT_ONCE = 4000
_LULL_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 1.0
_WAITING = f"""
    SELECT number, revision, id, text, problem, received FROM reports
    WHERE {{}} AND NOT EXISTS (SELECT 1 FROM ranks WHERE report = number AND model = ?)
    ORDER BY number LIMIT {_REPORTS_AT_ONCE}
"""
_ARRIVED = """
    SELECT report FROM received WHERE number > ? AND report NOTNULL
    UNION ALL SELECT report FROM changes WHERE turn > ? AND model ISNULL
"""


class Intake:
    """`tell` gets each part's rows of `reports` and their results. `failure` says why answering stopped."""

    def __init__(
        self,
        worklist: Worklist,
        answerer: Answerer,
        tell: Callable[[Sequence[Row], Results], None],
        log: Callable[[Exception], None],
    ) -> None:
        self._tell, self._log = tell, log
        self._worklist, self._answerer, self._database = worklist, answerer, worklist.database
        self._has_work = threading.Event()
        self._thread = threading.Thread(target=self._keep_answering, name="radsift-intake", daemon=True)
        self._last_answered = 0
        self._arrivals: list[int] = []
        self._cursors: tuple[int, int] | None = None
        self._last_arrival, self._stop_at = -float("inf"), float("inf")
        self.failure: str | None = None

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self, seconds: float = 0) -> None:
        """Go on with the reports that wait for at most so long. The next start takes up the rest."""
        self._stop_at = time.monotonic() + seconds
        self._has_work.set()
        self._thread.join()

    def wake(self, *, is_arrival: bool = False) -> None:
        if is_arrival:
            self._last_arrival = time.monotonic()
        self._has_work.set()

    def _keep_answering(self) -> None:
        is_last = False
        while not is_last and self._has_work.wait():
            self._has_work.clear()
            is_last = self._stop_at < float("inf")
            try:
                while self._may_go_on() and self._answer_next():
                    self.failure = None
            except Exception as error:
                if self.failure is None:
                    self._log(error)
                self.failure = describe_failure(error)

    def _may_go_on(self) -> bool:
        """A sender waits for its acknowledgement, and a call to the model is mostly fixed cost.

        So this waits a little for a lull in the feed.
        """
        latest = time.monotonic() + _LONGEST_WAIT_SECONDS
        while time.monotonic() < min(self._last_arrival + _LULL_SECONDS, latest):
            time.sleep(_LULL_SECONDS)
        return time.monotonic() < self._stop_at

    def _arrived(self, db: Connection) -> list[Row]:
        """What a feed has added or changed since the start, which goes before any older backlog."""
        cursors = scalar(db, "SELECT ifnull(max(number), 0) FROM received"), last_turn(db)
        self._arrivals += [number for (number,) in db.execute(_ARRIVED, self._cursors or cursors)]
        self._cursors, rows = cursors, list[Row]()
        query = _WAITING.format("number IN (SELECT value FROM json_each(?))")
        while self._arrivals and not rows:
            rows = db.execute(
                query, (str(self._arrivals[:_REPORTS_AT_ONCE]), self._worklist.model)
            ).fetchall()
            self._arrivals[:_REPORTS_AT_ONCE] = [row["number"] for row in rows]
        return rows

    def _backlog(self, db: Connection) -> list[Row]:
        rows = db.execute(
            _WAITING.format("number > ?"), (self._last_answered, self._worklist.model)
        ).fetchall()
        newest = scalar(db, "SELECT ifnull(max(number), 0) FROM reports")
        self._last_answered = rows[0]["number"] - 1 if rows else newest
        return rows

    def _answer_next(self) -> bool:
        last_arrival = self._last_arrival
        with self._database.reading() as db:
            arrived = self._arrived(db)
            rows = list({row["number"]: row for row in arrived + self._backlog(db)}.values())
            draws = new_draws(db, self._worklist.model, len(rows)).tolist()
        if not rows:
            return False
        numbers, revisions, ids, texts, problems, _ = map(list, zip(*rows, strict=True))
        start = 0
        for results in self._answerer.turns(ReportBatch(ids, texts, problems)):
            part = slice(start, start := start + len(results))
            seen = zip(draws[part], was_trained_on(self._answerer.model, results.texts), strict=True)
            own_draws = [None if was else draw for draw, was in seen]
            self._worklist.store_answers(numbers[part], revisions[part], results, own_draws)
            self._tell(rows[part], results)
            if (start >= len(arrived) and self._last_arrival != last_arrival) or not self._may_go_on():
                break
        return True
