"""`POST /v1/followups`: the tests that each report recommends."""

from dataclasses import replace
from datetime import date
from typing import Annotated, NotRequired

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, StrictInt, TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from radsift.core.followups import SPANS
from radsift.core.results import Span
from radsift.extraction.intervals import TESTS
from radsift.rules.tracking import STATUSES, WAIT_DAYS, followups
from radsift.server.messages import Submission
from radsift.server.replies import REPLIES, TAKES_REPORTS, json_reply, read_request


class _Study(TypedDict):
    date: NotRequired[str | StrictInt | None]
    patient: NotRequired[str | StrictInt | None]
    exam: NotRequired[str | None]


class _Studies(TypedDict):
    reports: list[_Study]


_STUDIES = TypeAdapter(_Studies)


class Choices(BaseModel, extra="forbid"):
    as_of: str | None = Field(None, description="The day on which follow-ups are judged. Today by default.")
    date_order: str | None = Field(None, description="dmy, mdy or ymd, where 03/04/25 could be any.")
    wait_days: int = Field(WAIT_DAYS, ge=0, le=36_500, description="When a test with no interval is overdue.")


class FollowUp(BaseModel):
    test: str = Field(description=f"One of {', '.join(TESTS[1:])}.")
    months_min: float | None
    months_max: float | None
    due: date | None
    conditional: bool
    finding: str | None
    evidence: str
    needs_review: bool
    spans: dict[str, Span | None] = Field(description=f"The words behind each of {', '.join(SPANS)}.")
    status: str | None = Field(description=f"With patients, one of {', '.join(STATUSES)}.")
    done_by: str | int | None = Field(description="The id of the later report.")
    done_on: date | None
    as_of: date | None


class Result(BaseModel):
    id: str | int
    followups: list[FollowUp]
    needs_review: bool
    problem: str | None
    fingerprint: str = Field(description="Of radsift's version and its built-in language tables.")


class FollowUps(BaseModel):
    results: list[Result] = Field(description="One for each report, in order.")


router = APIRouter()


@router.post(
    "/v1/followups",
    response_model=FollowUps,
    openapi_extra={"requestBody": TAKES_REPORTS["requestBody"]},
    responses=REPLIES | {200: {"description": "The follow-ups."}},
)
async def list_followups(request: Request, choices: Annotated[Choices, Query()]) -> Response:
    """List the tests that each report recommends. Nothing is stored.

    The body is as for /v1/classify. In JSON, a report may also have a `date`, a `patient` and an `exam` (the
    study's name). Later studies are looked for in the same request. The served model plays no part.
    """
    sent = await read_request(request)
    if sent.other_keys:
        raise HTTPException(
            422, "Give as_of, date_order and wait_days in the query, and only `reports` in the body."
        )
    return await run_in_threadpool(_reply, sent, await request.body(), choices)


def _reply(sent: Submission, body: bytes, choices: Choices) -> Response:
    studies = [] if sent.links else _STUDIES.validate_json(body.decode("utf-8-sig"))["reports"]
    dates, patients, exams = (
        [each.get(key) for each in studies] if any(key in each for each in studies) else None
        for key in ("date", "patient", "exam")
    )
    batch = sent.batch
    found = followups(batch.usable_texts, dates, patients, exams=exams, ids=batch.ids, **choices.model_dump())
    found = replace(found, problems=batch.problems_or(found.problems))
    as_sent = dict(zip(batch.ids, sent.ids, strict=True))
    return json_reply(sent, found.to_json(as_sent))
