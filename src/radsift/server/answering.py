"""The model behind one thread, which all requests share, and its answers as JSON."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from radsift.core.labeller import Labeller, label_batch
from radsift.core.reports import ReportBatch
from radsift.core.results import NO_SPAN, Results

Json = dict[str, Any]
_Waiting = tuple[ReportBatch, asyncio.Future[Json]]

_TURN_SECONDS = 0.1
_LARGEST_TURN = 2000


class Answerer:
    """Work takes turns of about a tenth of a second, so a large batch does not hold up a single report.

    One thread makes every call, because a model need not be safe for several.
    """

    def __init__(self, model: Labeller) -> None:
        self.model = model
        self._thread = ThreadPoolExecutor(1, "radsift-model")
        self._turn_size = 8
        self._waiting: list[_Waiting] = []
        self._gatherer: asyncio.Task[None] | None = None

    def turns(self, batch: ReportBatch) -> Iterator[Results]:
        """The results of a batch, part by part. This blocks."""
        start = 0
        while start < len(batch):
            rows = slice(start, start := start + self._turn_size)
            part = ReportBatch(batch.ids[rows], batch.texts[rows], batch.problems[rows])
            yield self._thread.submit(self._take_turn, part).result()

    async def answer_one(self, report: ReportBatch) -> Json:
        """Single reports that arrive during a call share the next one, as most of its cost is fixed."""
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting.append((report, answer))
        if self._gatherer is None or self._gatherer.done():
            self._gatherer = asyncio.create_task(self._answer_waiting())
        return await answer

    async def _answer_waiting(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting, []
            await self._answer_together(taken)

    async def _answer_together(self, taken: list[_Waiting]) -> None:
        call = self._thread.submit(label_batch, self.model, ReportBatch.join(report for report, _ in taken))
        try:
            results = results_json(await asyncio.wrap_future(call))
        except Exception as error:
            if len(taken) > 1:  # One report's failure must not be the others'.
                for each in taken:
                    await self._answer_together([each])
            elif not taken[0][1].cancelled():
                taken[0][1].set_exception(error)
            return
        for (_, answer), result in zip(taken, results, strict=True):
            if not answer.cancelled():
                answer.set_result(result)

    def _take_turn(self, part: ReportBatch) -> Results:
        began = time.perf_counter()
        results = label_batch(self.model, part)
        if time.perf_counter() - began > _TURN_SECONDS:
            self._turn_size = max(len(part) // 2, 8)
        elif len(part) == self._turn_size:
            self._turn_size = min(2 * len(part), _LARGEST_TURN)
        return results


def results_json(results: Results) -> list[Json]:
    """`answers`, `needs_review` and `problem` for each report, with the values of `predict`'s JSON Lines."""
    labels = [(*target.classes, None) for target in results.task.targets]  # NO_LABEL is -1.
    confidence = results.confidence.astype(np.float64).round(4)
    answers: list[list[Json]] = [
        [
            {"label": own[code], "confidence": None if share != share else share, "evidence": []}
            for own, code, share in zip(labels, codes, shares, strict=True)
        ]
        for codes, shares in zip(results.codes.tolist(), confidence.tolist(), strict=True)
    ]
    places = np.nonzero(results.evidence[..., 0] != NO_SPAN)
    rows = places[0].tolist()

    def spans(offsets: Any) -> list[Any]:
        return [
            None if start == NO_SPAN else {"text": results.texts[row][start:end], "start": start, "end": end}
            for row, (start, end) in zip(rows, offsets[places].tolist(), strict=True)
        ]

    sentences = spans(results.evidence)
    for name, offsets in (("term", results.terms), ("cue", results.cues)):
        for sentence, span in () if offsets is None else zip(sentences, spans(offsets), strict=True):
            sentence[name] = span
    for row, target, sentence in zip(rows, places[1].tolist(), sentences, strict=True):
        answers[row][target]["evidence"].append(sentence)
    for row, rules in enumerate(results.rules or ()):
        for answer, rule in zip(answers[row], rules, strict=True):
            answer["rule"] = rule
    names = results.task.names
    return [
        {"answers": dict(zip(names, own, strict=True)), "needs_review": flag, "problem": problem}
        for own, flag, problem in zip(answers, results.needs_review.tolist(), results.problems, strict=True)
    ]
