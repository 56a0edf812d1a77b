"""The rows of `Mentions` that matter for a stage, as objects, a report at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.runs import run_numbers
from radsift.extraction import records as r
from radsift.extraction.categories import find_stated
from radsift.extraction.mentions import Mentions, Relations
from radsift.rules.staging import tables as t
from radsift.text import codes as c

# By status, and then by the grade of a hedge.
_BY_STATUS = np.array([t.CERTAIN, t.DENIED, t.PROBABLE, t.DENIED, t.REMOTE])
_BY_GRADE = np.array([t.POSSIBLE, t.PROBABLE, t.POSSIBLE, t.UNLIKELY, t.REMOTE])
# "Over 7 cm" is on the far side of a limit of 70 mm, and still prints as 70.
_HAIR = 1e-6
_SIDES = np.array(r.SIDES, dtype=object)


@dataclass(slots=True)
class Statement:
    """A mention. The first of its clause `leads` it, and `subject` is the clause that it goes on about."""

    name: str
    kind: int
    certainty: int
    leads: bool
    is_head: bool
    clause: int
    subject: int
    link: int
    is_firm: bool
    is_joined: bool
    is_told: bool
    context: int
    own: int
    sentence: int
    run: int
    site: t.Site
    other_site: t.Site
    side: str
    size: float
    short: float
    solid: float
    measures: int
    count: int
    is_mild: bool
    is_addendum: bool


class Contact(NamedTuple):
    """A place in a clause with a relation, and the verb that goes with it."""

    clause: int
    site: t.Site
    side: str
    certainty: int
    verb: str
    verb_at: int
    is_object: bool


class Claim(NamedTuple):
    """An invaded structure or lobe, a collapse, or a stated category."""

    name: str
    certainty: int
    sentence: int
    side: str = ""


def find_statements(
    mentions: Mentions, needs_tumour: bool
) -> Iterator[tuple[list[Statement], list[Contact], list[Claim]]]:
    """Each report's. With `needs_tumour`, a report with no sign of one has none."""
    corpus, words, rows = mentions.corpus, mentions.words, mentions.rows
    names, sites = np.array(t.meanings(), dtype=object), np.fromiter(t.sites(), dtype=object)
    stated: list[list[Claim]] = [[] for _ in range(len(corpus))]
    for report, name, token, sentence in find_stated(mentions):
        # "No nodal disease (N0)" states N0, whatever the scope of its "no".
        status = c.PRESENT if name[1:] in ("0", "X") else corpus.assertions.status[token]
        stated[report].append(
            Claim(name, int(_certainties(mentions, status, corpus.assertions.cue[token])), sentence)
        )
    reports = np.append(0, run_numbers(mentions.bounds))
    certainty = _certainties(mentions, rows["status"], rows["cue"])
    certainty[(certainty == t.POSSIBLE) & mentions.is_left_open(rows)] = t.REMOTE
    later = rows[rows["overruled_by"]]
    is_dropped = (later["status"] == c.ABSENT) | (
        (rows["kind"] & later["kind"] & r.DIAGNOSIS != 0)
        & (later["concept"] != rows["concept"])
        & (later["finding"] != rows["finding"])
    )
    certainty[(rows["overruled_by"] > 0) & is_dropped] = t.DENIED
    size = _lengths(words[rows["size_at"]], "longest")
    is_read = np.arange(len(rows)) > 0
    if needs_tumour:
        is_sign = (rows["kind"] & (r.CANCER | r.SPREAD | r.REMARK) != 0) | np.isin(
            names, ("mass", "spiculated")
        )[rows["concept"]]
        is_sign = (is_sign | (size >= t.TABLES["size"]["unexplained"])) & (certainty != t.DENIED)
        is_read &= ((np.bincount(reports[is_sign], minlength=len(corpus)) > 0) | list(map(bool, stated)))[
            reports
        ]
    # A word that makes a finding at each of several sites is one statement.
    clauses = mentions.clauses[rows["clause"]]
    is_head = np.arange(len(rows)) < clauses["end_row"]
    is_read &= (
        is_head
        | (rows["first"] != np.roll(rows["first"], 1))
        | (rows["concept"] != np.roll(rows["concept"], 1))
    )
    at = np.flatnonzero(is_read)
    # An addendum that gives the lesion again corrects its place and size.
    facts = rows[
        np.where(
            (later["status"] != c.ABSENT) & (rows["overruled_by"] > 0) & (later["kind"] & r.THING != 0),
            rows["overruled_by"],
            np.arange(len(rows)),
        )[at]
    ]
    rows, clauses, own = rows[at], clauses[at], rows[at]
    side = _SIDES[mentions.stated_sides(facts)]
    solid = words[facts["solid_at"]]
    is_pair = facts["solid_at"] == facts["size_at"]
    solid_size = np.where(is_pair, solid["shortest"], _lengths(solid, "longest"))
    is_bones = (words["kind"][rows["site_last"]] & r.PLURAL != 0) & np.array(
        [each.organ.startswith("bone:") for each in t.sites()]
    )[rows["place"]]
    columns = (
        *(
            names[rows["concept"]],
            rows["kind"],
            certainty[at],
            at == clauses["first_row"],
            is_head[at],
            rows["clause"],
        ),
        *(
            clauses["subject"],
            rows["link"],
            rows["is_firm"],
            clauses["opener"] == r.SPLIT,
            rows["is_told"],
            rows["context"],
            clauses["own"],
            rows["sentence"],
            clauses["run"],
        ),
        *(
            sites[np.where(facts["place"] > 0, facts["place"], own["place"])],
            sites[facts["other_place"]],
            side,
        ),
        _lengths(words[np.where(facts["size_at"] > 0, facts["size_at"], own["size_at"])], "longest"),
        _lengths(words[facts["short_at"]], "shortest"),
        np.where(facts["solid_at"] > 0, solid_size, -1),
        *(
            rows["measures"],
            np.where(is_bones, r.MANY, rows["count"]),
            mentions.severities(rows) == r.MILD,
            rows["section"] == c.ADDENDUM,
        ),
    )
    statements = map(Statement, *(column.tolist() for column in columns))
    found = mentions.relations()
    found = Relations(*(column[is_read[found.verb]] for column in found))  # type: ignore[arg-type]
    verbs = mentions.rows[found.verb]
    firmness = np.where(found.status == c.ABSENT, t.DENIED, certainty[found.verb])
    about: tuple[r.Table, ...] = (
        verbs["clause"],
        sites[found.place],
        _SIDES[found.side],
        firmness,
        names[verbs["concept"]],
        verbs["first"],
        found.is_object,
    )
    contacts = map(Contact._make, zip(*(column.tolist() for column in about), strict=True))
    counts = (np.bincount(reports[each], minlength=len(corpus)).tolist() for each in (at, found.verb))
    for one, other, claims in zip(*counts, stated, strict=True):
        yield list(islice(statements, one)), list(islice(contacts, other)), claims


def _certainties(mentions: Mentions, status: Ints | int, cues: Ints) -> Ints:
    grades = _BY_GRADE[mentions.corpus.marks.manner[cues] & c.CERTAINTY_MASK]
    return np.where(status == c.UNCERTAIN, grades, _BY_STATUS[status])


def _lengths(words: r.Table, column: str) -> Flags:
    is_over, is_under = (
        words["value"] & each != 0 for each in (r.OVER | r.JUST_OVER, r.UNDER | r.JUST_UNDER)
    )
    return np.asarray(words[column] + _HAIR * (words[column] > 0) * (is_over.astype(int) - is_under))
