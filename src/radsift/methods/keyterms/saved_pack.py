"""The term pack of a model: found by name, and copied into the model's arrays."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.core.runs import expand_runs
from radsift.extraction.patterns import PHRASE_KINDS
from radsift.rules import built_in
from radsift.rules.pack import Finding, Pack
from radsift.rules.pack_file import read_pack
from radsift.rules.term_pack import TermPack
from radsift.text.codes import NO_ROLE
from radsift.text.corpus import Analyser, Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, added_languages, load_languages

PACKS = Path(__file__).with_name("packs")
_FINDINGS = TypeAdapter(tuple[Finding, ...])
_REPORTS_CHECKED = 200


def find_pack(name: str) -> Pack:
    """`lung` is the English and the Japanese pack as one."""
    if name == "lung":
        english, japanese = find_pack("lung-en"), find_pack("lung-ja")
        findings = tuple(
            replace(one, phrases=tuple(map(frozenset.union, one.phrases, other.phrases)))
            for one, other in zip(english.findings, japanese.findings, strict=True)
        )
        return replace(english, findings=findings)
    files = {file.stem: file for folder in (PACKS, built_in.PACKS) for file in sorted(folder.glob("*.toml"))}
    path = files.get(name, Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"There is no term pack {name!r}. Give a .toml file, or lung, {', '.join(files)}.")
    pack = read_pack(path)
    if any(finding.built_in for finding in pack.findings):
        raise InputError(f"Key terms need a pack of phrases alone, and {path} uses built-in findings.")
    return pack


def require_pack_languages(pack: Pack, corpus: Corpus) -> None:
    """Refuse reports that were read without the pack's own cues: their negations would count as findings."""
    if not added_languages(pack.tables):
        return
    given = corpus.take(np.flatnonzero(np.diff(corpus.sentences.bounds))[:_REPORTS_CHECKED])
    firsts = given.sentences.first[given.sentences.bounds[:-1]]
    tokens, _ = expand_runs(given.tokens.bounds, np.searchsorted(given.tokens.bounds, firsts, "right") - 1)
    own = Analyser(pack.tables).read(given.texts)
    own_roles = own.marks.role[own.tokens.bounds[0] : own.tokens.bounds[-1]]
    if ((own_roles != NO_ROLE) & (given.marks.role[tokens] == NO_ROLE)).any():
        raise InputError(f"The pack {pack.source} has a language table. Give that file with --language too.")


def pack_to_array(pack: Pack) -> Ints:
    """The findings as JSON bytes, with their phrases sorted so that equal packs give equal models."""
    findings = [
        vars(finding) | {"phrases": [sorted(phrases) for phrases in finding.phrases]}
        for finding in pack.findings
    ]
    return np.frombuffer(TypeAdapter(object).dump_json(findings), dtype=np.uint8)


def pack_from_array(array: Ints) -> TermPack:
    findings = _FINDINGS.validate_json(array.tobytes())
    if any(len(finding.phrases) != len(PHRASE_KINDS) for finding in findings):
        raise ValueError("A finding lacks a kind of phrase.")
    return TermPack(Pack("", "", findings, BUILT_IN_LANGUAGES, load_languages()))
