"""The routes behind the page. They are no part of the API, and may change with any release."""

import tempfile
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from radsift.core.task import Task
from radsift.formats.json_results import Json
from radsift.server.guard import UPLOAD_PATH
from radsift.server.uploads import load_upload
from radsift.worklist import listing
from radsift.worklist.decisions import Worklist
from radsift.worklist.exporting import export_labels, training_advice
from radsift.worklist.intake import Intake
from radsift.worklist.listing import Number


class Step(BaseModel):
    """`version` is that of the report as the reviewer saw it."""

    version: Number


class Decision(Step):
    labels: dict[str, str] = Field(min_length=1)


def review_routes(worklist: Worklist, intake: Intake, task: Task, trained: Path | None) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/worklist/questions")
    def questions() -> Any:
        return worklist.questions

    @router.get("/worklist/state")
    def state() -> Json:
        totals = listing.totals(worklist)
        if totals["waiting"] and not intake.failure:
            intake.wake()  # Another server on this database may have added them.
        return totals | {"read": intake.read, "failure": intake.failure}

    # A POST, to keep the words searched for out of the URL.
    @router.post("/worklist/list")
    def page(view: listing.View) -> Json:
        return listing.page(worklist, view)

    @router.get("/worklist/reports/{number}")
    def report(number: Number) -> Json:
        return worklist.report(number)

    @router.post("/worklist/reports/{number}/decide")
    def decide(number: Number, decision: Decision) -> Json:
        return worklist.decide(number, decision.version, decision.labels)

    @router.post("/worklist/reports/{number}/undo")
    def undo(number: Number, step: Step) -> Json:
        return worklist.undo(number, step.version)

    @router.post(UPLOAD_PATH)
    async def upload(request: Request) -> Json:
        with tempfile.TemporaryFile() as body, tempfile.TemporaryDirectory(prefix="radsift-") as folder:
            async for block in request.stream():
                await run_in_threadpool(body.write, block)
            body.seek(0)
            return await run_in_threadpool(load_upload, intake, body, Path(folder))

    @router.get(UPLOAD_PATH)
    def uploads() -> list[Json]:
        return intake.uploads()

    @router.delete(UPLOAD_PATH + "/{number}")
    def remove(number: Number) -> Json:
        return {"removed": intake.remove(number)}

    @router.get("/worklist/training")
    def training() -> Json:
        return training_advice(worklist.database, task, trained)

    @router.get("/worklist/reviewed.{suffix}")
    def export(suffix: Literal["csv", "xlsx", "parquet", "jsonl"]) -> Response:
        with tempfile.TemporaryDirectory(prefix="radsift-") as folder:
            path = Path(folder, f"reviewed.{suffix}")
            export_labels(worklist.database, task, path)
            return Response(path.read_bytes(), media_type="application/octet-stream")

    return router
