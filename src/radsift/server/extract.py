"""`POST /v1/extract`: each report's findings."""

from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import chain

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from radsift import __version__
from radsift.batch.findings import chosen_extractor, extract_batch
from radsift.batch.gatherer import Gatherer
from radsift.core.findings import SPANS, VALUES
from radsift.core.reports import ReportBatch
from radsift.core.results import Span
from radsift.formats.clinical.observations import finding_entries
from radsift.formats.findings import findings_json
from radsift.formats.json_results import Json
from radsift.rules.extractor import finding_names
from radsift.rules.term_pack import listed_terms
from radsift.server.messages import Submission
from radsift.server.replies import REPLIES, TAKES_REPORTS, bundle_reply, json_reply, read_request, wants_fhir

MAX_TERMS = 200
_READ_AT_ONCE = 1000
_KEPT_CHOICES = 16
_CHOICES = {
    "finding": "Only these built-in findings, with their finer kinds: a,b. GET /v1/findings names them.",
    "term": f"Words or phrases of your own, listed as findings: a,b. At most {MAX_TERMS}.",
    "status": f"all, or some of {', '.join(VALUES['status'])}. By default present,uncertain.",
}
_extractor = lru_cache(maxsize=_KEPT_CHOICES)(chosen_extractor)
_Choices = tuple[tuple[str, ...], ...]


def _one_of(name: str) -> str:
    return f"One of {', '.join(VALUES[name])}."


class Finding(BaseModel):
    finding: str
    status: str = Field(description=_one_of("status"))
    certainty: str | None = Field(description=_one_of("certainty"))
    side: str | None = Field(description=_one_of("side"))
    site: str | None = Field(description="In the report's words.")
    size_mm: float | None = Field(description="The largest dimension.")
    prior_size_mm: float | None = Field(description="As quoted from an earlier study.")
    change: str | None = Field(description=_one_of("change"))
    severity: str | None = Field(description=_one_of("severity"))
    evidence: str
    needs_review: bool
    spans: dict[str, Span | None] = Field(description=f"The words behind each of {', '.join(SPANS)}.")


class ReportFindings(BaseModel):
    id: str | int
    findings: list[Finding]
    needs_review: bool
    problem: str | None = Field(description="Why the report was not read.")
    fingerprint: str = Field(description="Of radsift's version and its built-in language tables.")


class Findings(BaseModel):
    results: list[ReportFindings] = Field(description="One for each report, in order.")


router = APIRouter()
_PARAMETERS = [
    {"name": name, "in": "query", "description": about, "schema": {"type": "string"}}
    for name, about in _CHOICES.items()
]


@router.post(
    "/v1/extract",
    response_model=Findings,
    openapi_extra=TAKES_REPORTS | {"parameters": [*_PARAMETERS, *TAKES_REPORTS["parameters"]]},
    responses=REPLIES,
)
async def extract(request: Request) -> Response:
    """List each report's findings, with their sides, sites, sizes and changes. Nothing is stored.

    The body is as for /v1/classify. The served model plays no part. Offsets count Unicode code points.
    """
    as_fhir, sent = wants_fhir(request), await read_request(request)
    # A choice that was passed over would give a list of other findings than the caller believes.
    misplaced = any(key.startswith(tuple(_CHOICES)) for key in sent.other_keys)
    if misplaced or request.query_params.keys() - {*_CHOICES, "format"}:
        raise HTTPException(422, "Choose what to list in the query alone: ?finding=, ?term= and ?status=.")
    findings, terms, status = (tuple(request.query_params.getlist(name)) for name in _CHOICES)
    if len(listed_terms(terms)) > MAX_TERMS:
        raise HTTPException(422, f"A request takes at most {MAX_TERMS} terms. `radsift extract` takes more.")
    choices, batch = (findings, terms, status), sent.batch
    if len(batch) == 1:
        return _reply(sent, [await _gatherer(choices).answer_one(batch)], as_fhir)
    results = chain.from_iterable(map(partial(_listed, choices), batch.parts(_READ_AT_ONCE)))
    return await run_in_threadpool(_reply, sent, results, as_fhir)


@router.get("/v1/findings")
def built_in_findings() -> dict[str, list[str]]:
    """The names of the built-in findings."""
    return {"findings": sorted(finding_names())}


def _listed(choices: _Choices, batch: ReportBatch) -> list[Json]:
    return findings_json(extract_batch(_extractor(*choices), batch))


@lru_cache(maxsize=_KEPT_CHOICES)
def _gatherer(choices: _Choices) -> Gatherer[Json]:
    return Gatherer(lambda batch: run_in_threadpool(_listed, choices, batch))


def _reply(sent: Submission, results: Iterable[Json], as_fhir: bool) -> Response:
    if as_fhir:
        return bundle_reply(sent, results, finding_entries, f"radsift {__version__}")
    return json_reply(sent, results)
