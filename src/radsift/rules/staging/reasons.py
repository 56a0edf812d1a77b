"""The staging tables applied to each fact of a report, with the rule in words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from radsift.extraction import records as r
from radsift.rules.staging import tables as t
from radsift.rules.staging.facts import OTHER_LOBE, OTHER_LUNG, Deposit, Facts
from radsift.rules.staging.primary import Primary
from radsift.rules.staging.tables import OPPOSITE, Place

T_CLASSES = ("TX", "T0", "Tis", "T1mi", "T1a", "T1b", "T1c", "T2a", "T2b", "T3", "T4")
N_CLASSES = ("N0", "N1", "N2", "N2a", "N2b", "N3")
M_CLASSES = ("M0", "M1a", "M1b", "M1c", "M1c1", "M1c2")
SIZED = T_CLASSES[T_CLASSES.index("Tis") :]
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


def _unplaced(facts: Facts, label: str, what: str) -> list[Reason]:
    """A doubt, so that a sentence which the stager could not read is flagged wherever it might matter."""
    sentence = facts.report.notes.get(f"unplaced {label[0]}")
    return [] if sentence is None else [_because(f"{what} of no recognised site", label, t.REMOTE, sentence)]


def t_reasons(facts: Facts) -> list[Reason]:
    primary, special = facts.primary, facts.report.notes
    is_unseen = "primary_unseen" in special and "primary_unassessed" not in special
    if not primary or (is_unseen and not (primary.whole or primary.lobes)):
        return [
            Reason(
                "T0",
                "no primary tumour is found, so T0",
                [special["primary_unseen"]] if "primary_unseen" in special else [],
                needs_review=True,
            )
        ]
    reasons, categories = [_by_size(primary)], t.INVASIONS
    if "superficial_spread" in special:
        reasons = [
            _because(
                "superficial spread in the bronchial wall", "T1a", t.CERTAIN, special["superficial_spread"]
            )
        ]
    for name, certainty, sentence, _ in facts.invasions:
        if name in categories and not (name == "main_bronchus" and "superficial_spread" in special):
            reasons.append(
                _because(f"invasion of the {name.replace('_', ' ')}", categories[name], certainty, sentence)
            )
    for _, certainty, sentence, _ in facts.collapses:
        reasons.append(_because("atelectasis or obstructive pneumonitis", "T2a", certainty, sentence))
    for where, certainty, sentence, _ in facts.nodules:
        if where != OTHER_LUNG:
            label = "T4" if where == OTHER_LOBE else "T3"
            reasons.append(_because(f"separate nodule in {where}", label, certainty, sentence))
    reasons += _unplaced(facts, "T4", "invasion")
    is_unsized = reasons[0].label == "TX"
    return [
        each._replace(rule=f"{each.rule} (size not given)", needs_review=True)
        if is_unsized and each.label in ("T2a", "T3")
        else each
        for each in reasons
    ]


def _by_size(primary: Primary) -> Reason:
    whole, solid, limits = primary.whole or 0, primary.solid, t.TABLES["size"]
    if not (whole or solid):
        return Reason(
            "TX", "no usable size or extent, so TX", primary.sentences, options=SIZED, needs_review=True
        )
    is_small = whole <= limits["lepidic"]
    options: Sequence[str] = ()
    extent = f"{'up to' if is_small else 'over'} {limits['lepidic']}"
    if solid == 0 or (solid is None and primary.texture == "ground_glass"):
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
    return Reason(label, rule, primary.sentences, options=options, needs_review=bool(options))


def _nothing_found(label: str, what: str, sentence: int | None) -> Reason:
    if sentence is None:
        return Reason(label, f"no {what} is described, so {label} is assumed")
    return Reason(label, f"the report finds no {what}, so {label}", [sentence])


def n_reasons(facts: Facts, edition: int) -> list[Reason]:
    side = facts.primary.side if facts.primary else ""
    reasons = [_nothing_found("N0", "nodal disease", facts.report.notes.get("no N"))]
    is_any_placed = any(node.place.name and node.certainty >= t.POSSIBLE for node in facts.nodes)
    mediastinal = []
    for node in facts.nodes:
        reason = _by_station(node, side)
        if reason.label == "N2" and node.certainty >= t.POSSIBLE and edition == 9:
            mediastinal.append((reason, node))
        elif node.place.name or reason.label == "N3" or not is_any_placed:
            reasons.append(reason)
    if mediastinal:
        firmest = max((reason for reason, _ in mediastinal), key=lambda reason: reason.certainty)
        reasons.append(_count_stations(firmest, [node for _, node in mediastinal]))
    return reasons


def _by_station(node: Deposit, tumour_side: str) -> Reason:
    entry = t.TABLES["stations"].get(node.place.name, {"n": ["N1", "N3"]})
    near, far = entry["n"]
    side = entry.get("side", node.place.side)
    is_far = side in ("bilateral", "opposite") or side == OPPOSITE.get(tumour_side)
    options: Sequence[str] = ()
    what = (
        f"{node.place if near != far and 'side' not in entry else Place('', node.place.name)} nodes".strip()
    )
    if not node.place.name:
        what, options = f"{what} of no stated station", () if is_far else ("N1", "N2", "N3")
    elif side in OPPOSITE and near != far:
        what += f" with a {tumour_side} tumour" if tumour_side else " with a tumour of no stated side"
        options = () if tumour_side else (near, far)
    reason = _because(what, far if is_far else near, node.certainty, node.sentence, options)
    return reason._replace(needs_review=bool(options))


def _count_stations(reason: Reason, nodes: list[Deposit]) -> Reason:
    stations, counted = _distinct(node.place.name for node in nodes), max(node.number for node in nodes)
    reason = reason._replace(sentences=[*reason.sentences, *(node.sentence for node in nodes)])
    if not (stations or counted):
        rule = f"{reason.rule}; N2a or N2b needs the number of stations, which the report lacks"
        return reason._replace(rule=rule, needs_review=True)
    label, count = (
        ("N2b", "several stations") if len(stations) > 1 or counted == r.MANY else ("N2a", "one station")
    )
    options = [label if each == "N2" else each for each in reason.options]
    return reason._replace(label=label, rule=f"{reason.rule}; {count}, so {label}", options=options)


def _distinct(names: Iterable[str]) -> set[str]:
    """Named stations, less those that may be another name for one of the others."""
    table = t.TABLES["stations"]
    named = {name for name in names if not table[name].get("region")}
    return {name for name in named if named.isdisjoint(table[name].get("within", ()))}


def m_reasons(facts: Facts, edition: int) -> list[Reason]:
    reasons = [_nothing_found("M0", "metastasis", facts.report.notes.get("no M"))]
    reasons += [_because(name, "M1a", certainty, at) for name, certainty, at, _ in facts.serosal]
    for where, certainty, sentence, _ in facts.nodules:
        if where == OTHER_LUNG:
            reasons.append(_because(f"tumour nodule in {where}", "M1a", certainty, sentence))
    reasons += _unplaced(facts, "M1b", "metastasis")
    # The firm deposits alone give one reason, and each weaker grade adds another.
    for least in {each.certainty for each in facts.distant}:
        if counts := facts.count_distant(least):
            what, label, options = _by_count(counts)
            reason = _because(what, label[:3] if edition == 8 else label, least, 0, options)
            sentences = [each.sentence for each in facts.distant if each.certainty >= least]
            reasons.append(reason._replace(sentences=sentences, needs_review=bool(options)))
    return reasons


def _by_count(counts: dict[str, int]) -> tuple[str, str, Sequence[str]]:
    systems = ", ".join(counts)
    if len(counts) > 1:
        return f"metastases in several organ systems ({systems})", "M1c2", ()
    if r.MANY in counts.values():
        return f"multiple metastases in one organ system ({systems})", "M1c1", ()
    if r.UNCOUNTED in counts.values():
        return f"metastasis ({systems}) with no count given, taken as one", "M1b", ("M1b", "M1c")
    return f"single metastasis outside the chest ({systems})", "M1b", ()
