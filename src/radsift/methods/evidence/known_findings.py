"""All that radsift knows before any label: the chest packs' findings, the vocabulary's, and "any finding"."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.extraction.patterns import EXCLUDE, Pattern
from radsift.extraction.vocabulary import phrases_of
from radsift.methods.evidence import finding_reader as f
from radsift.rules.built_in import PACKS
from radsift.rules.pack import Finding
from radsift.rules.pack_file import read_pack
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES

VOCABULARY = "the vocabulary"
_PACKS = ("chest-xray", "chest-ct")
_SUBJECTS = r.THING | r.DIAGNOSIS | r.QUALITY | r.TEXTURE
# Radiologists name these in normal studies too.
_NO_ABNORMALITY = ("device", "node", "benign_look", "primary")

# An entry is named by its source and its own name.
_Key = tuple[str, str]


class Known(NamedTuple):
    """One that `is_any` stands for an abnormal study."""

    name: str
    source: str
    is_any: bool = False


class _Rule(NamedTuple):
    known: Known
    what: list[_Key]
    need: int = f.ANYWHERE
    where: tuple[_Key, ...] = ()


class Library(NamedTuple):
    """The findings, and a reader of all their features."""

    findings: tuple[Known, ...]
    reader: f.FindingReader


def library_for(corpus: Corpus) -> Library:
    """With the phrases of the corpus's languages."""
    return _library(tuple(spelling.folder for spelling in corpus.apart))


@cache
def _library(apart: tuple[str, ...]) -> Library:
    packs = {name: read_pack(PACKS / f"{name}.toml").findings for name in _PACKS}
    packs["signs"] = read_pack(Path(__file__).with_name("signs.toml")).findings
    entries: dict[_Key, Pattern] = {
        (source, each.name): each for source, findings in packs.items() for each in findings
    }
    entries |= _vocabulary_entries(
        (*BUILT_IN_LANGUAGES, *apart), entries["signs", "no_finding"].phrases[EXCLUDE]
    )
    rules = [*_pack_rules(packs), *_vocabulary_rules()]
    rules += _any_finding_rules(rules)
    rules = [rule for rule in rules if not entries.keys().isdisjoint(rule.what)]
    numbers = {known: at for at, known in enumerate(dict.fromkeys(rule.known for rule in rules))}
    places = {key: at for at, key in enumerate(entries)}
    what, where = np.zeros((2, len(rules), len(entries)), dtype=bool)
    for at, rule in enumerate(rules):
        for table, keys in ((what, rule.what), (where, rule.where)):
            table[at, [places[key] for key in keys if key in places]] = True
    uses = [
        f.WORDS.index(name) if source == "word" else f.PLACE if source == "place" else f.SUBJECT
        for source, name in entries
    ]
    reader = f.FindingReader(
        tuple(entries.values()),
        np.array(uses),
        f.Rules(
            np.array([numbers[rule.known] for rule in rules]),
            np.array([rule.need for rule in rules]),
            what,
            where,
        ),
        np.ones((len(numbers), f.FEATURES), dtype=bool),
    )
    return Library(tuple(numbers), reader)


def _vocabulary_entries(languages: tuple[str, ...], left_out: frozenset[str]) -> dict[_Key, Pattern]:
    known, groups = catalogue(), defaultdict[_Key, set[str]](set)
    concepts, places = list(known.concepts), list(known.places)
    for language in languages:
        for (kind, value), phrases in phrases_of(language).items():
            if kind & _SUBJECTS and not kind & (r.NORMAL | r.HYPHENATED):
                groups["concept", concepts[value]] |= phrases - left_out
            elif kind & r.PLACE and not kind & r.LISTED:
                groups["place", places[value]] |= phrases
            elif kind & r.SIDE and not kind & (r.BEFORE_PLACE | r.BEFORE_NOUN):
                groups["word", r.SIDES[value]] |= phrases
            elif kind & r.ANOTHER:
                groups["word", "another"] |= phrases
            elif kind & (r.CHANGE | r.SEVERITY):
                groups["word", (r.CHANGES if kind & r.CHANGE else r.SEVERITIES)[value]] |= phrases
    longer = _longer_phrases({name: own for (source, name), own in groups.items() if source == "concept"})
    return {
        (source, name): Pattern(
            name, (frozenset(phrases), frozenset(longer[name] if source == "concept" else ()))
        )
        for (source, name), phrases in groups.items()
        if source != "word" or name in f.WORDS
    }


def _longer_phrases(groups: Mapping[str, set[str]]) -> dict[str, set[str]]:
    """By concept, the phrases of others that hold one of its own, as "subcutaneous emphysema" does."""
    owners, longer = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for name, phrases in groups.items():
        for phrase in phrases:
            owners[" ".join(phrase.split())].add(name)
    for phrase, own in owners.items():
        words = phrase.split()
        for start, stop in combinations(range(len(words) + 1), 2):
            for name in owners.get(" ".join(words[start:stop]), own) - own:
                longer[name].add(phrase)
    return longer


def _pack_rules(packs: Mapping[str, tuple[Finding, ...]]) -> Iterator[_Rule]:
    for source, findings in packs.items():
        for each in findings:
            known = Known("any finding" if each.opposite else each.name, source, each.opposite)
            yield _Rule(known, [(source, name) for name in (each.name, *each.includes)])


def _vocabulary_rules() -> Iterator[_Rule]:
    """A concept counts for itself and its parents, and by the catalogue's rules for a finding at a site."""
    known = catalogue()
    tables, names = known.tables, list(known.concepts)

    def concepts(is_chosen: Flags) -> list[_Key]:
        return [("concept", name) for name in compress(names, is_chosen.tolist())]

    for name in names[1:]:
        yield _Rule(Known(name, VOCABULARY), concepts(known.kinds_of(name)))
    what = np.zeros((len(tables.rules), len(names)), dtype=bool)
    for at, concept in enumerate(tables.concepts):
        what[tables.rule_order[concept["first_rule"] : concept["end_rule"]], at] = True
    for at, rule in enumerate(tables.rules):
        if rule["denies"] or not (what[at] & ~tables.is_a[:, rule["finding"]]).any():
            continue
        if not tables.of[at, 0]:
            need, where = f.AT_SITE, concepts(tables.of[at])
        elif tables.where[at].all():
            need, where = f.ANYWHERE, []
        else:
            need = f.UNLESS_ELSEWHERE if tables.assumed[at].any() else f.AT_SITE
            where = [("place", name) for name in compress(known.places, tables.where[at].tolist())]
        for parent in compress(known.findings, tables.is_a[rule["finding"], known.first_finding :]):
            yield _Rule(Known(parent, VOCABULARY), concepts(what[at]), need, tuple(where))


def _any_finding_rules(rules: list[_Rule]) -> list[_Rule]:
    """Labellers differ on whether a device is abnormal, so both are known. A tie goes to the wider."""
    known = catalogue()
    is_abnormal = known.kinds_of("thing", "diagnosis", "enlarged", "prominent") & ~known.kinds_of(
        *_NO_ABNORMALITY
    )
    what = [("concept", name) for name in compress(known.concepts, is_abnormal)]
    what += [key for rule in rules if rule.known.is_any for key in rule.what]
    devices = [("concept", name) for name in compress(known.concepts, known.kinds_of("device"))]
    devices += [("chest-xray", "support_devices"), ("chest-ct", "medical_material"), ("signs", "surgery")]
    return [
        _Rule(Known("any finding or device", VOCABULARY, is_any=True), what + devices),
        _Rule(Known("any finding", VOCABULARY, is_any=True), what),
    ]
