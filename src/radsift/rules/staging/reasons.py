"""The staging tables applied to each fact of a report, with the rule in words.

A reason's `sentences` are places among the facts that it was given.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.facts import Primary

T_CLASSES = ("TX", "T0", "Tis", "T1mi", "T1a", "T1b", "T1c", "T2a", "T2b", "T3", "T4")
N_CLASSES = ("N0", "N1", "N2", "N2a", "N2b", "N3")
M_CLASSES = ("M0", "M1a", "M1b", "M1c", "M1c1", "M1c2")
SIZED = T_CLASSES[T_CLASSES.index("Tis") :]
_NODULES = {
    ls.SAME_LOBE: ("the same lobe", "T3"),
    ls.SAME_LUNG: ("the same lung (lobe not given)", "T3"),
    ls.OTHER_LOBE: ("another lobe of the same lung", "T4"),
}
_SIDES = ("", "left", "right", "bilateral", "ipsilateral", "contralateral")
_Facts = Sequence[Sequence[int]]
_HEDGES = {t.POSSIBLE: "possible ", t.PROBABLE: "suspected "}


class Reason(NamedTuple):
    """A category and why. `options` are the values it may really have, if the report leaves that open."""

    label: str
    rule: str
    sentences: Sequence[int] = ()
    certainty: int = t.CERTAIN
    options: Sequence[str] = ()
    needs_review: bool = False


def _because(what: str, label: str, certainty: int, sentence: int, options: Sequence[str] = ()) -> Reason:
    return Reason(label, f"{_HEDGES.get(certainty, '')}{what}, so {label}", [sentence], certainty, options)


def invaded(kind: int, place: int) -> str:
    """The structure that a fact says is invaded, if that raises T."""
    name = (
        "other_lobe"
        if kind == ls.LOBE_INVASION
        else _place_name(place) * (ls.INVASION <= kind <= ls.DESTROYED)
    )
    return name if name in t.INVASIONS else ""


def _place_name(place: int) -> str:
    return str([*catalogue().places][place])


def t_reasons(primary: Primary, facts: _Facts) -> list[Reason]:
    kinds = [fact[0] for fact in facts]
    if not primary.has_primary or ls.UNSEEN in kinds:
        sentences = [kinds.index(ls.UNSEEN)] if ls.UNSEEN in kinds else []
        return [Reason("T0", "no primary tumour is found, so T0", sentences, needs_review=True)]
    reasons = [_by_size(primary, range(kinds.count(ls.DESCRIBED)))]
    for at, (kind, place, _, certainty, _) in enumerate(facts):
        if kind == ls.SUPERFICIAL:
            reasons = [_because("superficial spread in the bronchial wall", "T1a", certainty, at)]
        elif (name := invaded(kind, place)) and not (name == "main_bronchus" and ls.SUPERFICIAL in kinds):
            reasons.append(
                _because(f"invasion of the {name.replace('_', ' ')}", t.INVASIONS[name], certainty, at)
            )
        elif kind == ls.COLLAPSE:
            reasons.append(_because("atelectasis or obstructive pneumonitis", "T2a", certainty, at))
        elif kind in _NODULES:
            reasons.append(
                _because(f"separate nodule in {_NODULES[kind][0]}", _NODULES[kind][1], certainty, at)
            )
        elif kind == ls.UNPLACED_T:
            # A doubt, so that a sentence which could not be read is flagged wherever it might matter.
            reasons.append(_because("invasion of no recognised site", "T4", t.REMOTE, at))
    is_unsized = reasons[0].label == "TX"
    return [
        each._replace(rule=f"{each.rule} (size not given)", needs_review=True)
        if is_unsized and each.label in ("T2a", "T3")
        else each
        for each in reasons
    ]


def _by_size(primary: Primary, sentences: Sequence[int]) -> Reason:
    whole, solid, limits = primary.whole, max(primary.solid, 0), t.TABLES["size"]
    if not (whole or solid):
        return Reason("TX", "no usable size or extent, so TX", sentences, options=SIZED, needs_review=True)
    is_small = whole <= limits["lepidic"]
    options: Sequence[str] = ()
    extent = f"{'up to' if is_small else 'over'} {limits['lepidic']}"
    if not solid and primary.texture == t.GROUND_GLASS:
        label, rule = "Tis" if is_small else "T1a", f"ground glass {whole:g} mm with no solid part: {extent}"
    elif solid and solid <= limits["minimal"] and (primary.texture or whole > solid):
        label = "T1mi" if is_small else "T1a"
        rule = f"solid part {solid:g} mm: up to {limits['minimal']}, in a lesion of {extent}"
    elif primary.is_minimal and not solid:
        label, options = "T1mi" if is_small else "T1a", ("T1mi", "T1a")
        rule = f"solid part called minimal but not measured, in a lesion of {extent}"
    else:
        size = solid or whole
        label = next(name for name, limit in limits["solid"].items() if size <= limit)
        bounds = [f"over {limit}" for limit in limits["solid"].values() if size > limit][-1:]
        bounds += [f"up to {limits['solid'][label]}"] if label != "T4" else []
        rule = f"{'solid part' if solid else 'tumour'} {size:g} mm: {' and '.join(bounds)}"
        if primary.texture and not solid:
            rule, options = f"solid part not measured; whole {rule}", SIZED[1 : SIZED.index(label) + 1]
    rule += f", so {label}" + ("" if primary.is_diagnosed else ", if this lesion is a cancer")
    rule += " (the most advanced of several tumours)" if primary.is_one_of_several else ""
    return Reason(label, rule, sentences, options=options, needs_review=bool(options))


def _nothing_found(label: str, what: str, facts: _Facts) -> Reason:
    if facts and facts[0][0] in (ls.CLEAR_NODES, ls.CLEAR_ELSEWHERE):
        return Reason(label, f"the report finds no {what}, so {label}", [0])
    return Reason(label, f"no {what} is described, so {label} is assumed")


def n_reasons(side: int, facts: _Facts, edition: int) -> list[Reason]:
    reasons, mediastinal = [_nothing_found("N0", "nodal disease", facts)], []
    nodes = [(at, *fact[1:]) for at, fact in enumerate(facts) if fact[0] == ls.REGIONAL_NODES]
    is_any_placed = any(station and certainty >= t.POSSIBLE for _, station, _, certainty, _ in nodes)
    for at, station, own_side, certainty, number in nodes:
        what, label, options = _by_station(t.STATIONS[station], own_side, side)
        reason = _because(what, label, certainty, at, options)._replace(needs_review=bool(options))
        if label == "N2" and certainty >= t.POSSIBLE and edition == 9:
            mediastinal.append((reason, t.STATIONS[station], number))
        elif station or label == "N3" or not is_any_placed:
            reasons.append(reason)
    return [*reasons, _count_stations(*zip(*mediastinal, strict=True))] if mediastinal else reasons


def _by_station(name: str, side: int, tumour_side: int) -> tuple[str, str, Sequence[str]]:
    entry = t.TABLES["stations"].get(name, {"n": ["N1", "N3"]})
    near, far = entry["n"]
    what = f"{_SIDES[side] if near != far and 'side' not in entry else ''} {name}".strip()
    what, side = f"{what} nodes".strip(), r.SIDES.index(entry["side"]) if "side" in entry else side
    label = far if side in (r.BOTH, r.OPPOSITE) or (tumour_side and side == r.BOTH - tumour_side) else near
    if not name:
        return f"{what} of no stated station", label, () if label == far else ("N1", "N2", "N3")
    if side not in (r.LEFT, r.RIGHT) or near == far:
        return what, label, ()
    if not tumour_side:
        return f"{what} with a tumour of no stated side", label, (near, far)
    return f"{what} with a {_SIDES[tumour_side]} tumour", label, ()


def _count_stations(reasons: Sequence[Reason], names: Iterable[str], numbers: Iterable[int]) -> Reason:
    reason, table, counted = max(reasons, key=lambda each: each.certainty), t.TABLES["stations"], max(numbers)
    reason = reason._replace(sentences=[*reason.sentences, *(each.sentences[0] for each in reasons)])
    # Named stations, less those that may be another name for one of the others.
    named = {name for name in names if not table[name].get("region")}
    stations = {name for name in named if named.isdisjoint(table[name].get("within", ()))}
    if not (stations or counted):
        rule = f"{reason.rule}; N2a or N2b needs the number of stations, which the report lacks"
        return reason._replace(rule=rule, needs_review=True)
    is_several = len(stations) > 1 or counted == r.MANY
    label, count = ("N2b", "several stations") if is_several else ("N2a", "one station")
    options = [label if each == "N2" else each for each in reason.options]
    return reason._replace(label=label, rule=f"{reason.rule}; {count}, so {label}", options=options)


def m_reasons(facts: _Facts, edition: int) -> list[Reason]:
    reasons = [_nothing_found("M0", "metastasis", facts)]
    for at, (kind, region, _, certainty, is_effusion) in enumerate(facts):
        if kind == ls.SEROSAL:
            layer = "pleural" if region == ls.PLEURA else "pericardial"
            reasons.append(
                _because(
                    f"malignant {layer} {'effusion' if is_effusion else 'deposits'}", "M1a", certainty, at
                )
            )
        elif kind == ls.OTHER_LUNG:
            reasons.append(_because("tumour nodule in the other lung", "M1a", certainty, at))
        elif kind == ls.UNPLACED_M:
            reasons.append(_because("metastasis of no recognised site", "M1b", t.REMOTE, at))
    # The firm deposits alone give one reason, and each weaker grade adds another.
    distant = {at: fact[3] for at, fact in enumerate(facts) if fact[0] >= ls.DISTANT_NODES}
    for least in set(distant.values()):
        if counts := count_distant(facts, least):
            what, label, options = _by_count(counts)
            reason = _because(what, label[:3] if edition == 8 else label, least, 0, options)
            sentences = [at for at, certainty in distant.items() if certainty >= least]
            reasons.append(reason._replace(sentences=sentences, needs_review=bool(options)))
    return reasons


def count_distant(facts: _Facts, least: int) -> dict[str, int]:
    """For each organ system: ONE, MANY or UNCOUNTED, over the deposits of at least this certainty."""
    deposits, within, organs = defaultdict(list), catalogue().tables.within, t.places()["organ"]
    for kind, place, side, certainty, number in facts:
        if kind >= ls.DISTANT_NODES and certainty >= least:
            system = "lymph_nodes" if kind == ls.DISTANT_NODES else _place_name(organs[place] or place)
            deposits[system].append((place, side, number))
    # "Distant metastasis" sums up whatever else the report names.
    is_named = len(deposits) > 1 or any(fact[0] in (ls.SEROSAL, ls.OTHER_LUNG) for fact in facts)
    is_plural = is_named and any(number == r.MANY for *_, number in deposits.pop("distant_site", []))
    counts = {}
    for system, found in deposits.items():
        places, sides, numbers = map(set, zip(*found, strict=True))
        # "The spine" and "the lumbar spine" may be one place.
        parts = (
            places
            if system == "lymph_nodes"
            else [one for one in places if within[[*places], one].sum() == 1]
        )
        is_many = len(parts) > 1 or {r.LEFT, r.RIGHT} <= sides or is_plural
        counts[system.replace("_", " ")] = r.MANY if is_many else max(numbers)
    return counts


def _by_count(counts: dict[str, int]) -> tuple[str, str, Sequence[str]]:
    systems = ", ".join(counts)
    if len(counts) > 1:
        return f"metastases in several organ systems ({systems})", "M1c2", ()
    if r.MANY in counts.values():
        return f"multiple metastases in one organ system ({systems})", "M1c1", ()
    if r.UNCOUNTED in counts.values():
        return f"metastasis ({systems}) with no count given, taken as one", "M1b", ("M1b", "M1c")
    return f"single metastasis outside the chest ({systems})", "M1b", ()
