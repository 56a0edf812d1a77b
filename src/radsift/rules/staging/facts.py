"""From `Mentions` to each report's primary tumour and facts, in one compiled pass."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.categories import find_stated
from radsift.extraction.reader import Reader
from radsift.extraction.records import Clause, Table
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import spread
from radsift.rules.staging import tables as t
from radsift.rules.staging.details import add_details
from radsift.rules.staging.diagnoses import add_diagnoses
from radsift.rules.staging.extension import add_extension
from radsift.rules.staging.gathering import find_lesion, note_denials, open_lesions
from radsift.rules.staging.lesions import Case
from radsift.rules.staging.primary import find_primary
from radsift.rules.staging.statements import certainties, find_statements
from radsift.text.codes import PRESENT
from radsift.text.corpus import Corpus

# No mention, and no place that is the object of one, gives more facts than this.
_MOST_FACTS = 16
_COLUMNS = ["kind", "place", "side", "certainty", "number"]
_TARGETS = (ls.DESCRIBED, ls.CLEAR_NODES, ls.CLEAR_ELSEWHERE, ls.TOUCHED)


class Primary(NamedTuple):
    """Sizes are in mm. It is not `is_diagnosed` unless the report calls it a cancer."""

    has_primary: bool
    whole: float
    solid: float
    texture: int
    is_minimal: bool
    is_diagnosed: bool
    is_one_of_several: bool


class Facts(NamedTuple):
    """One report's, for T, N and M. Equal facts are equal bytes, so that their categories can be remembered.

    `stated` has the categories and groups that the report states, each with its sentence.
    """

    primary: Primary
    side: int
    is_doubtful: bool
    facts: tuple[bytes, bytes, bytes]
    sentences: tuple[list[int], list[int], list[int]]
    stated: list[tuple[str, int]]


def unpack(facts: bytes) -> list[list[int]]:
    """The kind, place, side, certainty and number of each."""
    return list(np.frombuffer(facts, np.int16).reshape(-1, len(_COLUMNS)).tolist())


def read_facts(corpus: Corpus) -> tuple[Flags, Iterator[Facts]]:
    """Per report: whether it has a lung tumour, or metastases from one that it looked for. Then the facts."""
    mentions = Reader().read(corpus)
    reports, names, tokens, sentences = find_stated(mentions)
    # "No nodal disease (N0)" states N0, whatever the scope of its "no".
    statuses = np.where([name[1:] in ("0", "X") for name in names], PRESENT, corpus.assertions.status[tokens])
    is_firm = certainties(mentions, statuses.astype(int), corpus.assertions.cue[tokens]) >= t.POSSIBLE
    stated: dict[int, list[tuple[str, int]]] = {}
    for at in np.flatnonzero(is_firm).tolist():
        stated.setdefault(reports[at], []).append((names[at], sentences[at]))
    found, limits = np.zeros(len(corpus), ls.REPORT), t.TABLES["size"]
    found["is_staged"][reports] = True
    tables = (mentions.rows, mentions.clauses, *find_statements(mentions), t.places())
    table = _read(found, mentions.bounds, *tables, float(limits["unexplained"]), float(limits["node"]))
    owners = np.repeat(np.arange(len(found)), found["facts"] - found["first_fact"])
    order = owners * _TARGETS[-1] * 2 + table["kind"]
    is_spread = (table["kind"] >= ls.REGIONAL_NODES) & ~np.isin(
        table["kind"], (ls.CLEAR_ELSEWHERE, ls.UNPLACED_M, ls.TOUCHED)
    )
    has_spread = np.bincount(owners[is_spread & (table["certainty"] >= t.POSSIBLE)], minlength=len(found)) > 0
    table = table[np.argsort(order, kind="stable")]
    bounds = np.searchsorted(
        np.sort(order), np.arange(len(found))[:, np.newaxis] * _TARGETS[-1] * 2 + _TARGETS
    )
    has_tumour = found["has_primary"] | (has_spread & (found["remarks"] & t.PRIMARY_UNSEEN != 0))
    return has_tumour, _as_facts(found, table, bounds, stated)


def _as_facts(
    found: Table, table: Table, bounds: Ints, stated: dict[int, list[tuple[str, int]]]
) -> Iterator[Facts]:
    packed, width = (
        np.column_stack([table[name] for name in _COLUMNS]).astype(np.int16).tobytes(),
        2 * len(_COLUMNS),
    )
    sentences, primaries = table["sentence"].tolist(), map(Primary._make, found[[*Primary._fields]].tolist())
    is_doubtful = (
        found["is_one_of_several"] | ~found["is_diagnosed"] | (found["remarks"] & t.LUNG_SURGERY != 0)
    )
    columns = zip(primaries, found["side"].tolist(), is_doubtful.tolist(), bounds.tolist(), strict=True)
    for report, (primary, side, doubt, (first, nodes, distant, end)) in enumerate(columns):
        facts = (
            packed[first * width : nodes * width],
            packed[nodes * width : distant * width],
            packed[distant * width : end * width],
        )
        places = sentences[first:nodes], sentences[nodes:distant], sentences[distant:end]
        yield Facts(primary, side, doubt, facts, places, stated.get(report, []))


@compiled
def _read(
    reports: Table,
    bounds: Ints,
    rows: Table,
    clauses: Table,
    said: Table,
    contacts: Table,
    places: Table,
    smallest: float,
    node: float,
) -> Table:
    longest = 1
    for at in range(len(reports)):
        longest = max(longest, bounds[at + 1] - bounds[at])
    lesions, sites = np.zeros(3 * longest + 1, ls.LESION), np.zeros(6 * longest, ls.SITE)
    facts, owners = (
        np.zeros(_MOST_FACTS * (len(rows) + len(contacts) + len(reports)), ls.FACT),
        np.zeros(len(clauses), np.int64),
    )
    count = contact = 0
    for at in range(len(reports)):
        report = reports[at]
        report.lesions, report.solid, report.blocked_at, report.squeezed_at = 1, -1.0, -2, -2
        report.first_fact = report.facts = report.first_touched = count
        case, first = Case(rows, said, places, lesions, sites, facts, report), bounds[at]
        while first < bounds[at + 1]:
            number, end, first_contact = rows[first].clause, first, contact
            while end < bounds[at + 1] and rows[end].clause == number:
                end += 1
            while contact < len(contacts) and contacts[contact].clause <= number:
                contact += 1
            subject = owners[clauses[number].subject] * (rows[first].link != r.OPENS)
            owners[number] = _read_clause(
                case, clauses[number], end, subject, contacts[first_contact:contact]
            )
            first = end
        _conclude(case, smallest, node)
        count = report.facts
    return facts[:count]


@inlined
def _read_clause(case: Case, clause: Clause, end: int, subject: int, contacts: Table) -> int:
    """Returns the lesion that it is about."""
    lead, names, at, is_said = case.rows[clause.first_row], 0, 0, False
    for each in range(clause.first_row, end):
        said = case.said[each]
        names, is_said = names | said.name * (said.certainty > t.DENIED), is_said or said.certainty > t.DENIED
        if said.certainty and said.name & (t.PRIMARY_UNSEEN | t.SUPERFICIAL_SPREAD):
            ls.note(case, ls.UNSEEN if said.name == t.PRIMARY_UNSEEN else ls.SUPERFICIAL, lead.sentence)
    case.report.remarks |= names
    note_denials(case, clause, end, subject)
    if is_said and (case.said[clause.first_row].certainty or not lead.kind & r.THING):
        at = find_lesion(case, clause, names, subject)
        at = open_lesions(case, clause, end, names) if at < 0 else at
    if at:
        before, lesion, case.report.subject = (
            case.lesions[ls.recent(case, lead.sentence, 1)],
            case.lesions[at],
            at,
        )
        add_details(case, at, clause, end)
        # "A liver metastasis. A similar nodule in the adrenal gland."
        is_alike = lead.context & (r.ALIKE | r.DIAGNOSIS) == r.ALIKE and lesion.noun >= ls.NODULE
        if is_alike and before.region != ls.NODE and not ls.has_verdict(lesion):
            lesion.spread = min(before.spread, t.POSSIBLE)
    if lead.context & r.DIAGNOSIS:
        add_diagnoses(case, at, clause, end, names)
    add_extension(case, at, clause, end, names, contacts)
    return at


@inlined
def _conclude(case: Case, smallest: float, node: float) -> None:
    report = case.report
    find_primary(case, smallest)
    for each in case.lesions[: report.lesions]:
        # A metastasis at the hilum or in the mediastinum is in the nodes.
        if each.region == ls.LUNG and each.spread and each.stations > 0 and not each.traits & t.LOBES:
            each.region = ls.NODE
    is_unseen = report.remarks & (t.PRIMARY_UNSEEN | t.PRIMARY_UNASSESSED) == t.PRIMARY_UNSEEN
    for fact in case.facts[report.first_fact : report.facts]:
        is_found = report.has_primary and not (is_unseen and not (report.whole > 0 or report.lobes))
        if (fact.kind == ls.UNSEEN and is_found) or (
            not report.has_primary and ls.UNSEEN < fact.kind < ls.CLEAR_NODES
        ):
            fact.kind = ls.DROPPED
    if report.has_primary:
        spread.judge_extension(case)
        spread.find_nodules(case, smallest)
    else:
        report.side = 0
    spread.find_nodes(case, node)
    spread.find_serosal(case)
    spread.find_distant(case, smallest)
