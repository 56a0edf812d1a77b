"""Reading a term pack's TOML file. A mistake is reported with its place."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from radsift.core.errors import ModelError
from radsift.extraction.concepts import catalogue
from radsift.extraction.patterns import CAPITALS, EXCLUDE, PHRASE_KINDS, SITE
from radsift.rules.built_in import PACK_NAMES, PACKS, REGIONS
from radsift.rules.pack import Finding, Pack, split_capitals
from radsift.rules.region_packs import region_pack
from radsift.text.language import added_languages, expand_all, language_names, load_languages, read_toml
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
    built_in: list[str] = []
    stands_for: list[str] = []


class _PackFile(_Strict):
    format: int = FORMAT_VERSION
    description: str = ""
    extends: str = ""
    languages: list[str] = Field(["en"], min_length=1)
    topic: list[str] = []
    other_topics: list[str] = []
    lists: dict[str, list[str]] = {}
    findings: dict[str, _FindingTable] = Field(min_length=1)


def read_pack(path: Path, languages: Iterable[str | Path] = ()) -> Pack:
    """`languages` are further tables or folders, or the code of the language that every report is in."""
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
        if not (table.terms or table.sites or table.ratios or table.includes or table.built_in):
            raise ModelError(f"{path}: {place} needs terms, sites with descriptors, includes or built_in.")
        if bool(table.sites) != bool(table.descriptors or table.normal):
            raise ModelError(f"{path}: {place} needs both sites and descriptors, or neither.")
        if bool(table.ratios) != bool(table.above):
            raise ModelError(f"{path}: {place} needs both ratios and above, or neither.")
        terms, capitals = split_capitals(expand_all(table.terms, pack.lists, f"{path}: {place} terms"))
        others = (phrases(getattr(table, kind), f"{place} {kind}") for kind in PHRASE_KINDS[EXCLUDE:CAPITALS])
        sets = (frozenset(with_word_forms(terms)), *others, capitals)
        own = (tuple(table.includes), table.opposite, tuple(table.built_in), tuple(table.stands_for))
        findings.append(Finding(name, sets, table.within, table.above, *own))
    # The catalogue takes time to load, and the tests vouch for the names in the built-in packs.
    if path.parent != PACKS:
        _check_concepts(findings, path)
    codes = language_names(load_languages())
    own_files = [path.parent / name for name in pack.languages if name not in codes]
    for file in own_files:
        if file.suffix != ".toml" and not file.is_dir():
            raise ModelError(
                f"{path}: languages has {file.name!r}. Use {', '.join(codes)}, "
                "or the name of a .toml language table or of a language's folder."
            )
    tables = load_languages([*own_files, *languages])
    written_in = (
        *(Path(name).name for name in pack.languages if Path(name).suffix != ".toml"),
        *added_languages(tables),
    )
    topic, other_topics = (phrases(getattr(pack, key), key) for key in ("topic", "other_topics"))
    if pack.extends:
        if pack.extends not in PACK_NAMES:
            raise ModelError(f"{path}: extends must be one of {', '.join(PACK_NAMES)}.")
        base = built_in_pack(pack.extends)
        findings = _extended(base.findings, findings)
        topic, other_topics = topic | base.topic, other_topics | base.other_topics
    # A finding with phrases alone would be "not mentioned" in every report of another language.
    is_universal = all(each.stands_for or not any(each.phrases) for each in findings)
    covered = tuple(dict.fromkeys([*written_in, *language_names(tables) * is_universal]))
    by_name = {each.name: each for each in findings}
    linked = tuple(replace(each, includes=_included(each.name, by_name, path)) for each in findings)
    return Pack(str(path), pack.description, linked, covered, tables, topic, other_topics, written_in)


def built_in_pack(name: str, languages: Iterable[str | Path] = ()) -> Pack:
    return region_pack(name, languages) if name in REGIONS else read_pack(PACKS / f"{name}.toml", languages)


def _check_concepts(findings: Iterable[Finding], path: Path) -> None:
    for finding in findings:
        for name in (*finding.built_in, *finding.stands_for):
            if not name or name not in catalogue().concepts:
                raise ModelError(
                    f"{path}: [findings.{finding.name}] names {name!r}, which is not built in. "
                    "`radsift findings` lists the names."
                )


def _extended(base: Iterable[Finding], own: Iterable[Finding]) -> list[Finding]:
    """A finding of the same name gains the new phrases, and so do the findings that it is a kind of."""
    findings = {each.name: each for each in base}
    for each in own:
        if not (old := findings.get(each.name)):
            findings[each.name] = each
            continue
        findings[each.name] = replace(
            old,
            phrases=tuple(map(frozenset.union, old.phrases, each.phrases)),
            within=each.within if each.phrases[SITE] else old.within,
            above=each.above or old.above,
            includes=old.includes + each.includes,
            built_in=old.built_in + each.built_in,
            stands_for=old.stands_for + each.stands_for,
        )
        for name, parent in findings.items() if old.built_in else ():
            if name != each.name and catalogue().kinds_of(*parent.built_in)[catalogue().concepts[each.name]]:
                findings[name] = replace(parent, includes=(*parent.includes, each.name))
    return list(findings.values())


def _checked(content: Mapping[str, Any], path: Path) -> _PackFile:
    try:
        return _PackFile.model_validate(content)
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in mistake["loc"])
        fault = "this key is not known" if mistake["type"] == "extra_forbidden" else mistake["msg"].lower()
        raise ModelError(f"{path}: {place}: {fault}. See docs/reference/term-packs.md.") from None


def _included(name: str, findings: Mapping[str, Finding], path: Path) -> tuple[str, ...]:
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
