"""The routes for other programs."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.concurrency import run_in_threadpool

from radsift.formats.clinical.observations import bundle_entries
from radsift.formats.json_results import Json, results_json
from radsift.server.messages import Results, Submission
from radsift.server.replies import REPLIES, TAKES_REPORTS, bundle_reply, json_reply, read_request, wants_fhir
from radsift.server.service import Served, Service


def api_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/classify", response_model=Results, openapi_extra=TAKES_REPORTS, responses=REPLIES)
    async def classify(request: Request) -> Response:
        """Label reports, each answer with its confidence and evidence. Nothing is stored.

        The body is a list of reports, one HL7 v2 ORU message, or a FHIR DiagnosticReport or Bundle.
        Offsets count Unicode code points.
        """
        as_fhir, served = wants_fhir(request), service.current
        sent = await read_request(request)
        with service.monitor.classifying.time():
            if len(sent.batch) == 1:
                return reply(sent, [await served.answerer.answer_one(sent.batch)], as_fhir, served)
            results = chain.from_iterable(map(results_json, served.answerer.turns(sent.batch)))
            return await run_in_threadpool(reply, sent, results, as_fhir, served)

    def reply(sent: Submission, results: Iterable[Json], as_fhir: bool, served: Served) -> Response:
        made_by = {"fingerprint": served.worklist.fingerprint}
        named = (each | made_by for each in service.monitor.counted("classify", served.model.task, results))
        return bundle_reply(sent, named, bundle_entries, served.title) if as_fhir else json_reply(sent, named)

    @router.get("/v1/model")
    def model_card() -> dict[str, Any]:
        """The model's card, as `radsift inspect --json` gives it, with its name and each target's classes."""
        served = service.current
        targets = {target.name: target.classes for target in served.model.task.targets}
        named = {"model": served.title, "fingerprint": served.worklist.fingerprint, "targets": targets}
        return named | served.model.card().to_dict()

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """Messages, the backlog, latency and the shares of labels, in Prometheus's text format."""
        return Response(service.monitor.exposition(), media_type="text/plain; version=0.0.4")

    @router.get("/healthz", openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok"}

    return router
