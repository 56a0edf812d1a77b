"""What a clause says of a finding's kind, texture, number and size."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import MANY, NOUNS, ONE, Description, Finding
from radsift.rules.staging.measurements import measure
from radsift.rules.staging.terms import Term

_CHEST = ("lung", "hilar", "main bronchus", "carina", "ground_glass", "part_solid", "pure")
_BYSTANDERS = v.OTHER | v.BENIGN | v.COLLAPSE
_DETAILS = v.LESION | v.COUNT | v.ABNORMAL | v.NODE | v.RELATION


def add_details(report: Description, finding: Finding, clause: Clause) -> None:
    if finding.sentences[-1] != clause.sentence:
        finding.sentences.append(clause.sentence)
    finding.is_near |= bool(clause.kinds & v.NEAR)
    finding.is_alike |= bool(clause.links & v.ALIKE)
    if finding.region == "lung" and not finding.is_thoracic:
        finding.is_thoracic = any(
            term.kind & (v.LOBE | v.SEGMENT) or term.value in _CHEST for term in clause.terms
        )
    for term in clause.all(_DETAILS):
        if term.kind & v.LESION:
            # "A tumour cannot be excluded" describes none.
            noun = term.value if term.certainty > v.REMOTE or clause.kinds & (v.SIZE | v.SITES) else "vague"
            if finding.noun != "effusion" and NOUNS.index(noun) > NOUNS.index(finding.noun):
                finding.noun = noun
            finding.count = finding.count or (MANY if term.kind & v.PLURAL else ONE)
        elif term.kind & v.COUNT:
            _add_count(finding, term.value)
        elif term.value == "node":
            finding.count = MANY if term.kind & v.PLURAL and not finding.count else finding.count
        elif not term.kind & v.RELATION or term.value in ("invades", "reaches"):
            _add_abnormality(report, finding, term, clause)
    if clause.kinds & (v.TEXTURE | v.MEASURE):
        _add_texture(finding, clause)
    if clause.kinds & v.SIZE:
        _add_sizes(finding, clause)


def _add_count(finding: Finding, word: str) -> None:
    if word == "many" or (word == "one" and finding.count != MANY):
        finding.count = MANY if word == "many" else ONE
    elif word.startswith("station"):
        finding.stations_counted = MANY if word == "stations" else ONE
    finding.is_another |= word == "another"


def _add_abnormality(report: Description, finding: Finding, term: Term, clause: Clause) -> None:
    if finding.region != "node" and term.value not in ("avid", "aggressive"):
        return
    if term.kind & v.RELATION and finding.sentences[0] != clause.sentence:
        return
    certainty = min(term.certainty, v.REMOTE if term.value == "mild" else v.CERTAIN)
    # In "縦隔リンパ節、肺門リンパ節の腫大" and "nodes in the mediastinum and hilum are enlarged" both are.
    is_shared = clause.is_head_final or (finding.region == "node" and not clause.kinds & v.NODE)
    for each in report.listed_with(finding, clause) if is_shared else [finding]:
        if each is finding or (each.run == finding.run and each.region == finding.region):
            each.abnormal = max(each.abnormal, certainty)


def _add_texture(finding: Finding, clause: Clause) -> None:
    terms = clause.all(v.TEXTURE | v.MEASURE)
    words = [term.value for term in terms if term.kind & v.TEXTURE or term.certainty >= v.POSSIBLE]
    finding.is_spiculated |= "spiculated" in words
    finding.is_minimal |= "minimal" in words
    # Ground glass in a later sentence lies around the lesion, unless it is called pure or the whole of it.
    is_own = finding.sentences[0] == clause.sentence or ("whole" in words and not clause.kinds & v.SIZE)
    if "pure" in words or ("ground_glass" in words and is_own):
        finding.texture = finding.texture or "ground_glass"
    if "part_solid" in words or (finding.texture and ("solid" in words or "solid_word" in words)):
        finding.texture = "part_solid"


def _add_sizes(finding: Finding, clause: Clause) -> None:
    sizes = measure(clause.terms, bool(finding.texture))
    if finding.region == "node":
        finding.sizes += sizes.short
        return
    # "Ground glass of 25 mm, with an 8 mm nodule inside."
    is_core = clause.links & v.INSIDE or (finding.texture == "part_solid" and finding.count != MANY)
    if finding.texture and is_core and not (sizes.solid or finding.solid or clause.kinds & v.OTHER):
        both = finding.sizes + sizes.whole
        finding.solid = both[-1] if sizes.whole and both[-1] < both[0] else None
    # "The tumour itself is 45 mm" corrects a size that took in more. "The cavity itself" does not.
    if "itself" in clause.values(v.MEASURE) and sizes.whole and not finding.texture:
        is_tumour = clause.has_growth or clause.kinds & v.CANCER
        finding.sizes = sizes.whole[-1:] if is_tumour else finding.sizes or sizes.whole
        return
    # "42 mm including the collapse" is more than the tumour that was already measured.
    if "including" in clause.values(v.MEASURE) and not (finding.texture or sizes.solid):
        finding.sizes = finding.sizes or sizes.whole[:1]
        return
    # "The whole cyst is 6 cm" does not measure the tumour in its wall.
    if finding.sizes and clause.all(_BYSTANDERS | v.LESION | v.SIZE)[0].kind & _BYSTANDERS:
        return
    # A bare size after a measured lesion may be of something that the vocabulary lacks.
    if not finding.sizes or finding.sentences[0] == clause.sentence or clause.kinds & (v.MEASURE | v.LESION):
        finding.sizes += sizes.whole
    if sizes.solid:
        finding.solid = max(finding.solid or 0, *sizes.solid)
