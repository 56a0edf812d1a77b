"""A model behind one thread, on which large batches and single reports take turns."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from radsift.batch.gatherer import Gatherer
from radsift.core.labeller import Labeller, label_batch
from radsift.core.reports import ReportBatch
from radsift.core.results import Results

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
        self._gatherers = {each: Gatherer(partial(self._answer, each)) for each in (False, True)}

    async def answer_one(self, report: ReportBatch, evidence: bool = True) -> Results:
        return await self._gatherers[evidence].answer_one(report)

    def turns(self, batch: ReportBatch, evidence: bool = True) -> Iterator[Results]:
        """The results of a batch, part by part. This blocks."""
        start = 0
        while start < len(batch):
            part = batch.part(slice(start, start := start + self._turn_size))
            yield self._thread.submit(self._take_turn, part, evidence).result()

    async def _answer(self, evidence: bool, batch: ReportBatch) -> list[Results]:
        results = await asyncio.wrap_future(
            self._thread.submit(label_batch, self.model, batch, evidence=evidence)
        )
        return [results] if len(batch) == 1 else list(map(results.take, np.arange(len(batch))[:, np.newaxis]))

    def _take_turn(self, part: ReportBatch, evidence: bool) -> Results:
        began = time.perf_counter()
        results = label_batch(self.model, part, evidence=evidence)
        seconds = time.perf_counter() - began
        if seconds > _TURN_SECONDS:
            self._turn_size = max(len(part) // 2, 8)
        elif len(part) == self._turn_size:
            growth = 8 if 8 * seconds < _TURN_SECONDS else 2
            self._turn_size = min(growth * len(part), _LARGEST_TURN)
        return results
