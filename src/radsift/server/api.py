"""The routes for other programs."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from radsift.core import results
from radsift.formats.clinical.observations import bundle_entries
from radsift.formats.json_results import results_json, results_text
from radsift.server.messages import Results, Submission
from radsift.server.replies import (
    REPLIES,
    TAKES_REPORTS,
    bundle_reply,
    encoded_reply,
    read_request,
    wants_fhir,
)
from radsift.server.service import Served, Service

_EVIDENCE = {
    "name": "evidence",
    "in": "query",
    "description": "false leaves every answer's evidence empty, which is quicker.",
    "schema": {"type": "boolean", "default": True},
}
_TAKES = TAKES_REPORTS | {"parameters": [_EVIDENCE, *TAKES_REPORTS["parameters"]]}


def _wants_evidence(request: Request) -> bool:
    if (asked := request.query_params.get("evidence", "true").lower()) not in ("true", "1", "false", "0"):
        raise HTTPException(422, "evidence: Input should be 'true' or 'false'.")
    return asked in ("true", "1")


def api_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/classify", response_model=Results, openapi_extra=_TAKES, responses=REPLIES)
    async def classify(request: Request) -> Response:
        """Label reports, each answer with its confidence and evidence. Nothing is stored.

        The body is a list of reports, one HL7 v2 ORU message, or a FHIR DiagnosticReport or Bundle.
        Offsets count Unicode code points.
        """
        as_fhir, evidence, served = wants_fhir(request), _wants_evidence(request), service.current
        sent = await read_request(request)
        with service.monitor.classifying.time():
            if len(sent.batch) == 1:
                return reply(sent, [await served.answerer.answer_one(sent.batch, evidence)], as_fhir, served)
            parts = served.answerer.turns(sent.batch, evidence)
            return await run_in_threadpool(reply, sent, parts, as_fhir, served)

    def reply(sent: Submission, parts: Iterable[results.Results], as_fhir: bool, served: Served) -> Response:
        made_by, ids = {"fingerprint": served.worklist.fingerprint}, iter(sent.ids)
        counted = (service.monitor.counted("classify", part) for part in parts)
        if as_fhir:
            answers = (each | made_by for part in counted for each in results_json(part))
            return bundle_reply(sent, answers, bundle_entries, served.title)
        texts = (results_text(part, islice(ids, len(part)), **made_by) for part in counted)
        return encoded_reply(b",".join(map(str.encode, texts)))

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
