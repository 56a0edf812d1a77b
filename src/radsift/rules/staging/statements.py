"""The columns of `Mentions` that matter for a stage, with each certainty on the stager's scale."""

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.extraction import records as r
from radsift.extraction.mentions import Mentions
from radsift.rules.staging import tables as t
from radsift.text import codes as c

# By status, and then by the grade of a hedge.
_BY_STATUS = np.array([t.CERTAIN, t.DENIED, t.PROBABLE, t.DENIED, t.REMOTE])
_BY_GRADE = np.array([t.POSSIBLE, t.PROBABLE, t.POSSIBLE, t.UNLIKELY, t.REMOTE])
# "Over 7 cm" is on the far side of a limit of 70 mm, and still prints as 70.
_HAIR = 1e-6
NOT_GIVEN = -1.0


class Statement:
    """What a row of `Mentions` means for a stage. A size is 0 if there is none, and `solid` NOT_GIVEN."""

    name: int
    certainty: int
    place: int
    other_place: int
    side: int
    size: float
    short: float
    solid: float
    count: int
    is_mild: bool


class Contact:
    """A place in a clause with a relation, and the verb that goes with it."""

    clause: int
    place: int
    side: int
    certainty: int
    verb: int
    is_object: bool


def find_statements(mentions: Mentions) -> tuple[r.Table, r.Table]:
    words, rows, numbers = mentions.words, mentions.rows, np.arange(len(mentions.rows))
    said = np.zeros(len(rows), r.layout(Statement, wide=["name"]))
    said["name"], certainty = (
        t.meanings()[rows["concept"]],
        certainties(mentions, rows["status"], rows["cue"]),
    )
    certainty[(certainty == t.POSSIBLE) & mentions.is_left_open(rows)] = t.REMOTE
    # An addendum denies a lesion, explains it otherwise, or gives it again with another place or size.
    overruled = np.flatnonzero(rows["overruled_by"])
    old, new = rows[overruled], rows[rows["overruled_by"][overruled]]
    is_rival = (old["kind"] & new["kind"] & r.DIAGNOSIS != 0) & (old["concept"] != new["concept"])
    certainty[overruled[(new["status"] == c.ABSENT) | (is_rival & (old["finding"] != new["finding"]))]] = (
        t.DENIED
    )
    numbers[overruled] = np.where(
        (new["status"] != c.ABSENT) & (new["kind"] & r.THING != 0), old["overruled_by"], overruled
    )
    place, size_at, solid_at = (
        np.where(rows[name][numbers], rows[name][numbers], rows[name])
        for name in ("place", "size_at", "solid_at")
    )
    said["certainty"], said["place"], said["other_place"] = certainty, place, rows["other_place"][numbers]
    said["side"] = mentions.stated_sides(rows)[numbers]
    said["size"], said["short"] = (
        _lengths(words, size_at, "longest"),
        _lengths(words, rows["short_at"][numbers], "shortest"),
    )
    solid = np.where(solid_at == size_at, words["shortest"][solid_at], _lengths(words, solid_at, "longest"))
    said["solid"] = np.where(solid_at, solid, NOT_GIVEN)
    own = t.places()[rows["place"]]
    is_bones = (
        (words["kind"][rows["site_last"]] & r.PLURAL != 0)
        & (own["traits"] & t.BONE != 0)
        & (own["organ"] != rows["place"])
    )
    said["count"], said["is_mild"] = (
        np.where(is_bones, r.MANY, rows["count"]),
        mentions.severities(rows) == r.MILD,
    )

    found = mentions.relations()
    contacts = np.zeros(len(found.verb), r.layout(Contact, wide=["verb"]))
    contacts["clause"], contacts["verb"] = rows["clause"][found.verb], said["name"][found.verb]
    contacts["place"], contacts["side"], contacts["is_object"] = found.place, found.side, found.is_object
    contacts["certainty"] = np.where(found.status == c.ABSENT, t.DENIED, certainty[found.verb])
    return said, contacts


def certainties(mentions: Mentions, statuses: Ints, cues: Ints) -> Ints:
    grades = _BY_GRADE[mentions.corpus.marks.manner[cues] & c.CERTAINTY_MASK]
    return np.where(statuses == c.UNCERTAIN, grades, _BY_STATUS[statuses])


def _lengths(words: r.Table, at: Ints, column: str) -> Floats:
    lengths, measures = words[column][at], words["value"][at]
    is_over, is_under = (measures & each != 0 for each in (r.OVER | r.JUST_OVER, r.UNDER | r.JUST_UNDER))
    return np.asarray(lengths + _HAIR * (lengths > 0) * (is_over.astype(int) - is_under))
