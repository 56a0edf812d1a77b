"""FHIR DiagnosticReport resources, alone or in a Bundle."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status, judge_text, reads_as_addendum
from radsift.formats.clinical.markup import html_text
from radsift.formats.json_files import parse_json
from radsift.formats.problems import Unreadable
from radsift.formats.streams import decode

Resource = dict[str, Any]
Finder = Callable[[str], Resource | None]

_STATUSES = {
    **dict.fromkeys(("registered", "partial", "preliminary"), Status.PRELIMINARY),
    **dict.fromkeys(("amended", "corrected", "appended"), Status.CORRECTED),
    **dict.fromkeys(("cancelled", "entered-in-error"), Status.WITHDRAWN),
}
_LABORATORY = {"LAB", "CH", "HM", "MB", "SP", "PAT", "LP7839-6", "LP29693-6"}
_RADIOLOGY = {"RAD", "LP29684-5"}
_FIELD_DUMP = re.compile(r"Generated Narrative|hapiHeaderText|hapiPropertyTable")
_NO_TEXT = "it has no conclusion, narrative, text attachment or results at hand; PDFs and links are not read"


def parse_fhir(data: bytes) -> list[Document]:
    """The reports in one JSON resource or Bundle."""
    if len(data) > limits.JSON_BYTES:
        return [Document("", problem=problems.TOO_LARGE)]
    return list(fhir_documents(parse_json(decode(data, "utf-8")), lambda reference: None))


def fhir_documents(value: Any, find_elsewhere: Finder) -> Iterator[Document]:
    """`find_elsewhere` looks outside the value for a reference such as `Observation/7`."""
    found = list(resources(value))
    nearby = {
        name: each for url, each in found if isinstance(each, dict) for name in (url, reference_to(each))
    }

    def find(reference: str) -> Resource | None:
        short = "/".join(reference.split("/_history")[0].split("/")[-2:])
        return nearby.get(reference) or nearby.get(short) or find_elsewhere(short)

    for _, resource in found:
        if isinstance(resource, Unreadable):
            yield Document("", problem=str(resource))
        elif resource["resourceType"] == "DiagnosticReport":
            try:
                yield _document(resource, find)
            except (AttributeError, AssertionError, LookupError, TypeError, ValueError):
                problem = f"{problems.UNREADABLE}a field or attachment of the DiagnosticReport is malformed"
                yield Document(str(resource.get("id") or "")[:64], problem=problem)


def resources(value: Any, url: str = "", depth: int = 0) -> Iterator[tuple[str, Resource | Unreadable]]:
    """Each resource in a value, out of any Bundles, with its full URL."""
    if depth > limits.NESTING:
        yield url, Unreadable(problems.TOO_DEEP)
    elif not isinstance(value, dict) or "resourceType" not in value:
        yield url, value if isinstance(value, Unreadable) else Unreadable(f"{problems.UNREADABLE}not FHIR")
    elif value["resourceType"] == "Bundle":
        for entry in _items(value, "entry"):
            if "resource" in entry:
                yield from resources(entry["resource"], str(entry.get("fullUrl")), depth + 1)
            for request in _items(entry, "request"):
                kind, _, name = str(request.get("url")).partition("/")
                if request.get("method") == "DELETE":  # As in a bulk export's `deleted` files.
                    yield url, {"resourceType": kind, "id": name.split("/")[0], "status": "cancelled"}
    else:
        yield url, value


def reference_to(resource: Resource) -> str:
    return f"{resource['resourceType']}/{resource.get('id')}"


def _document(report: Resource, find_outside: Finder) -> Document:
    contained = {f"#{each.get('id')}": each for each in _items(report, "contained")}

    def find(reference: str) -> Resource | None:
        return contained.get(reference) or (find_outside(reference) if reference else None)

    status = _STATUSES.get(report.get("status", ""), Status.FINAL)
    text, problem = judge_text(_fullest_text(report, find), status, _NO_TEXT)
    codes = {code.get("code") for each in _items(report, "category") for code in _items(each, "coding")}
    if codes & _LABORATORY and not codes & _RADIOLOGY:
        problem = problem or f"{problems.NOT_RADIOLOGY}its category is laboratory or pathology"
    identifier = next((each.get("value") for each in _items(report, "identifier")), None)
    report_id, meta = str(report.get("id") or identifier or ""), report.get("meta") or {}
    return Document(
        id=report_id,
        text=text,
        problem=problem,
        key=f"fhir|{report_id}" if report_id else None,
        status=status,
        revision=int(number) if re.fullmatch(r"\d{1,18}", number := meta.get("versionId") or "") else None,
        time=_seconds(meta.get("lastUpdated") or report.get("issued")),
        is_addendum=reads_as_addendum(text),
        patient=str((report.get("subject") or {}).get("reference") or "") or None,
    )


def _fullest_text(report: Resource, find: Finder) -> str:
    """The sources are copies of each other, so one is taken. A conclusion that it lacks is added."""
    forms = [_attachment(form, find) for form in _items(report, "presentedForm")]
    results = _observations(_items(report, "result"), find)
    conclusion = (report.get("conclusion") or "").strip()
    fullest = max([*forms, results], key=len)
    narrative = _narrative(report)
    text = narrative if len(narrative) > 2 * len(fullest) else fullest
    if not text or not conclusion:
        return text or conclusion
    if _letters(conclusion) in _letters(text):
        return text
    if _letters(text) in _letters(conclusion):
        return conclusion
    heading = "" if re.match("(?i)impression|conclusion", conclusion) else "IMPRESSION: "
    return f"{text}\n{heading}{conclusion}"


def _narrative(report: Resource) -> str:
    """A narrative that a server made from the fields holds the patient's name and nothing new."""
    markup = (report.get("text") or {}).get("div") or ""
    text = html_text(markup) if markup and not _FIELD_DUMP.search(markup) else ""
    name = (report.get("subject") or {}).get("display") or ""
    return re.sub(rf"\b{re.escape(name)}\b", "XXXX", text) if text and len(name) > 3 else text


def _attachment(form: Resource, find: Finder) -> str:
    form = form if form.get("data") else find(form.get("url") or "") or {}
    kind = (form.get("contentType") or "text/plain").lower()
    if not form.get("data") or not ("html" in kind or kind.startswith(("text/plain", "text/markdown"))):
        return ""
    charset = re.search(r'charset="?([\w-]+)', kind)
    encoding = charset and {"shift_jis": "cp932", "windows-31j": "cp932"}.get(charset[1], charset[1])
    text = decode(base64.b64decode("".join(form["data"].split()), validate=True), encoding)
    return html_text(text) if "html" in kind else text


def _observations(references: list[Resource], find: Finder) -> str:
    """`name: value` for each result and member of one. Each is read once, so links may form a loop."""
    lines, seen, waiting = [], set(), references[::-1]
    while waiting:
        reference = waiting.pop().get("reference") or ""
        result = None if reference in seen else find(reference)
        seen.add(reference)
        if not result or _STATUSES.get(result.get("status", "")) is Status.WITHDRAWN:
            continue
        for part in (result, *_items(result, "component")):
            amount = part.get("valueQuantity") or {}
            value = (
                part.get("valueString")
                or _concept(part.get("valueCodeableConcept"))
                or f"{amount.get('value', '')} {amount.get('unit', '')}".strip()
            )
            if value:
                lines.append(f"{name}: {value}" if (name := _concept(part.get("code"))) else value)
        waiting += _items(result, "hasMember")[::-1]
    return "\n".join(lines)


def _concept(concept: Resource | None) -> str:
    displays = (code.get("display") for code in _items(concept or {}, "coding"))
    return str((concept or {}).get("text") or next(filter(None, displays), ""))


def _items(resource: Resource, name: str) -> list[Resource]:
    """A repeating field. Before R4, some held one object in place of a list."""
    value = resource.get(name)
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _seconds(stamp: Any) -> float | None:
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(stamp)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
