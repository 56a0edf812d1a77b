"""Reading a term pack's TOML file. A mistake is reported with its place."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from radsift.core.errors import ModelError
from radsift.extraction.patterns import CAPITALS, EXCLUDE, PHRASE_KINDS
from radsift.rules.pack import Finding, Pack, added_languages, split_capitals
from radsift.text.language import BUILT_IN_LANGUAGES, expand_all, load_languages, read_toml
from radsift.text.word_forms import with_word_forms

FORMAT_VERSION = 1


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _FindingTable(_Strict):
    terms: list[str] = []
    exclude: list[str] = []
    unless: list[str] = []
    sites: list[str] = []
    descriptors: list[str] = []
    normal: list[str] = []
    unless_called: list[str] = []
    ratios: list[str] = []
    above: float = Field(0.0, ge=0)
    within: int = Field(8, ge=1, le=100)
    includes: list[str] = []
    opposite: bool = False


class _PackFile(_Strict):
    format: int = FORMAT_VERSION
    description: str = ""
    languages: list[str] = Field(["en"], min_length=1)
    topic: list[str] = []
    other_topics: list[str] = []
    lists: dict[str, list[str]] = {}
    findings: dict[str, _FindingTable] = Field(min_length=1)


def read_pack(path: Path) -> Pack:
    content = read_toml(path)
    if isinstance(version := content.get("format"), int) and version > FORMAT_VERSION:
        raise ModelError(
            f"The pack {path} has format {version}, which is newer than this radsift's. Upgrade radsift."
        )
    pack = _checked(content, path)

    def phrases(patterns: list[str], place: str) -> frozenset[str]:
        return frozenset(with_word_forms(expand_all(patterns, pack.lists, f"{path}: {place}")))

    for name, patterns in pack.lists.items():
        expand_all(patterns, pack.lists, f"{path}: [lists] {name}")
    findings = []
    for name, table in pack.findings.items():
        place = f"[findings.{name}]"
        if not (table.terms or table.sites or table.ratios or table.includes):
            raise ModelError(f"{path}: {place} needs terms, sites with descriptors, or includes.")
        if bool(table.sites) != bool(table.descriptors or table.normal):
            raise ModelError(f"{path}: {place} needs both sites and descriptors, or neither.")
        if bool(table.ratios) != bool(table.above):
            raise ModelError(f"{path}: {place} needs both ratios and above, or neither.")
        terms, capitals = split_capitals(expand_all(table.terms, pack.lists, f"{path}: {place} terms"))
        others = (phrases(getattr(table, kind), f"{place} {kind}") for kind in PHRASE_KINDS[EXCLUDE:CAPITALS])
        sets = (frozenset(with_word_forms(terms)), *others, capitals)
        findings.append(
            Finding(
                name, sets, table.within, table.above, _included(name, pack.findings, path), table.opposite
            )
        )
    own_files = [path.parent / name for name in pack.languages if name not in BUILT_IN_LANGUAGES]
    for file in own_files:
        if file.suffix != ".toml":
            known = ", ".join(BUILT_IN_LANGUAGES)
            raise ModelError(
                f"{path}: languages has {file.name!r}. Use {known}, or the name of a .toml language table."
            )
    tables = load_languages(own_files)
    covered = [name for name in pack.languages if name in BUILT_IN_LANGUAGES] + added_languages(tables)
    topics = (phrases(getattr(pack, key), key) for key in ("topic", "other_topics"))
    return Pack(str(path), pack.description, tuple(findings), tuple(covered), tables, *topics)


def _checked(content: Mapping[str, Any], path: Path) -> _PackFile:
    try:
        return _PackFile.model_validate(content)
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in mistake["loc"])
        fault = "this key is not known" if mistake["type"] == "extra_forbidden" else mistake["msg"].lower()
        raise ModelError(f"{path}: {place}: {fault}. See docs/reference/term-packs.md.") from None


def _included(name: str, findings: Mapping[str, _FindingTable], path: Path) -> tuple[str, ...]:
    """All that a finding includes, directly or not."""
    found = [name]
    for owner in found:
        for other in findings[owner].includes:
            if other not in findings or other == name:
                fault = (
                    "which leads back to itself" if other == name else "which is not a finding of this pack"
                )
                raise ModelError(f"{path}: [findings.{owner}] includes {other!r}, {fault}.")
            found += [] if other in found else [other]
    return tuple(found[1:])
