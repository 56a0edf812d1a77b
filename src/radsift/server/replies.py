"""What the routes that take reports share: reading the request, and replying in JSON or FHIR."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from typing import Any

from fastapi import Request, Response
from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from radsift.batch.model_pickle import fingerprint_model
from radsift.formats.json_results import Json
from radsift.server.messages import REPORTS, Submission, read_submission
from radsift.text.corpus import make_analyser

FHIR = "application/fhir+json"
_SMALL_BYTES = 20_000  # Reading this much costs less than handing it to a thread.
_ENCODED_AT_ONCE = 250


async def read_request(request: Request) -> Submission:
    body, content_type = await request.body(), request.headers.get("content-type", "")
    if len(body) <= _SMALL_BYTES:
        return read_submission(body, content_type)
    return await run_in_threadpool(read_submission, body, content_type)


def json_reply(sent: Submission, results: Iterable[Json]) -> Response:
    return encoded_reply(_joined(_named(sent, results)))


def encoded_reply(results: bytes) -> Response:
    return Response(b'{"results":[%b]}' % results, media_type="application/json")


def bundle_reply(
    sent: Submission,
    results: Iterable[Json],
    entries: Callable[[Json, Json, str], Iterable[Json]],
    device: str,
) -> Response:
    """`entries` gives those of one result, from its FHIR references and the name of what made it."""
    joined = _joined(
        entry
        for row, result in enumerate(_named(sent, results))
        for entry in entries(result, sent.links.get(row, {}), device)
    )
    listed = b',"entry":[%b]' % joined if joined else b""  # FHIR allows no empty list.
    return Response(b'{"resourceType":"Bundle","type":"collection"%b}' % listed, media_type=FHIR)


def _named(sent: Submission, results: Iterable[Json]) -> Iterable[Json]:
    """A result without a model's fingerprint is from the built-in rules."""
    named = zip(sent.ids, results, strict=True)
    return ({"id": own, **each, "fingerprint": each.get("fingerprint") or _of_rules()} for own, each in named)


@cache
def _of_rules() -> str:
    return fingerprint_model(make_analyser())


def wants_fhir(request: Request) -> bool:
    asked = request.query_params.get("format")
    if asked not in (None, "json", "fhir"):
        raise HTTPException(422, "format: Input should be 'json' or 'fhir'.")
    return asked == "fhir" if asked else FHIR in request.headers.get("accept", "")


def _joined(values: Iterable[Json]) -> bytes:
    """Encoded in parts, so a large reply is never held as objects."""
    rest = iter(values)
    parts = iter(lambda: list(islice(rest, _ENCODED_AT_ONCE)), [])
    return b",".join(to_json(part)[1:-1] for part in parts)


def request_body(reports: TypeAdapter[Any]) -> Json:
    """For OpenAPI: a list of reports of this shape, or HL7, or FHIR."""
    schema = reports.json_schema()
    schema["properties"]["reports"]["items"] = schema.pop("$defs")["Report"]
    example = {"reports": [{"id": "A1", "text": "Small left pleural effusion."}]}
    return {
        "required": True,
        "content": {
            "application/json": {"schema": schema, "example": example},
            "x-application/hl7-v2+er7": {"schema": {"type": "string"}},
            FHIR: {"schema": {"type": "object"}},
        },
    }


TAKES_REPORTS: Json = {
    "parameters": [
        {
            "name": "format",
            "in": "query",
            "description": f"fhir gives a Bundle of Observations, as does the header Accept: {FHIR}.",
            "schema": {"enum": ["json", "fhir"]},
        }
    ],
    "requestBody": request_body(REPORTS),
}
REPLIES: dict[int | str, Json] = {
    200: {"description": "The answers.", "content": {FHIR: {"schema": {"type": "object"}}}},
    400: {"description": "The body cannot be parsed."},
    401: {"description": "The token is missing or wrong."},
    403: {"description": "The Host or Origin is not this server's."},
    413: {"description": "The body is past the limit."},
    422: {"description": "The body is not of a shape that holds reports."},
}
