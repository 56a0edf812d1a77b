"""Answers and findings as FHIR R4 Observations."""

import re
from collections.abc import Iterable, Iterator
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
_MILLIMETRES = {"unit": "mm", "system": "http://unitsofmeasure.org", "code": "mm"}
_SIDES = {
    side: {"system": "http://snomed.info/sct", "code": code}
    for side, code in (("left", "7771000"), ("right", "24028007"), ("bilateral", "51440002"))
}
_NOT_IN_STRINGS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def bundle_entries(result: Json, links: Json, model: str) -> Iterator[Json]:
    """An Observation for each answer but `not_mentioned`; or an OperationOutcome, if there is a problem."""
    return _entries(result, links, model, _answers(result))


def finding_entries(result: Json, links: Json, device: str) -> Iterator[Json]:
    """An Observation for each finding. A report with none, or with a problem, has an OperationOutcome."""
    if result["findings"] or result["problem"]:
        return _entries(result, links, device, map(_finding, result["findings"]))
    return iter([_outcome(result, "information", "informational", "no finding listed")])


def _entries(result: Json, links: Json, model: str, observations: Iterable[Json]) -> Iterator[Json]:
    if result["problem"]:
        yield _outcome(result, "error", "processing", result["problem"])
        return
    shared = {
        "resourceType": "Observation",
        "meta": {"security": [_BY_MACHINE]},
        "status": "preliminary",
        "category": [_IMAGING],
        # R4 does not let `derivedFrom` point at a DiagnosticReport.
        "focus": [{"type": "DiagnosticReport", "identifier": {"value": _string(result["id"])}}],
        **links,
        "issued": datetime.now(UTC).isoformat(timespec="seconds"),
        "method": {"text": "Machine-derived from the report's text by radsift"},
        "device": {"display": model}
        | ({"identifier": {"value": result["fingerprint"]}} if "fingerprint" in result else {}),
    }
    for own in observations:
        yield _entry(shared | own)


def _outcome(result: Json, severity: str, code: str, message: str) -> Json:
    issue = {"severity": severity, "code": code, "diagnostics": f"{_string(result['id'])}: {message}"}
    return _entry({"resourceType": "OperationOutcome", "issue": [issue]})


def _entry(resource: Json) -> Json:
    return {"fullUrl": uuid4().urn, "resource": resource}


def _answers(result: Json) -> Iterator[Json]:
    for target, answer in result["answers"].items():
        if answer["label"] in (None, "not_mentioned"):
            continue
        parts: list[tuple[str, Json]] = [("needs_review", {"valueBoolean": answer["needs_review"]})]
        if answer["confidence"] is not None:
            parts.append(("confidence", {"valueQuantity": {"value": answer["confidence"]}}))
        words = ("certainty", "rule", "review_reason")
        parts += [(name, {"valueString": answer[name]}) for name in words if answer.get(name)]
        parts += [("evidence", {"valueString": _string(each["text"])}) for each in answer["evidence"]]
        yield _observed(target, str(answer["label"]), parts)


def _finding(found: Json) -> Json:
    side, site = found["side"], found["site"]
    parts: list[tuple[str, Json]] = [("needs_review", {"valueBoolean": found["needs_review"]})]
    if side:
        parts.append(("side", {"valueCodeableConcept": {"coding": [_SIDES[side]], "text": side}}))
    parts += [
        (name, {"valueQuantity": {"value": found[name], **_MILLIMETRES}})
        for name in ("size_mm", "prior_size_mm")
        if found[name] is not None
    ]
    parts += [
        (name, {"valueString": _string(found[name])})
        for name in ("certainty", "change", "severity", "evidence")
        if found[name]
    ]
    observation = _observed(_string(found["finding"]), found["status"], parts)
    if side or site:
        # Many viewers show no components, so the site must tell the side by itself.
        is_told = not side or side in (site or "").lower().split()
        observation["bodySite"] = {"text": _string(site if is_told else f"{site} ({side})" if site else side)}
    return observation


def _observed(code: str, value: str, parts: Iterable[tuple[str, Json]]) -> Json:
    return {
        "code": {"text": code},
        "valueCodeableConcept": {"text": value},
        "component": [{"code": {"text": name}, **part} for name, part in parts],
    }


def _string(value: object) -> str:
    """FHIR allows neither control characters nor blank strings."""
    return _NOT_IN_STRINGS.sub(" ", str(value)).strip() or "(blank)"
