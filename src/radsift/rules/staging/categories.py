"""Choosing among the reasons for T, N and M, setting them against what the report states, and grouping."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

from radsift.core.task import Grouping
from radsift.rules.staging import tables as t
from radsift.rules.staging.facts import Facts, Primary, unpack
from radsift.rules.staging.reasons import (
    M_CLASSES,
    N_CLASSES,
    SIZED,
    T_CLASSES,
    Reason,
    m_reasons,
    n_reasons,
    t_reasons,
)

GROUPS = ("0", "IA1", "IA2", "IA3", "IB", "IIA", "IIB", "IIIA", "IIIB", "IIIC", "IVA", "IVB")
RANKS = {name: rank for names in (T_CLASSES, N_CLASSES, M_CLASSES) for rank, name in enumerate(names)}
# Most reports have the facts of some earlier one, at least for N and M.
_REMEMBERED = 20_000


def categorise(facts: Facts, edition: int) -> tuple[list[Reason], list[list[int]]]:
    """T, N, M and the stage group, whose label is empty if the report leaves it open, and their sentences."""
    answers, evidence = [], []
    for letter, about, found, sentences in zip(
        "TNM", (facts.primary, facts.side, None), facts.facts, facts.sentences, strict=True
    ):
        stated = [each for each in facts.stated if each[0][0] == letter]
        answers.append(_category(about, found, tuple(name for name, _ in stated), edition))
        sentences = [*sentences, *(sentence for _, sentence in stated)]
        evidence.append([sentences[at] for at in answers[-1].sentences])
    group = [each for each in facts.stated if each[0][0] == "I"][-1:]
    evidence.append([*(sentence for _, sentence in group), *(each[0] for each in evidence if each)])
    options = tuple((each.label, *each.options) for each in answers)
    return [*answers, _group(options, group[0][0] if group else "", edition)], evidence


@lru_cache(maxsize=_REMEMBERED)
def _category(about: Primary | int | None, packed: bytes, stated: tuple[str, ...], edition: int) -> Reason:
    """T is `about` the primary, and N about its side."""
    facts = unpack(packed)
    if isinstance(about, Primary):
        reasons = t_reasons(about, facts)
    else:
        reasons = m_reasons(facts, edition) if about is None else n_reasons(about, facts, edition)
    return _choose(
        reasons, dict(zip(stated, range(len(facts), len(facts) + len(stated)), strict=True)), edition
    )


def grouping(classes: Sequence[Sequence[str]], edition: int) -> Grouping:
    """The stage groups that each T, N and M allow, whatever the report says."""
    options = {
        name: SIZED if name == "TX" else tuple(_meanings(name, edition)) for each in classes for name in each
    }
    rows = (
        (*names, group)
        for names in product(*classes)
        for group in _groups(*(options[name] for name in names), edition=edition)
    )
    return Grouping(("t", "n", "m"), tuple(rows))


def _highest(reasons: list[Reason], least: int) -> Reason:
    counted = (each for each in reasons if each.certainty >= least)
    return max(counted, key=lambda each: (RANKS[each.label], each.certainty))


def _choose(reasons: list[Reason], stated: dict[str, int], edition: int) -> Reason:
    best = _highest(reasons, t.POSSIBLE)
    # "T2a by size, T3 by invasion" states T3.
    if known := [name for name in stated if name[1] != "X"]:
        name = max(known, key=lambda each: RANKS[_meanings(each, edition)[0]])
        return _against_stated(best, _highest(reasons, t.CERTAIN), name, stated[name], edition)
    for name, sentence in stated.items():
        rule = f"{best.rule}; but the report states {name}"
        return best._replace(rule=rule, sentences=[sentence, *best.sentences], needs_review=True)
    doubt = _highest(reasons, t.REMOTE)
    if RANKS[doubt.label] > RANKS[best.label]:
        rule = f"{best.rule}; raised only as a doubt, and not counted: {doubt.rule.partition(', so')[0]}"
        return best._replace(rule=rule, sentences=[*best.sentences[:2], *doubt.sentences], needs_review=True)
    return best._replace(needs_review=best.needs_review or best.certainty == t.POSSIBLE)


@cache
def _meanings(name: str, edition: int) -> list[str]:
    """The categories of this edition that a name may stand for, lowest first: T2 is T2a or T2b."""
    table = t.TABLES[str(edition)]
    names = [*T_CLASSES, *table["n"], *table["m"]]
    return [each for each in names if each.startswith(name) or name.startswith(each)]


def _options(reason: Reason, edition: int) -> list[str]:
    return [each for name in reason.options or [reason.label] for each in _meanings(name, edition)]


def _against_stated(found: Reason, firm: Reason, name: str, sentence: int, edition: int) -> Reason:
    """A stated category stands unless an unhedged finding gives a higher one."""
    meanings = _meanings(name, edition)
    shared = [each for each in _options(found, edition) if each in meanings]
    if shared and set(_meanings(found.label, edition)) <= set(meanings):
        rule = f"{found.rule}; the report states {name} too"
        return Reason(found.label, rule, [*found.sentences[:2], sentence], options=shared)
    # Tis and T1mi rest on a texture, which a report may leave unsaid.
    if not shared and RANKS[firm.label] > RANKS[meanings[-1]] and name not in ("Tis", "T1mi"):
        rule = f"{firm.rule}; but the report states {name}"
        return firm._replace(rule=rule, sentences=[*firm.sentences[:2], sentence], needs_review=True)
    options = meanings[:1] if name == "T2" else shared or meanings
    label = name if name in RANKS and len(options) > 1 else "TX" if name == "T1" else options[0]
    rule = f"the report states {name}" + ("" if shared else f"; but by its findings, {found.rule}")
    return Reason(label, rule, [sentence, *found.sentences], options=options, needs_review=not shared)


@lru_cache(maxsize=_REMEMBERED)
def _group(answers: tuple[tuple[str, ...], ...], stated: str, edition: int) -> Reason:
    """Each answer is its label, then any values that it may really have."""
    options = (tuple(_options(Reason(label, "", options=others), edition)) for label, *others in answers)
    groups, categories = _groups(*options, edition=edition), " ".join(each[0] for each in answers)
    if len(groups) == 1:
        found = Reason(groups[0], f"{categories} is stage {groups[0]} in the {edition}th edition")
    else:
        span = f"may be stage {groups[0]} to {groups[-1]}" if groups else "has no stage group"
        found = Reason("", f"{categories} {span}", options=groups, needs_review=True)
    if not stated:
        return found
    agrees = stated in groups or (stated == "IA" and any(group.startswith(stated) for group in groups))
    rule = f"{found.rule}; {'' if agrees else 'but '}the report states stage {stated}"
    return found._replace(rule=rule, needs_review=found.needs_review or not agrees)


@cache
def _groups(*categories: Sequence[str], edition: int) -> list[str]:
    """The stage groups that these values of T, N and M can give, in order."""
    table, found = t.TABLES[str(edition)], set()
    for tumour, n, m in product(*categories):
        if group := table["m"][m] or (
            tumour in table["groups"] and table["groups"][tumour][table["n"].index(n)]
        ):
            found.add(group)
    return sorted(found, key=GROUPS.index)
