"""The routes for other programs."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from radsift.formats.clinical.observations import bundle_entries
from radsift.formats.json_results import Json, results_json
from radsift.server.messages import REPORTS, Results, Submission, read_submission
from radsift.server.service import Service

FHIR = "application/fhir+json"
_SMALL_BYTES = 20_000  # Reading this much costs less than handing it to a thread.
_ENCODED_AT_ONCE = 250


def api_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/classify", response_model=Results, openapi_extra=_CLASSIFY, responses=_REPLIES)
    async def classify(request: Request) -> Response:
        """Label reports, each answer with its confidence and evidence. Nothing is stored.

        The body is a list of reports, one HL7 v2 ORU message, or a FHIR DiagnosticReport or Bundle.
        Offsets count Unicode code points.
        """
        as_fhir, served = _wants_fhir(request), service.current
        body, content_type = await request.body(), request.headers.get("content-type", "")
        if len(body) <= _SMALL_BYTES:
            sent = read_submission(body, content_type)
        else:
            sent = await run_in_threadpool(read_submission, body, content_type)
        if len(sent.batch) == 1:
            return reply(sent, [await served.answerer.answer_one(sent.batch)], as_fhir, served.title)
        results = chain.from_iterable(map(results_json, served.answerer.turns(sent.batch)))
        return await run_in_threadpool(reply, sent, results, as_fhir, served.title)

    def reply(sent: Submission, results: Iterable[Json], as_fhir: bool, model_title: str) -> Response:
        named = ({"id": own} | result for own, result in zip(sent.ids, results, strict=True))
        if not as_fhir:
            return Response(b'{"results":[%b]}' % _joined(named), media_type="application/json")
        entries = _joined(
            entry
            for row, result in enumerate(named)
            for entry in bundle_entries(result, sent.links.get(row, {}), model_title)
        )
        listed = b',"entry":[%b]' % entries if entries else b""  # FHIR allows no empty list.
        return Response(b'{"resourceType":"Bundle","type":"collection"%b}' % listed, media_type=FHIR)

    @router.get("/v1/model")
    def model_card() -> dict[str, Any]:
        """The model's card, as `radsift inspect --json` gives it, with its name and each target's classes."""
        served = service.current
        targets = {target.name: target.classes for target in served.model.task.targets}
        return {"model": served.title, "targets": targets} | served.model.card().to_dict()

    @router.get("/healthz", openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok"}

    return router


def _wants_fhir(request: Request) -> bool:
    asked = request.query_params.get("format")
    if asked not in (None, "json", "fhir"):
        raise HTTPException(422, "format: Input should be 'json' or 'fhir'.")
    return asked == "fhir" if asked else FHIR in request.headers.get("accept", "")


def _joined(values: Iterable[Json]) -> bytes:
    """Encoded in parts, so a large reply is never held as objects."""
    rest = iter(values)
    parts = iter(lambda: list(islice(rest, _ENCODED_AT_ONCE)), [])
    return b",".join(to_json(part)[1:-1] for part in parts)


def _reports_schema() -> Json:
    schema = REPORTS.json_schema()
    schema["properties"]["reports"]["items"] = schema.pop("$defs")["Report"]
    return schema


_CLASSIFY = {
    "parameters": [
        {
            "name": "format",
            "in": "query",
            "description": f"fhir gives a Bundle of Observations, as does the header Accept: {FHIR}.",
            "schema": {"enum": ["json", "fhir"]},
        }
    ],
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": _reports_schema(),
                "example": {"reports": [{"id": "A1", "text": "Small left pleural effusion."}]},
            },
            "x-application/hl7-v2+er7": {"schema": {"type": "string"}},
            FHIR: {"schema": {"type": "object"}},
        },
    },
}
_REPLIES: dict[int | str, Json] = {
    200: {"description": "The answers.", "content": {FHIR: {"schema": {"type": "object"}}}},
    400: {"description": "The body cannot be parsed."},
    401: {"description": "The token is missing or wrong."},
    403: {"description": "The Host or Origin is not this server's."},
    413: {"description": "The body is past the limit."},
    422: {"description": "The body is not of a shape that holds reports."},
}
