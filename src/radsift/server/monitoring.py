"""What the server counts, for Prometheus. docs/reference/monitoring.md lists it."""

from collections import Counter as Tally
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from sqlite3 import Row

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from radsift import __version__
from radsift.core.results import Results
from radsift.core.task import NO_LABEL
from radsift.server.events import log
from radsift.worklist.answers import Worklist
from radsift.worklist.intake import Intake
from radsift.worklist.packing import unpack_codes
from radsift.worklist.receiving import Receipt

RECENT_REPORTS = 1000
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600)


class Monitor:
    """Counts each event, and logs it. `served` gives the current model's worklist and intake."""

    def __init__(self, served: Callable[[], tuple[Worklist, Intake]]) -> None:
        self._served, self._started = served, datetime.now(UTC)
        registry = self._registry = CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"radsift_{name}", about, labels, registry=registry)

        def histogram(name: str, about: str, *labels: str) -> Histogram:
            return Histogram(f"radsift_{name}_seconds", about, labels, registry=registry, buckets=_SECONDS)

        self._taken = counter("messages_taken", "Messages that were stored, or had been before.", "via")
        self._refused = counter("messages_refused", "Messages that were not stored.", "via", "reason")
        self._received = counter("reports_received", "Reports in the messages that were taken.", "outcome")
        self._turned_away = counter("connections_refused", "MLLP connections that were shut out.", "reason")
        self._answered = counter("reports_answered", "Reports that the model answered.", "via", "result")
        self._labels = counter("labels", "The labels that the model gave.", "via", "target", "label")
        self._storing = histogram("acknowledge", "From a message's last byte until it is on the disk.", "via")
        self._delay = histogram("label_delay", "From a report's arrival until its answers are stored.")
        self.classifying = histogram("classify", "The time that POST /v1/classify takes.")
        self.connections = Gauge("radsift_connections", "Open MLLP connections.", registry=registry)
        # A rate misses the first rise of a series that was not there before.
        for via in ("mllp", "http"):
            self._taken.labels(via)
            self._refused.labels(via, "unreadable")
        ProcessCollector(registry=registry)
        registry.register(self)

    def taken(self, via: str, receipts: Sequence[Receipt], seconds: float, **details: object) -> None:
        self._taken.labels(via).inc()
        self._storing.labels(via).observe(seconds)
        for number, outcome in receipts:
            self._received.labels(outcome).inc()
            log("received", via=via, **details, report=number, outcome=outcome)

    def refused(self, via: str, reason: str, **details: object) -> None:
        self._refused.labels(via, reason).inc()
        log("refused", via=via, reason=reason, **details)

    def turned_away(self, sender: str, reason: str, cause: str | None = None) -> None:
        self._turned_away.labels(reason).inc()
        log("connection_refused", sender=sender, reason=reason, cause=cause)

    def counted(self, via: str, results: Results) -> Results:
        """The same results."""
        verdicts = Tally(zip(map(bool, results.problems), results.needs_review.tolist(), strict=True))
        for (has_problem, is_flagged), count in verdicts.items():
            verdict = "not_judged" if has_problem else "flagged" if is_flagged else "passed"
            self._answered.labels(via, verdict).inc(count)
        for target, codes in zip(results.task.targets, results.codes.T.tolist(), strict=True):
            for code in set(codes) - {NO_LABEL}:
                self._labels.labels(via, target.name, target.classes[code]).inc(codes.count(code))
        return results

    def labelled(self, worklist: Worklist, reports: Sequence[Row], results: Results) -> None:
        flagged = int(self.counted("worklist", results).needs_review.sum())
        moment = datetime.now(UTC)
        for received in (datetime.fromisoformat(each["received"]) for each in reports if each["received"]):
            if received >= self._started:
                self._delay.observe((moment - received).total_seconds())
        log("labelled", reports=len(results), flagged=flagged, model=worklist.fingerprint[:8])

    def restart_delays(self) -> None:
        """A new model labels every report again, and those are not late."""
        self._started = datetime.now(UTC)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """What is read from the database, and so outlasts a restart."""
        worklist, intake = self._served()
        with worklist.database.reading() as db:
            stored, waiting = worklist.backlog(db)
            query = (
                "SELECT flagged, answered FROM ranks WHERE +model = ? AND judged ORDER BY report DESC LIMIT ?"
            )
            recent = db.execute(query, (worklist.model, RECENT_REPORTS)).fetchall()
        about = GaugeMetricFamily("radsift_model_info", "What is served.", labels=["fingerprint", "version"])
        about.add_metric([worklist.fingerprint, __version__], 1)
        yield about
        yield GaugeMetricFamily("radsift_stored_reports", "Reports in the worklist.", stored)
        yield GaugeMetricFamily("radsift_backlog_reports", "Stored reports that wait for answers.", waiting)
        yield GaugeMetricFamily("radsift_labelling_failed", "1 while the model fails.", bool(intake.failure))
        if not recent:
            return
        among = f"among the last {RECENT_REPORTS:,} stored reports that were judged."
        flagged = sum(row["flagged"] for row in recent) / len(recent)
        yield GaugeMetricFamily("radsift_flagged_share", f"The share that need review, {among}", flagged)
        shares = GaugeMetricFamily(
            "radsift_label_share", f"Each label's share, {among}", labels=["target", "label"]
        )
        counts = Tally(pair for row in recent for pair in enumerate(unpack_codes(row["answered"])))
        for at, target in enumerate(worklist.task.targets):
            for code, label in enumerate(target.classes):
                shares.add_metric([target.name, str(label)], counts[at, code] / len(recent))
        yield shares
