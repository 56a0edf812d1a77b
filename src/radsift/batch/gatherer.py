"""Answering single reports that arrive together in one call."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from radsift.core.reports import ReportBatch

_Answer = TypeVar("_Answer")
_Waiting = tuple[ReportBatch, asyncio.Future[_Answer]]


class Gatherer(Generic[_Answer]):
    """Reports that arrive during a call of `answer` share the next one, as most of its cost is fixed."""

    def __init__(self, answer: Callable[[ReportBatch], Awaitable[list[_Answer]]]) -> None:
        self._answer = answer
        self._waiting: list[_Waiting[_Answer]] = []
        self._task: asyncio.Task[None] | None = None

    async def answer_one(self, report: ReportBatch) -> _Answer:
        answer: asyncio.Future[_Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((report, answer))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer_waiting())
        return await answer

    async def _answer_waiting(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting, []
            await self._answer_together(taken)

    async def _answer_together(self, taken: list[_Waiting[_Answer]]) -> None:
        try:
            results = await self._answer(ReportBatch.join(report for report, _ in taken))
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
