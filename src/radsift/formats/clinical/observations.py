"""Answers as FHIR R4 Observations."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from uuid import uuid4

from radsift.formats.json_results import Json

_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
_IMAGING = {"coding": [{"system": f"{_TERMINOLOGY}/observation-category", "code": "imaging"}]}
_BY_MACHINE = {
    "system": f"{_TERMINOLOGY}/v3-ObservationValue",
    "code": "AIAST",
    "display": "Artificial Intelligence asserted",
}
_NOT_IN_STRINGS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def bundle_entries(result: Json, links: Json, model: str) -> Iterator[Json]:
    """An Observation for each answer but `not_mentioned`; or an OperationOutcome, if there is a problem."""
    for resource in _resources(result, links, model):
        yield {"fullUrl": uuid4().urn, "resource": resource}


def _resources(result: Json, links: Json, model: str) -> Iterator[Json]:
    report_id = _string(result["id"])
    if result["problem"]:
        issue = {
            "severity": "error",
            "code": "processing",
            "diagnostics": f"{report_id}: {result['problem']}",
        }
        yield {"resourceType": "OperationOutcome", "issue": [issue]}
        return
    shared = {
        "resourceType": "Observation",
        "meta": {"security": [_BY_MACHINE]},
        "status": "preliminary",
        "category": [_IMAGING],
        # R4 does not let `derivedFrom` point at a DiagnosticReport.
        "focus": [{"type": "DiagnosticReport", "identifier": {"value": report_id}}],
        **links,
        "issued": datetime.now(UTC).isoformat(timespec="seconds"),
        "method": {"text": "Machine-derived from the report's text by radsift"},
        "device": {"display": model},
    }
    for target, answer in result["answers"].items():
        if answer["label"] in (None, "not_mentioned"):
            continue
        parts: list[tuple[str, Json]] = [("needs_review", {"valueBoolean": result["needs_review"]})]
        if answer["confidence"] is not None:
            parts.append(("confidence", {"valueQuantity": {"value": answer["confidence"]}}))
        parts += [(name, {"valueString": answer[name]}) for name in ("certainty", "rule") if answer.get(name)]
        parts += [("evidence", {"valueString": _string(each["text"])}) for each in answer["evidence"]]
        yield shared | {
            "code": {"text": target},
            "valueCodeableConcept": {"text": str(answer["label"])},
            "component": [{"code": {"text": name}, **value} for name, value in parts],
        }


def _string(value: object) -> str:
    """FHIR allows neither control characters nor blank strings."""
    return _NOT_IN_STRINGS.sub(" ", str(value)).strip() or "(blank)"
