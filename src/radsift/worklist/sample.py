"""The random sample, from which alone accuracy is quoted.

Each report has a random place, its draw. The sample is the unbroken run of reviewed reports from the start of
that order, so neither the choice of what to review nor skipping the hard ones can bias it.
"""

from collections.abc import Sequence
from itertools import combinations
from math import sqrt
from sqlite3 import Connection

import numpy as np

from radsift.classifier.model import Model
from radsift.core.arrays import Flags, Floats, Hashes
from radsift.core.labeller import Labeller
from radsift.formats.json_results import Json
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Corpus
from radsift.worklist.answers import Worklist
from radsift.worklist.database import scalar
from radsift.worklist.packing import unpack_codes
from radsift.worklist.questions import UNTOLD

ONE_IN = 10
_LOOK_AHEAD = 4
_Z = 1.96


def sample_end(db: Connection, model: int) -> float:
    """The sample is the reports whose draw is less than this."""
    waiting = scalar(db, "SELECT min(draw) FROM ranks WHERE model = ? AND reviewed = 0", model)
    if waiting is not None:
        return float(waiting)
    return float(scalar(db, "SELECT max(draw) FROM ranks WHERE model = ? AND reviewed = 1", model) or 0) + 1


def new_draws(db: Connection, model: int, count: int) -> Floats:
    """Exponential waits have no memory: new reports are as likely to come next as those still waiting."""
    return sample_end(db, model) + np.random.default_rng().exponential(size=count)


def was_trained_on(model: Labeller, texts: Sequence[str]) -> Flags:
    """Such reports, and their copies, stay out of the sample."""
    if not isinstance(model, Model):
        return np.zeros(len(texts), dtype=bool)
    return np.asarray(np.isin(part_fingerprints(model, texts), model.seen).any(axis=0))


def part_fingerprints(model: Model, texts: Sequence[str]) -> Hashes:
    """Shape (parts, reports). Training may have read some of a table's text columns, or in another order."""
    sections = model.settings.sections
    body = [name for name in sections if name in BODY_SECTIONS]
    subsets = {sections, *(part for size in range(len(body)) for part in combinations(body, size + 1))}

    def parts(corpus: Corpus) -> list[Corpus]:
        return [*map(corpus.only, subsets), *(_by_section(corpus.only(sections), sign) for sign in (1, -1))]

    chunks = model.settings.analyser.read_chunks(texts)
    return np.hstack([[part.fingerprints() for part in parts(corpus)] for corpus in chunks])


def _by_section(corpus: Corpus, sign: int) -> Corpus:
    own = corpus.sentences
    order = np.lexsort((sign * own.section.astype(int), corpus.sentence_reports()))
    return corpus.replaced(sentences=own._replace(first=own.first[order], end=own.end[order]))


def sampled(db: Connection, model: int) -> list[tuple[int, str, str]]:
    """Each report of the model's sample, with the packed codes of the model and of the reviewer."""
    query = "SELECT report, answered, settled FROM ranks WHERE model = ? AND reviewed = 1 AND draw < ?"
    return db.execute(query, (model, sample_end(db, model))).fetchall()


def accuracy(db: Connection, worklist: Worklist) -> Json | None:
    """How often the reviewer let the answers stand: all those of a report, and each target's.

    An answer that the reviewer could not tell is left out, and counted as `untold`.
    """
    rows, questions = sampled(db, worklist.model), worklist.questions
    if not rows:
        return None
    _, *columns = zip(*rows, strict=True)
    answered, settled = (np.array(list(map(unpack_codes, column))) for column in columns)
    is_told = settled != UNTOLD
    is_right = (answered == settled) & is_told
    asked = [at for at, question in enumerate(questions) if not question.sources]
    is_scored = is_told[:, asked].any(axis=1)
    is_all_right = is_scored & (is_right == is_told)[:, asked].all(axis=1)
    return {
        "reports": len(rows),
        "untold": int((~is_told[:, asked]).sum()),
        "all": with_interval(int(is_all_right.sum()), int(is_scored.sum())),
        "targets": {
            question.name: with_interval(int(right), int(told))
            for question, right, told in zip(questions, is_right.sum(0), is_told.sum(0), strict=True)
        },
    }


def skipped(db: Connection, model: int) -> Json | None:
    """The report that holds the sample up, if some that were drawn soon after it are reviewed."""
    end = sample_end(db, model)
    # A query for each status, as each is a run of the index.
    query = (
        "SELECT draw, reviewed, report FROM ranks WHERE model = ? AND reviewed = ? AND draw >= ? "
        f"ORDER BY draw LIMIT {_LOOK_AHEAD}"
    )
    rows = sorted(tuple(row) for reviewed in (0, 1) for row in db.execute(query, (model, reviewed, end)))
    if not any(reviewed for _, reviewed, _ in rows[:_LOOK_AHEAD]):
        return None
    return dict(db.execute("SELECT number, id FROM reports WHERE number = ?", rows[0][2:]).fetchone())


def with_interval(hits: int, count: int) -> tuple[float, float, float] | None:
    """The share, and Wilson's 95% interval."""
    if not count:
        return None
    share, pull = hits / count, _Z**2 / count
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return share, max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1)
