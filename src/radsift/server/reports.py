"""`/v1/reports`: storing reports, and fetching the answers and decisions that are new."""

import sqlite3
import time
from datetime import datetime
from typing import Annotated, Literal, NotRequired

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, Field, StrictInt, StringConstraints, TypeAdapter
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from radsift.core.errors import InputError
from radsift.core.task import Label
from radsift.formats import problems
from radsift.formats.clinical.documents import STATUS_ONLY, Document, Status, judge_text, reads_as_addendum
from radsift.formats.json_results import Json
from radsift.formats.reading import checked_text
from radsift.server.arrivals import hl7_arrivals, why_refused
from radsift.server.messages import MAX_REPORTS, ReportAnswers, Submission, is_hl7, read_body, validated
from radsift.server.replies import REPLIES, request_body
from radsift.server.service import Service
from radsift.worklist.fetching import changed_since, fetched
from radsift.worklist.listing import Number
from radsift.worklist.receiving import Arrival, Outcome, Receipt, TooManyVersions, digest_of, receive

MOST_FETCHED = 5000
_STATUSES = {each.name.lower(): each for each in Status} | {
    "addendum": Status.CORRECTED,
    "cancelled": Status.WITHDRAWN,
}
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Report(TypedDict):
    id: _Name | StrictInt
    text: NotRequired[str | None]
    status: NotRequired[Literal["preliminary", "final", "corrected", "addendum", "withdrawn", "cancelled"]]
    time: NotRequired[Annotated[AwareDatetime, Field(description="Of this version. By default, now.")]]
    source: NotRequired[Annotated[_Name, Field(description="Keeps the ids of two systems apart.")]]
    patient: NotRequired[
        Annotated[_Name | StrictInt | None, Field(description="Stored with --keep-patient.")]
    ]
    date: NotRequired[Annotated[_Name | None, Field(description="Of the study.")]]
    exam: NotRequired[Annotated[_Name | None, Field(description="The study's name, such as CT CHEST.")]]


class Reports(TypedDict):
    reports: Annotated[list[Report], Field(max_length=MAX_REPORTS, fail_fast=True)]


class Stored(BaseModel):
    id: str
    number: int = Field(description="Names the report through all its versions.")
    outcome: Outcome


class Receipts(BaseModel):
    reports: list[Stored] = Field(description="One for each report, in order.")


class Decided(BaseModel):
    label: Label
    time: datetime
    reviewer: str | None


class StoredReport(ReportAnswers):
    number: int
    status: str | None = Field(description="preliminary, final, corrected, withdrawn or removed.")
    received: datetime | None = Field(description="When the last change arrived. Null for an upload.")
    revision: int = Field(description="1, and one more for each change of the text.")
    text: str | None = Field(None, description="Only if asked for.")
    reviewed: bool
    decisions: dict[str, Decided] = Field(description="By target.")
    outdated: dict[str, Decided] | None = Field(description="The last decisions on an earlier text.")


class Changes(BaseModel):
    reports: list[StoredReport]
    next: int = Field(description="The `after` of the next call.")
    more: bool = Field(description="Whether more are ready now.")


_REPORTS = TypeAdapter(Reports)
_REASONS = {400: "unreadable", 413: "too_large", 422: "unreadable", 503: "not_stored"}
_STORING: dict[int | str, Json] = REPLIES | {
    200: {"description": "All the reports are on the disk."},
    503: {"description": "The database cannot be written to. Send it again."},
}


def report_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post(
        "/v1/reports",
        response_model=Receipts,
        openapi_extra={"requestBody": request_body(_REPORTS)},
        responses=_STORING,
    )
    async def store(request: Request) -> Response:
        """Store reports in the worklist, all or none. They are labelled in the background.

        The body is a list of reports, one HL7 v2 ORU or MDM message, or FHIR. A report that is sent again is
        stored once, and a new version changes the stored one.
        """
        sender = request.client and request.client.host
        try:
            body, content_type = await request.body(), request.headers.get("content-type", "")
            return await run_in_threadpool(take, body, content_type, sender)
        except (HTTPException, InputError) as error:
            reason = _REASONS[getattr(error, "status_code", 422)]
            reason = "too_many_versions" if isinstance(error, TooManyVersions) else reason
            service.monitor.refused("http", reason, sender=sender)
            raise

    def take(body: bytes, content_type: str, sender: str | None) -> Response:
        began, arrivals = time.monotonic(), _arrivals(body, content_type)
        try:
            with service.database.writing() as db:
                receipts: list[Receipt] = [receive(db, each, service.keeps_patient) for each in arrivals]
        except sqlite3.OperationalError as error:
            raise HTTPException(503, f"The reports could not be stored ({error}). Send them again.") from None
        service.current.intake.wake(is_arrival=True)
        service.monitor.taken("http", receipts, time.monotonic() - began, sender=sender)
        stored = zip(arrivals, receipts, strict=True)
        return _json({"reports": [{"id": each.document.id, **own._asdict()} for each, own in stored]})

    @router.get("/v1/reports", response_model=Changes)
    def changes(
        request: Request,
        after: Annotated[Number, Query(description="The `next` of the last call.")] = 0,
        limit: Annotated[int, Query(ge=1, le=MOST_FETCHED)] = 500,
        text: Annotated[bool, Query(description="Also give each report's text.")] = False,
    ) -> Response:
        """The reports whose answers, decisions or status are new since the last call, as they now stand."""
        if request.query_params.keys() - {"after", "limit", "text"}:
            raise HTTPException(422, "The query takes only after, limit and text.")
        return _json(changed_since(service.current.worklist, after, limit, text))

    @router.get("/v1/reports/{number}", response_model=StoredReport)
    def report(number: Number) -> Response:
        """One report with its text, answers and decisions. 404 until it is labelled."""
        with service.database.reading() as db:
            return _json(fetched(service.current.worklist, db, number, with_text=True))

    return router


def _json(value: Json) -> Response:
    return Response(to_json(value), media_type="application/json")


def _arrivals(body: bytes, content_type: str) -> list[Arrival]:
    if not isinstance(sent := read_body(body, content_type), Submission):
        arrivals = list(map(_arrival, validated(_REPORTS, sent)["reports"]))
    elif is_hl7(body, content_type):
        arrivals = hl7_arrivals(body, sent.documents)
    else:
        arrivals = [Arrival(each, digest_of(each)) for each in sent.documents]
    for place, each in enumerate(arrivals, 1):
        if cause := why_refused(each.document):
            raise HTTPException(400, f"Nothing was stored, as report {place} is {cause}.")
    return arrivals


def _arrival(report: Report) -> Arrival:
    kind, report_id = report.get("status", "final"), str(report["id"])
    text, fault = checked_text(report.get("text") or "")
    status = _STATUSES[kind]
    _, problem = judge_text(
        text,
        status,
        [fault] if fault else [],
        STATUS_ONLY if "status" in report else f"{problems.NO_TEXT}it is empty",
    )
    key = f"json|{to_json([report.get('source'), report_id]).decode()}"
    moment = report["time"].timestamp() if "time" in report else None
    document = Document(
        report_id,
        text,
        problem,
        key,
        status,
        time=moment or time.time(),
        is_addendum=kind == "addendum" or reads_as_addendum(text),
        patient="" if (patient := report.get("patient")) is None else str(patient),
        date=report.get("date") or "",
        procedure=report.get("exam") or "",
    )
    return Arrival(document, digest_of(document._replace(time=moment)))
