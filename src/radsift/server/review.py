"""The routes behind the page. They are no part of the API, and may change with any release."""

import tempfile
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from radsift.core.card import json_ready
from radsift.formats.json_results import Json
from radsift.server.events import log
from radsift.server.guard import UPLOAD_PATH
from radsift.server.retraining import Retraining, training_advice
from radsift.server.service import Service
from radsift.server.uploads import load_upload
from radsift.worklist import decisions, listing
from radsift.worklist.exporting import export_labels
from radsift.worklist.listing import Number
from radsift.worklist.uploads import list_uploads, remove_upload


class Decision(decisions.Reviewer):
    """`version` is that of the report as the reviewer saw it."""

    version: Number
    labels: dict[str, str]


def review_routes(service: Service) -> APIRouter:
    router, retraining = APIRouter(include_in_schema=False), Retraining(service)

    @router.get("/worklist/questions")
    def questions() -> Json:
        worklist = service.current.worklist
        return {"model": worklist.model, "questions": json_ready(worklist.questions)}

    @router.get("/worklist/state")
    def state() -> Json:
        worklist, intake = (served := service.current).worklist, served.intake
        progress = listing.progress(worklist)
        if progress["waiting"] and not intake.failure:
            intake.wake()  # Another server on this database may have added them.
        return progress | {
            "model": worklist.model,
            "read": service.read,
            "failure": intake.failure,
            "retraining": retraining.state,
        }

    # POSTs, to keep the words searched for out of the URL.
    @router.post("/worklist/list")
    def page(view: listing.View) -> Json:
        return listing.page(service.current.worklist, view)

    @router.post("/worklist/counts")
    def counts(view: listing.View) -> Json:
        return listing.counts(service.current.worklist, view)

    @router.get("/worklist/reports/{number}")
    def report(number: Number) -> Json:
        with service.database.reading() as db:
            return service.current.worklist.report(db, number)

    @router.post("/worklist/reports/{number}/decide")
    def decide(number: Number, decision: Decision) -> Json:
        shown = decisions.decide(
            service.current.worklist, decision, number, decision.version, decision.labels
        )
        log("decided", report=number, answers=len(decision.labels))
        return shown

    @router.post("/worklist/steps/{verb}")
    def take_back(verb: Literal["undo", "redo"], who: decisions.Reviewer) -> Json:
        step = decisions.take_back(service.current.worklist, who, is_redo=verb == "redo")
        log(f"{verb}ne", report=step["report"]["number"])
        return step

    @router.post(UPLOAD_PATH)
    async def upload(request: Request) -> Json:
        with tempfile.TemporaryFile() as body, tempfile.TemporaryDirectory(prefix="radsift-") as folder:
            async for block in request.stream():
                await run_in_threadpool(body.write, block)
            body.seek(0)
            return await run_in_threadpool(load_upload, service, body, Path(folder))

    @router.get(UPLOAD_PATH)
    def uploads() -> list[Json]:
        return list_uploads(service.database)

    @router.delete(UPLOAD_PATH + "/{number}")
    def remove(number: Number) -> Json:
        outcome = remove_upload(service.current.worklist, number)
        log("upload_removed", **outcome)
        return outcome

    @router.get("/worklist/training")
    def training() -> Json:
        return training_advice(service.current)

    @router.post("/worklist/retrain")
    def retrain() -> Json:
        retraining.start()
        return retraining.state

    @router.post("/worklist/switch")
    def switch() -> Json:
        return retraining.switch()

    @router.get("/worklist/reviewed.{suffix}")
    def export(suffix: Literal["csv", "xlsx", "parquet", "jsonl"]) -> Response:
        with tempfile.TemporaryDirectory(prefix="radsift-") as folder:
            path = Path(folder, f"reviewed.{suffix}")
            export_labels(service.database, service.current.model.task, path)
            log("exported")
            return Response(path.read_bytes(), media_type="application/octet-stream")

    return router
