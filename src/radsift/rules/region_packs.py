"""A pack for each region of the body, and one for all of it, made from the built-in findings."""

from collections.abc import Iterable
from pathlib import Path

from radsift.extraction.concepts import catalogue, finding_entries
from radsift.rules.built_in import WHOLE_BODY
from radsift.rules.pack import Finding, Pack
from radsift.text.language import language_names, load_languages

_EVERY_REGION = "anywhere"


def region_pack(region: str, languages: Iterable[str | Path] = ()) -> Pack:
    """A region's own findings with their parents, so that the head has `fracture` too."""
    known, tables = catalogue(), load_languages(languages)
    own = [
        known.concepts[name]
        for name, entry in finding_entries().items()
        if region in (WHOLE_BODY, entry["region"], *entry.get("also", "").split())
        or entry["region"] == _EVERY_REGION
    ]
    is_column = known.tables.is_a[own].sum(axis=0) > 0
    findings = tuple(
        Finding(name, (), built_in=(name,)) for name in known.findings if is_column[known.concepts[name]]
    )
    description = f"The built-in findings: {region}. Each counts its finer kinds."
    return Pack("", description, findings, language_names(tables, with_added=False), tables)
