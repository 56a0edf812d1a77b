"""FHIR DiagnosticReport and DocumentReference resources, alone or in a Bundle."""

import base64
import re
from collections.abc import Callable, Iterator
from typing import Any

from radsift.formats import limits, problems
from radsift.formats.attachments import text_of
from radsift.formats.clinical import documents
from radsift.formats.clinical.documents import Document, Status
from radsift.formats.json_files import parse_json
from radsift.formats.markup import html_text
from radsift.formats.problems import Unreadable
from radsift.formats.sections import (
    BACKGROUND,
    Part,
    adds_to,
    report_text,
    section_of,
    statement,
    without_copies,
)
from radsift.formats.streams import decode

Resource = dict[str, Any]
Finder = Callable[[str], Resource | None]

LINKED = ("Observation", "Binary", "ImagingStudy", "ServiceRequest", "Composition")
_STATUSES = {
    **dict.fromkeys(("registered", "partial", "preliminary"), Status.PRELIMINARY),
    **dict.fromkeys(("amended", "corrected", "appended", "modified"), Status.CORRECTED),
    **dict.fromkeys(("cancelled", "entered-in-error"), Status.WITHDRAWN),
}
_NOT_RADIOLOGY = {
    *("LAB", "CH", "HM", "MB", "SP", "PAT", "LP7839-6", "LP29693-6", "11502-2", "11526-1"),
    *("11488-4", "18842-5", "34117-2", "11506-3", "34111-5", "11504-8", "34133-9"),  # Clinical notes.
}
_RADIOLOGY = {"RAD", "LP29684-5", "18748-4"}
_MODALITIES = {"CT", "MR", "US", "CR", "DX", "MG", "NM", "PT", "XA", "RF", "NMR", "NMS", "RUS", "RX"}
_CLOSING_FIELDS = {"conclusion", "conclusionCode", "codedDiagnosis", "note"}
_CHARSET = re.compile(r'charset="?([\w-]+)')
_FIELD_DUMP = re.compile(r"Generated Narrative|hapiHeaderText|hapiPropertyTable")
_NO_TEXT = f"{problems.NO_TEXT}it has no conclusion, narrative, attachment or results in the input"
_ELSEWHERE = f"{problems.INCOMPLETE}an attachment or result is not in the input, and links are not followed"


def parse_fhir(data: bytes) -> list[Document]:
    """The reports in one JSON resource or Bundle."""
    if len(data) > limits.JSON_BYTES:
        return [Document("", problem=problems.TOO_LARGE)]
    return list(fhir_documents(parse_json(decode(data, "utf-8")), lambda reference: None))


def fhir_documents(value: Any, find_elsewhere: Finder, with_details: bool = True) -> Iterator[Document]:
    """`find_elsewhere` looks outside the value for a reference such as `Observation/7`."""
    found = list(resources(value))
    nearby = {
        name: each for url, each in found if isinstance(each, dict) for name in (url, reference_to(each))
    }

    def find(reference: str) -> Resource | None:
        return nearby.get(reference) or nearby.get(short := _short(reference)) or find_elsewhere(short)

    for _, resource in found:
        if isinstance(resource, Unreadable):
            yield Document("", problem=str(resource))
        elif resource["resourceType"] in ("DiagnosticReport", "DocumentReference"):
            try:
                yield _Report(resource, find).document(with_details)
            except (AttributeError, AssertionError, LookupError, TypeError, ValueError, RecursionError):
                problem = f"{problems.UNREADABLE}a field or attachment of the report is malformed"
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


class _Report:
    """A DiagnosticReport or DocumentReference, and the problems of what it has that cannot be read."""

    def __init__(self, resource: Resource, find: Finder) -> None:
        self._resource, self._find = resource, find
        self._contained = {f"#{each.get('id')}": each for each in _items(resource, "contained")}
        self._faults: list[str] = []

    def document(self, with_details: bool) -> Document:
        report = self._resource
        subject, meta, own_status = (
            report.get("subject") or {},
            report.get("meta") or {},
            report.get("status"),
        )
        status = _STATUSES.get(own_status or "", _STATUSES.get(report.get("docStatus", ""), Status.FINAL))
        raw, faults = report_text(self._parts()), self._faults
        codes = _codes(*_items(report, "category", "type", "class"))
        if _NOT_RADIOLOGY.intersection(codes) and not _RADIOLOGY.intersection(codes):
            faults.insert(0, documents.NOT_RADIOLOGY)
        if _ELSEWHERE in faults and not raw:
            faults.insert(0, _NO_TEXT)
        faults += [documents.OBSOLETE] * (own_status == "superseded")
        text, problem = documents.judge_text(raw, status, faults, _NO_TEXT)
        report_id = str(report.get("id") or [*_items(report, "identifier"), {}][0].get("value", ""))
        person = {} if subject.get("reference") else subject.get("identifier") or {}
        links = {"appends": "", "replaces": ""}
        for link in _items(report, "relatesTo"):
            code = "".join(_codes(link["code"])[:1]) if isinstance(link["code"], dict) else link["code"]
            links[code] = f"{links.get(code, '')}\nfhir|{_short(link['target'].get('reference', ''))}".strip()
        return Document(
            id=report_id,
            text=text,
            problem=problem,
            key=f"fhir|{report['resourceType']}/{report_id}" if report_id else None,
            status=status,
            revision=int(number)
            if (number := meta.get("versionId", "")).isdecimal() and not number[18:]
            else None,
            time=documents.seconds(meta.get("lastUpdated") or report.get("issued") or report.get("date", "")),
            is_addendum=documents.reads_as_addendum(text),
            parent=links["appends"].partition("\n")[0],
            replaces=links["replaces"],
            patient=str(subject.get("reference") or person.get("value") or ""),
            issuer=str(person.get("system") or ""),
            **(self._details() if with_details else {}),
        )

    def _details(self) -> dict[str, Any]:
        """The accession, date, modality and procedure, from the report or else its order or study."""
        report, context = self._resource, [*_items(self._resource, "context"), {}][0]
        links = _items(report, "imagingStudy", "study", "basedOn") + _items(context, "related")
        places = [
            report,
            context,
            *links,
            *filter(None, (self._linked(link.get("reference")) for link in links)),
        ]
        places += [series for place in places for series in _items(place, "series")]
        numbers = [
            (_codes(*_items(each, "type")), each) for place in places for each in _items(place, "identifier")
        ]
        accessions = (
            each.get("value") for kind in ("ACSN", "FILL") for kinds, each in numbers if kind in kinds
        )
        codes = _codes(*(each for place in places for each in _items(place, "modality", "category", "event")))
        periods = (
            each.get("start") for place in places for each in _items(place, "effectivePeriod", "period")
        )
        times = (report.get("effectiveDateTime"), *periods, *(place.get("started") for place in places))
        return {
            "accession": str(next(filter(None, accessions), "")),
            "date": documents.first_date(*filter(None, (*times, report.get("issued"), report.get("date")))),
            "modality": next(filter(_MODALITIES.__contains__, codes), ""),
            "procedure": _concept(report.get("code") or report.get("type")),
        }

    def _parts(self) -> list[Part]:
        """The report may be there in several forms."""
        report, forms = self._resource, []
        for form in _items(report, "presentedForm", "content"):
            forms += (
                [[("", text)]] if (text := self._attachment(form.get("attachment", form))).strip() else []
            )
        unread, results = len(self._faults), list(self._results()) if "result" in report else []
        for link in _items(report, "composition"):
            results += self._sections(self._linked(link.get("reference")) or {}, "")
        # By the standard, each attachment is the whole report, and a narrative has all the results.
        if forms:
            self._faults.clear()
        if narrative := _narrative(report):
            longest = max(sum(len(text) for _, text in each) for each in (*forms, results))
            if len(narrative) > 2 * longest or report["text"].get("status") == "additional":
                forms.append([("", narrative)])
                del self._faults[unread:]
        parts = without_copies([*forms, results])
        return parts if _CLOSING_FIELDS.isdisjoint(report) else self._concluded(parts)

    def _concluded(self, parts: list[Part]) -> list[Part]:
        report, whole = self._resource, "\n".join(text for _, text in parts)
        conclusion = (report.get("conclusion") or "").strip()
        if conclusion and len(conclusion) >= len(whole) and not adds_to(conclusion, whole):
            parts, whole = [("", conclusion)], conclusion
        # Codes stand for the conclusion, so they need words only where it has none.
        words = _concept if conclusion or re.search("(?i)impression|conclusion", whole) else self._finding
        codes = (
            words(each.get("concept", each)) for each in _items(report, "conclusionCode", "codedDiagnosis")
        )
        more = [*(("IMPRESSION", text) for text in (conclusion, *codes)), *_notes(report, "")]
        return parts + [part for part in more if part[1] and adds_to(whole, part[1])]

    def _linked(self, reference: str | None) -> Resource | None:
        return self._contained.get(reference) or self._find(reference) if reference else None

    def _attachment(self, form: Resource) -> str:
        kind, is_link = (form.get("contentType") or "").lower(), not form.get("data") and form.get("url")
        form = self._linked(form["url"]) or {} if is_link else form
        if not (data := form.get("data") or form.get("content")):
            self._faults += [_ELSEWHERE] * bool(is_link)
            return ""
        kind = kind or (form.get("contentType") or "").lower()
        charset = _CHARSET.search(kind)
        encoding = charset and {"shift_jis": "cp932", "windows-31j": "cp932"}.get(charset[1], charset[1])
        try:
            return text_of(base64.b64decode("".join(data.split()), validate=True), kind, encoding)
        except Unreadable as error:
            self._faults.append(str(error))
            return ""

    def _sections(self, parent: Resource, heading: str) -> Iterator[Part]:
        for section in _items(parent, "section"):
            own = (
                heading
                if heading in BACKGROUND
                else section_of(section.get("title", ""), *_codes(*_items(section, "code")))
            )
            yield own or heading, _narrative(section)
            yield from self._sections(section, own or heading)

    def _results(self) -> Iterator[Part]:
        """Each result and member of one. Each is read once, so links may form a loop."""
        seen, waiting = set(), [(link, "") for link in reversed(_items(self._resource, "result"))]
        while waiting:
            link, above = waiting.pop()
            if (reference := link.get("reference")) in seen:
                continue
            seen.add(reference)
            if not (result := self._linked(reference)):
                self._faults.append(_ELSEWHERE)
            elif _STATUSES.get(result.get("status", "")) is not Status.WITHDRAWN:
                name, value = _concept(result.get("code")), self._value(result)
                own = section_of(name, *_codes(*_items(result, "code")))
                heading = above if above in BACKGROUND else own or above
                details = [
                    (_concept(each.get("code")), self._value(each)) for each in _items(result, "component")
                ]
                verdicts = map(self._finding, _items(result, "interpretation"))
                details += [("Interpretation" if value else "Presence", each) for each in verdicts]
                details = [each for each in details if each[1]]
                if value or details:
                    details += [("Site", _concept(each)) for each in _items(result, "bodySite")]
                    is_plain = own and (
                        own in BACKGROUND or details or not re.match(own, name, re.IGNORECASE)
                    )
                    yield heading, statement("" if is_plain else name, value, details)
                yield from _notes(result, heading)
                members = _items(result, "hasMember") + [each["target"] for each in _items(result, "related")]
                waiting += [(member, heading) for member in reversed(members)]

    def _value(self, result: Resource) -> str:
        key = next((key for key in result if key.startswith("value")), "")
        kind, value = key[5:], result.get(key, "")
        match kind:
            case "Boolean":
                return "present" if value in (True, "true") else "absent"
            case "CodeableConcept":
                return self._finding(value)
            case "Quantity":
                return _amount(value)
            case "Range" | "Ratio":
                return (" to " if kind == "Range" else " / ").join(
                    map(_amount, _items(value, "low", "high", "numerator", "denominator"))
                )
            case "Attachment":
                return self._attachment(value)
        return value if isinstance(value, str) else ""

    def _finding(self, concept: Resource) -> str:
        words = _concept(concept) or next((code for code in _codes(concept) if code.isalpha()), "")
        self._faults += [documents.BARE_CODE] * bool(_codes(concept) and not words)
        return words


def _narrative(resource: Resource) -> str:
    """A narrative that a server made from the fields holds the patient's name and nothing new."""
    markup = (resource.get("text") or {}).get("div") or ""
    text = html_text(markup) if markup and not _FIELD_DUMP.search(markup) else ""
    name = (resource.get("subject") or {}).get("display") or ""
    return re.sub(rf"\b{re.escape(name)}\b", "XXXX", text) if text and len(name) > 3 else text


def _notes(resource: Resource, heading: str) -> list[Part]:
    return [(heading, each["text"]) for each in _items(resource, "note")]


def _amount(amount: Resource) -> str:
    unit = amount.get("unit") or amount.get("code") or ""
    return f"{amount.get('comparator', '')}{amount.get('value', '')} {unit}".strip()


def _concept(concept: Resource | str | None) -> str:
    if not isinstance(concept, dict):
        return concept or ""
    return str(
        concept.get("text")
        or next(filter(None, (code.get("display") for code in _items(concept, "coding"))), "")
    )


def _codes(*concepts: Resource) -> list[str]:
    return [
        str(each["code"])
        for concept in concepts
        for each in _items(concept, "coding") or [concept]
        if "code" in each
    ]


def _items(resource: Resource, *names: str) -> list[Resource]:
    """The objects in these fields. A field that repeats in one release of FHIR is single in another."""
    found: list[Resource] = []
    for name in names:
        if value := resource.get(name):
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    found.append(item)
    return found


def _short(reference: str) -> str:
    return "/".join(reference.split("/_history")[0].split("/")[-2:])
