"""The staging tables applied to a report's facts, with the rule for each answer in words."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.facts import OTHER_LOBE, OTHER_LUNG, Facts
from radsift.rules.staging.findings import MANY, UNCOUNTED
from radsift.rules.staging.places import OPPOSITE, Place
from radsift.rules.staging.primary import Primary

T_CLASSES = ("TX", "T0", "Tis", "T1mi", "T1a", "T1b", "T1c", "T2a", "T2b", "T3", "T4")
N_CLASSES = ("N0", "N1", "N2", "N2a", "N2b", "N3")
M_CLASSES = ("M0", "M1a", "M1b", "M1c", "M1c1", "M1c2")
GROUPS = ("0", "IA1", "IA2", "IA3", "IB", "IIA", "IIB", "IIIA", "IIIB", "IIIC", "IVA", "IVB")
_RANKS = {name: rank for names in (T_CLASSES, N_CLASSES, M_CLASSES) for rank, name in enumerate(names)}
_SIZED = T_CLASSES[2:]
_HEDGES = {v.POSSIBLE: "possible ", v.PROBABLE: "suspected "}


class Category(NamedTuple):
    """`options` are the values that it may really have, where the report leaves that open."""

    label: str | None
    rule: str
    sentences: Sequence[int] = ()
    certainty: int = v.CERTAIN
    options: Sequence[str] = ()
    needs_review: bool = False


def categorise(facts: Facts, edition: int) -> tuple[Category, Category, Category, Category]:
    """T, N, M and the stage group."""
    t = _settle("T", _t_reasons(facts), facts, edition)
    n = _settle("N", _n_reasons(facts, edition), facts, edition)
    m = _settle("M", _m_reasons(facts, edition), facts, edition)
    return t, n, m, _group(t, n, m, facts, edition)


def _because(what: str, label: str, certainty: int, sentence: int, options: Sequence[str] = ()) -> Category:
    return Category(label, f"{_HEDGES.get(certainty, '')}{what}, so {label}", [sentence], certainty, options)


def _rank(category: Category) -> tuple[int, int]:
    return _RANKS[category.label or "TX"], category.certainty


def _settle(letter: str, reasons: list[Category], facts: Facts, edition: int) -> Category:
    """The highest category that counts, checked against the doubts and against what the report states."""
    best = max((each for each in reasons if each.certainty >= v.POSSIBLE), key=_rank)
    if best.label == "T2a" and reasons[0].label == "TX":
        best = best._replace(rule=f"{best.rule} (size not given)", needs_review=True)
    best = best._replace(needs_review=best.needs_review or best.certainty == v.POSSIBLE)
    stated = [each for each in facts.report.stated if each.name[0] == letter and each.certainty >= v.POSSIBLE]
    if stated:
        # "T2a by size, T3 by invasion" states T3.
        claim = max(stated, key=lambda each: _RANKS[_meanings(each.name, edition)[0]])
        return _against_stated(best, claim.name, claim.sentence, reasons, edition)
    doubt = max((each for each in reasons if each.certainty == v.REMOTE), key=_rank, default=best)
    if _rank(doubt)[0] > _rank(best)[0]:
        rule = (
            f"{best.rule}; not counted, as it is only raised as a doubt: {doubt.rule.rpartition(', so')[0]}"
        )
        return best._replace(rule=rule, sentences=[*best.sentences, *doubt.sentences], needs_review=True)
    return best


@cache
def _meanings(stated: str, edition: int) -> list[str]:
    """The categories of this edition that a stated one may mean, lowest first."""
    table = v.data("tables")[str(edition)]
    names = [*T_CLASSES, *table["n"], *table["m"]]
    return (
        [name for name in names if name.startswith(stated)]
        or [name for name in names if name == stated[: len(name)]]
        or [name for name in names if name.startswith(stated[:2])]
    )


def _against_stated(
    found: Category, stated: str, sentence: int, reasons: list[Category], edition: int
) -> Category:
    meanings, sentences = _meanings(stated, edition), [*found.sentences, sentence]
    possible = found.options or [found.label]
    if found.label in meanings or found.label == stated:
        options = [each for each in found.options if each in meanings]
        label = options[0] if len(options) == 1 else found.label
        return Category(label, f"{found.rule}; the report states {stated} too", sentences, options=options)
    label = stated if stated in _RANKS and (edition == 9 or stated in meanings) else meanings[0]
    label = "TX" if stated == "T1" else label
    options = meanings if len(meanings) > 1 and stated != "T2" else []
    if any(each in possible for each in meanings):
        return Category(label, f"the report states {stated}", sentences[::-1], options=options)
    firm = max((each for each in reasons if each.certainty == v.CERTAIN), key=_rank)
    if _rank(firm)[0] > _RANKS[meanings[-1]] and stated not in ("Tis", "T1mi"):
        rule = f"{firm.rule}; but the report states {stated}"
        return firm._replace(rule=rule, sentences=[*firm.sentences, sentence], needs_review=True)
    rule = f"the report states {stated}; but by the findings read, {found.rule}"
    return Category(label, rule, sentences[::-1], options=options, needs_review=True)


def _t_reasons(facts: Facts) -> list[Category]:
    unseen = facts.report.special.get("unseen")
    if unseen is not None and not (facts.primary and (facts.primary.whole or facts.primary.lobes)):
        return [_because("no primary tumour is found", "T0", v.CERTAIN, unseen)]
    reasons, by_structure = [t_by_size(facts.primary)], _invasion_categories()
    superficial = facts.report.special.get("superficial")
    if superficial is not None:
        reasons = [_because("superficial spread within the bronchial wall", "T1a", v.CERTAIN, superficial)]
    for name, certainty, sentence, _ in facts.invasions:
        if name in by_structure and (name != "main bronchus" or superficial is None):
            reasons.append(_because(f"invasion of the {name}", by_structure[name], certainty, sentence))
    for _, certainty, sentence, _ in facts.collapses:
        reasons.append(_because("atelectasis or obstructive pneumonitis", "T2a", certainty, sentence))
    for where, certainty, sentence, _ in facts.nodules:
        if where != OTHER_LUNG:
            label = "T4" if where == OTHER_LOBE else "T3"
            reasons.append(_because(f"separate nodule in {where}", label, certainty, sentence))
    if facts.primary and facts.primary.is_one_of_several:
        reasons[0] = reasons[0]._replace(rule=f"{reasons[0].rule} (the most advanced of several tumours)")
    return reasons


@cache
def _invasion_categories() -> dict[str, str]:
    return {name: label for label, names in v.data("tables")["invasion"].items() for name in names}


def t_by_size(primary: Primary | None) -> Category:
    limits = v.data("tables")["size"]
    if primary is None or not (primary.whole or primary.solid):
        sentences = primary.sentences if primary else ()
        return Category("TX", "no usable size or extent, so TX", sentences, options=_SIZED, needs_review=True)
    whole, solid, lepidic, minimal = primary.whole or 0, primary.solid, limits["lepidic"], limits["minimal"]
    options: Sequence[str] = ()
    if solid is None and primary.texture == "ground_glass":
        label = "Tis" if whole <= lepidic else "T1a"
        rule = (
            f"ground glass {whole:g} mm with no solid part: {'up to' if label == 'Tis' else 'over'} {lepidic}"
        )
    elif solid is not None and solid <= minimal and (primary.texture or whole > solid):
        label = "T1a" if whole > lepidic else "T1mi" if solid else "Tis"
        rule = f"solid part {solid:g} mm: up to {minimal}, in a lesion of {'over' if label == 'T1a' else 'up to'} {lepidic}"
    else:
        size, lower = solid or whole, 0
        for label, upper in limits["solid"].items():
            if size <= upper:
                break
            lower = upper
        bounds = [f"over {lower}"] * (lower > 0) + [f"up to {upper}"] * (label != "T4")
        rule = f"{'solid part' if solid else 'tumour'} {size:g} mm: {' and '.join(bounds)}"
        if not solid and primary.texture:
            rule, options = f"solid part not measured; whole {rule}", _SIZED[1 : _SIZED.index(label) + 1]
    rule += f", so {label}" + ("" if primary.is_diagnosed else ", if this lesion is a cancer")
    return Category(label, rule, primary.sentences, options=options, needs_review=bool(options))


def _nothing_found(label: str, facts: Facts, what: str) -> Category:
    sentence = facts.report.cleared.get(label[0].lower())
    if sentence is None:
        return Category(label, f"no {what} is described, so {label} is assumed")
    return Category(label, f"the report finds no {what}, so {label}", [sentence])


def n_by_station(station: Place, tumour_side: str) -> tuple[str, Sequence[str]]:
    """A station's category, and its options where the tumour's side would decide but is not given."""
    entry = v.data("tables")["stations"].get(station.name, {"n": ["N1", "N3"]})
    near, far = entry["n"]
    side = entry.get("side", station.side)
    if side in ("both", "opposite") or (tumour_side and side == OPPOSITE[tumour_side]):
        return far, ()
    if not station.name:
        return near, ("N1", "N2", "N3")
    return near, (near, far) if side in OPPOSITE and not tumour_side and near != far else ()


def _n_reasons(facts: Facts, edition: int) -> list[Category]:
    side = facts.primary.side if facts.primary else ""
    reasons = [_nothing_found("N0", facts, "nodal disease")]
    is_any_placed = any(node.place.name and node.certainty >= v.POSSIBLE for node in facts.nodes)
    mediastinal = []
    for node in facts.nodes:
        label, options = n_by_station(node.place, side)
        if node.place.name or label == "N3" or not is_any_placed:
            what = f"{node.place} nodes".strip() + ("" if node.place.name else " of no stated station")
            what += f" with a {side} tumour" if side and node.place.side in OPPOSITE else ""
            what += " (the tumour's side is not given)" if options and node.place.name else ""
            reasons.append(_because(what, label, node.certainty, node.sentence, options))
            mediastinal += [node] if label == "N2" and node.certainty >= v.POSSIBLE else []
    if edition == 8:
        return reasons
    stations = _distinct_stations(node.place.name for node in mediastinal)
    counted = max((node.number for node in mediastinal), default=UNCOUNTED)
    if len(stations) > 1 or counted == MANY:
        label, count = "N2b", "several stations"
    elif stations or counted:
        label, count = "N2a", "one station"
    else:
        label, count = "N2", "N2a or N2b needs the number of stations, which the report lacks"
    sentences = [node.sentence for node in mediastinal]
    return [
        each._replace(
            label=label,
            rule=f"{each.rule}; {count}" + f", so {label}" * (label != "N2"),
            sentences=sentences or each.sentences,
        )
        if each.label == "N2" and each.certainty >= v.POSSIBLE
        else each
        for each in reasons
    ]


def _distinct_stations(names: Iterable[str]) -> set[str]:
    """Named stations, less those that may be another name for one of the others."""
    table = v.data("tables")["stations"]
    named = {name for name in names if not table[name].get("region")}
    return {name for name in named if named.isdisjoint(table[name].get("within", ()))}


def _m_reasons(facts: Facts, edition: int) -> list[Category]:
    reasons = [_nothing_found("M0", facts, "metastasis")]
    reasons += [_because(name, "M1a", certainty, at) for name, certainty, at, _ in facts.serosal]
    for where, certainty, sentence, _ in facts.nodules:
        if where == OTHER_LUNG:
            reasons.append(_because(f"tumour nodule in {where}", "M1a", certainty, sentence))
    for least in sorted({each.certainty for each in facts.distant}):
        counts = facts.count_distant(least)
        if not counts:
            continue
        systems, options = ", ".join(counts), list[str]()
        if len(counts) > 1:
            what, label = f"metastases in several organ systems ({systems})", "M1c2"
        elif MANY in counts.values():
            what, label = f"several metastases in one organ system ({systems})", "M1c1"
        elif UNCOUNTED in counts.values():
            what, label, options = (
                f"metastasis ({systems}) with no count given, taken as one",
                "M1b",
                ["M1b", "M1c"],
            )
        else:
            what, label = f"one metastasis outside the chest ({systems})", "M1b"
        reason = _because(what, label[:3] if edition == 8 else label, least, 0, options)
        sentences = [each.sentence for each in facts.distant if each.certainty >= least]
        reasons.append(reason._replace(sentences=sentences))
    return reasons


def _group(t: Category, n: Category, m: Category, facts: Facts, edition: int) -> Category:
    groups = _groups(*(tuple(each.options or [each.label or ""]) for each in (t, n, m)), edition)
    categories = f"{t.label} {n.label} {m.label}"
    sentences = [each.sentences[0] for each in (t, n, m) if each.sentences]
    if len(groups) != 1:
        span = f"may be stage {groups[0]} to {groups[-1]}" if groups else "has no stage group"
        found = Category(None, f"{categories} {span}", sentences, needs_review=True)
    else:
        found = Category(
            groups[0], f"{categories} is stage {groups[0]} in the {edition}th edition", sentences
        )
    for name, certainty, sentence, _ in reversed(facts.report.stated):
        if name[0] == "I" and certainty >= v.POSSIBLE:
            agrees = any(group == name or group[:-1] == name == "IA" for group in groups)
            rule = f"{found.rule}; {'' if agrees else 'but '}the report states stage {name}"
            needs_review = found.needs_review or not agrees
            return found._replace(rule=rule, sentences=[*sentences, sentence], needs_review=needs_review)
    return found


@cache
def _groups(ts: tuple[str, ...], ns: tuple[str, ...], ms: tuple[str, ...], edition: int) -> list[str]:
    """The stage groups that these values can give, in order."""
    table, found = v.data("tables")[str(edition)], set()
    ns, ms = (tuple(each for name in names for each in _meanings(name, edition)) for names in (ns, ms))
    for t, n, m in product(ts, ns, ms):
        if group := table["m"][m] or (t in table["groups"] and table["groups"][t][table["n"].index(n)]):
            found.add(group)
    return sorted(found, key=GROUPS.index)
