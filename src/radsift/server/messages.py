"""What `POST /v1/classify` takes and gives: radsift's own JSON, an HL7 v2 message or a FHIR resource."""

import codecs
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired, TypeVar

from pydantic import BaseModel, Field, StrictInt, TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from radsift.core.reports import ReportBatch
from radsift.core.results import Answer
from radsift.formats import parse_fhir, parse_hl7, problems
from radsift.formats.clinical.documents import Document
from radsift.formats.clinical.fhir import resources
from radsift.formats.reading import checked_text, needs_checking
from radsift.formats.streams import check_encoding

MAX_REPORTS = 50_000
_HL7_HEADER = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|[\r\n\x0b])MSH[^\w\s]")
_Shape = TypeVar("_Shape")


class Report(TypedDict):
    id: NotRequired[Annotated[str | StrictInt | None, Field(description="By default its place, from 1.")]]
    text: str | None


class Reports(TypedDict):
    reports: Annotated[list[Report], Field(max_length=MAX_REPORTS, fail_fast=True)]


class ReportAnswers(BaseModel):
    id: str | int
    answers: dict[str, Answer] = Field(description="By target.")
    needs_review: bool
    problem: str | None = Field(description="Why the report has no labels.")
    fingerprint: str = Field(description="Of the model that answered, and of radsift's version.")


class Results(BaseModel):
    results: list[ReportAnswers] = Field(description="One for each report, in order.")


REPORTS = TypeAdapter(Reports)


@dataclass(frozen=True, repr=False)
class Submission:
    """`ids` are as they were sent. `links` has, by row, the FHIR references that a clinical message gives."""

    ids: list[str | int]
    batch: ReportBatch
    links: dict[int, dict[str, Any]] = field(default_factory=dict)
    other_keys: Collection[str] = ()
    documents: Sequence[Document] = ()


def read_submission(body: bytes, content_type: str) -> Submission:
    if isinstance(value := read_body(body, content_type), Submission):
        return value
    reports = validated(REPORTS, value)["reports"]
    ids = [str(row) if (own := each.get("id")) is None else own for row, each in enumerate(reports, 1)]
    texts, faults = [each["text"] or "" for each in reports], list[str | None]([None]) * len(reports)
    for row in range(len(texts) if needs_checking(texts) else 0):
        texts[row], fault = checked_text(texts[row])
        faults[row] = fault or None
    return Submission(
        ids, ReportBatch(list(map(str, ids)), texts, faults), other_keys=value.keys() - {"reports"}
    )


def is_hl7(body: bytes, content_type: str) -> bool:
    """The content decides the format, as senders label HL7 and FHIR in many ways."""
    return "hl7" in content_type.lower() or bool(_HL7_HEADER.search(body[:1024]))


def read_body(body: bytes, content_type: str) -> Any:
    """A `Submission` from HL7 or FHIR, and else the JSON as it is."""
    if is_hl7(body, content_type):
        return _from_hl7(body, content_type)
    try:
        value = from_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:  # It gives the kind and place of the fault, and no content.
        raise HTTPException(400, f"The body is neither HL7 nor valid JSON in UTF-8: {error}.") from None
    return _from_fhir(body, value) if isinstance(value, dict) and "resourceType" in value else value


def validated(shape: TypeAdapter[_Shape], value: Any) -> _Shape:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        example = '{"reports": [{"id": ..., "text": ...}]}'
        raise HTTPException(422, f"{describe_faults(error.errors())} Send {example}.") from None


def describe_faults(errors: Iterable[Mapping[str, Any]]) -> str:
    """The place and kind of pydantic's first error, without the input that it quotes."""
    error = next(iter(errors))
    return f"{'.'.join(map(str, error['loc'])) or 'body'}: {error['msg']}."


def _from_hl7(body: bytes, content_type: str) -> Submission:
    if len(_HL7_HEADER.findall(body)) > 1:
        raise HTTPException(422, "Send one HL7 message a request. `radsift predict` reads batch files.")
    encoding = named[1] if (named := re.search(r'(?i)charset="?([\w-]{1,20})', content_type)) else None
    if b"\x1b$" in body:  # ISO-2022-JP, as in SS-MIX2, would pass for the client's default charset.
        encoding = None
    if encoding:
        check_encoding(encoding)
    documents = parse_hl7(body, encoding)
    links = [{"subject": {"identifier": _patient(each)}} if each.patient else {} for each in documents]
    return _from_documents(documents, links, "The HL7 message is not an ORU or MDM with an order in it.")


def _patient(document: Document) -> dict[str, Any]:
    return {"value": document.patient} | (
        {"assigner": {"display": document.issuer}} if document.issuer else {}
    )


def _from_fhir(body: bytes, value: dict[str, Any]) -> Submission:
    documents = parse_fhir(body)
    # A report without a resource id is named by its identifier, which is no address on a server.
    addressed = {str(each.get("id")) for _, each in resources(value) if isinstance(each, dict)}
    links: list[dict[str, Any]] = [{} for _ in documents]
    for link, document in zip(links, documents, strict=True):
        if document.id in addressed:
            link["focus"] = [{"reference": str(document.key).removeprefix("fhir|")}]
        if document.patient and not document.patient.startswith("#"):
            link["subject"] = {"reference": document.patient}
    return _from_documents(
        documents, links, "The FHIR resource is no DiagnosticReport or DocumentReference, and holds none."
    )


def _from_documents(documents: list[Document], links: list[dict[str, Any]], if_none: str) -> Submission:
    if not documents:
        raise HTTPException(422, if_none)
    if all((each.problem or "").startswith(problems.UNREADABLE) for each in documents):
        raise HTTPException(400, f"The message is {documents[0].problem}.")
    if len(documents) > MAX_REPORTS:
        raise HTTPException(413, f"A request holds at most {MAX_REPORTS:,} reports.")
    ids = [each.id or str(row) for row, each in enumerate(documents, 1)]
    faults = [each.problem for each in documents]
    batch = ReportBatch(ids, [each.text for each in documents], faults)
    return Submission(list(ids), batch, dict(enumerate(links)), documents=documents)
