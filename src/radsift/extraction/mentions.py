"""The table of mentions that rules and methods take their facts from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.extraction import records as r
from radsift.extraction.records import Table
from radsift.text import codes as c
from radsift.text.corpus import Corpus

# A size with one of these is a threshold: "under 5 mm".
_BOUNDS = r.OVER | r.UNDER | r.JUST_OVER | r.JUST_UNDER
# A size that moved by less than this, in mm, may only have been measured differently.
_LEAST_CHANGE = 1.5


class Relations(NamedTuple):
    """Each place in a clause with a relation such as "invades". `verb` is the mention of the nearest one."""

    verb: Ints
    place: Ints
    side: Ints
    status: Ints
    is_object: Flags


@dataclass(frozen=True, eq=False, repr=False)
class Mentions:
    """Report i has the mentions `rows[bounds[i] : bounds[i + 1]]`. `records.Mention` has the columns.

    An attribute is a row of `words`, which has its tokens. The methods give the values for any selection of
    `rows`.
    """

    corpus: Corpus
    rows: Table
    bounds: Ints
    words: Table
    clauses: Table

    def sizes(self, rows: Table) -> tuple[Floats, Floats]:
        """The largest dimension now and before, in mm. A threshold or a doubtfully linked size is NaN."""
        now, before = self.words[rows["size_at"]], self.words[rows["prior_at"]]
        is_size = _is_measured(now) & rows["is_size_firm"]
        earlier = np.where(is_size & (now["start"] > 0), now["start"], np.nan)
        return np.where(is_size, now["longest"], np.nan), np.where(
            _is_measured(before), before["longest"], earlier
        )

    def changes(self, rows: Table) -> Ints:
        """Places in CHANGES. Where no word tells of a change, the two sizes do."""
        words, (now, before) = self.words[rows["change_at"]], self.sizes(rows)
        is_denied = (words["status"] == c.ABSENT) & np.isin(words["value"], (r.WORSE, r.BETTER))
        is_gone = (rows["status"] == c.ABSENT) & (self.corpus.marks.manner[rows["cue"]] & c.GONE != 0)
        conditions = [is_gone, is_denied, rows["change_at"] > 0, now == before]
        conditions += [now - before >= _LEAST_CHANGE, before - now >= _LEAST_CHANGE]
        return np.select(conditions, [r.RESOLVED, r.STABLE, words["value"], r.STABLE, r.WORSE, r.BETTER])

    def severities(self, rows: Table) -> Ints:
        """Places in SEVERITIES."""
        return np.asarray(self.words["value"][rows["severity_at"]])

    def stated_sides(self, rows: Table) -> Ints:
        """Places in SIDES, with "the same side" and "the opposite side" as the report puts them."""
        kinds, values = (self.words[name][rows["side_at"]] for name in ("kind", "value"))
        return np.where((kinds & r.SIDE != 0) & (values > r.BOTH), values, rows["side"])

    def is_left_open(self, rows: Table) -> Flags:
        """Whether a mention's sentence, or a next one that names no place, advises another look."""
        sentences, words = self.corpus.sentences, self.words[1:-1]
        advises, has_place = (
            np.bincount(words["sentence"][words["kind"] & kind != 0], minlength=len(sentences.first) + 2) > 0
            for kind in (r.ADVICE, r.PLACE)
        )
        has_place[sentences.bounds] = True
        return np.asarray(advises[rows["sentence"]] | (advises & ~has_place)[rows["sentence"] + 1])

    def relations(self) -> Relations:
        words = self.words
        places = words[(words["kind"] & r.PLACE != 0) & (words["row"][words["verb"]] > 0)]
        sides = words["value"][places["side"]]
        return Relations(
            words["row"][places["verb"]], places["value"], sides, places["status"], places["is_object"]
        )

    def spans(self, first: Ints, last: Ints | None = None) -> Ints:
        """Offsets in the report from one word to another, on a new last axis. Word 0 gives NO_SPAN."""
        return self.corpus.spans(
            self.words["first"][first], self.words["end"][first if last is None else last]
        )


def _is_measured(words: Table) -> Flags:
    return np.asarray((words["kind"] == r.SIZE) & (words["value"] & _BOUNDS == 0))
