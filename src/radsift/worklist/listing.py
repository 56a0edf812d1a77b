"""Filtering, ordering and counting the worklist."""

from sqlite3 import Connection, Row
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from radsift.formats.json_results import Json
from radsift.worklist import sample
from radsift.worklist.answers import Worklist
from radsift.worklist.changes import last_turn
from radsift.worklist.packing import pack_codes, unpack_codes, unpack_result
from radsift.worklist.questions import UNTOLD
from radsift.worklist.search import matching

PAGE_ROWS = 90
_QUOTE_CHARACTERS = 160
_TRUE = f"'{pack_codes([True])}'"
_HAS_OUTDATED = "report IN (SELECT report FROM outdated)"
_ROW = f"""
    SELECT report, id, substr(text, 1, {_QUOTE_CHARACTERS}) AS start, draw < ? AS sampled,
        {{}} AS is_reviewed, {{}} AS is_flagged, answered, settled, decided, result, revision,
        {_HAS_OUTDATED} AS has_outdated
    FROM reports JOIN ranks ON report = number JOIN answers USING (report, model)
    WHERE number = ? AND model = ?
"""

Number = Annotated[int, Field(ge=0, lt=1 << 62)]
Place = Annotated[int, Field(ge=0, le=10_000)]


class View(BaseModel):
    """Which reports are listed, and in what order.

    question:  the place of the one question under review. Statuses and orders are then of its answers.
    label:     the place of a question, and the class code that its answer must have.
    after, after_drawn:  the last reports of the page before, in the order and in the sample.
    since:     a turn of `changes`, to list only the reports that have changed after it.
    """

    status: Literal["open", "flagged", "reviewed", "untold", "outdated", "unjudged", "all"] = "open"
    order: Literal["uncertain", "abnormal", "random", "loaded", "newest"] = "uncertain"
    question: Place | None = None
    label: tuple[Place, Place] | None = None
    search: str = Field("", max_length=200)
    after: Number | None = None
    after_drawn: Number | None = None
    since: Number | None = None

    def part(self, column: str) -> str:
        """SQL for the question's character of a column of `ranks`, or for all of it."""
        return column if self.question is None else f"substr({column}, {self.question + 1}, 1)"

    @property
    def marks(self) -> tuple[str, str]:
        """SQL for whether a report is reviewed, and whether it is flagged."""
        if self.question is None:
            return "reviewed", "flagged"
        return f"({self.part('decided')} = {_TRUE})", f"({self.part('flags')} = {_TRUE})"

    @property
    def statuses(self) -> dict[str, str]:
        reviewed, flagged = self.marks
        return {
            "open": f"judged AND NOT {reviewed}",
            "flagged": f"judged AND NOT {reviewed} AND {flagged}",
            "reviewed": reviewed,
            "untold": f"version AND instr({self.part('settled')}, '{pack_codes([UNTOLD])}')",
            "outdated": f"version AND judged AND NOT {reviewed} AND {_HAS_OUTDATED}",
            "unjudged": "NOT judged",
            "all": "1",
        }

    @property
    def key(self) -> str:
        is_whole = self.question is None
        return {
            "uncertain": "certainty" if is_whole else self.part("certainties"),
            "abnormal": "normality" if is_whole else self.part("normalities"),
            "random": "draw",
            "loaded": "report",
            "newest": "-report",
        }[self.order]


def page(worklist: Worklist, view: View) -> Json:
    """Pages follow on from a report, not from a count, which each decision would shift."""
    model = worklist.model
    is_whole = view.status == "open" and view.question is None and not (view.label or view.search.strip())
    with worklist.database.reading() as db:
        where, values = _filters(worklist, db, view)
        # The plus keeps SQLite from a detour through the index of draws.
        where = f"+model = {model} AND {where} AND {view.statuses[view.status]}"
        ranked, drawn = _following(db, model, where, values, view.key, view.after), []
        if is_whole and view.order == "uncertain":
            where = f"model = {model} AND reviewed = 0 AND draw NOTNULL"
            drawn = _following(db, model, where, [], "draw", view.after_drawn)
            drawn = drawn[: len(ranked) // (sample.ONE_IN - 1)]
        marked = ranked if is_whole and view.order == "random" else drawn
        end, query = sample.sample_end(db, model), _ROW.format(*view.marks)
        rows = [db.execute(query, (end, number, model)).fetchone() for number in _mixed(ranked, drawn)]
        turn = last_turn(db)
    following = None
    if len(ranked) == PAGE_ROWS:
        following = {"after": ranked[-1], "after_drawn": drawn[-1] if drawn else view.after_drawn}
    summaries = [_summary(worklist, row, view.question, row["report"] in marked) for row in rows]
    return {"rows": summaries, "next": following, "turn": turn}


def counts(worklist: Worklist, view: View) -> Json:
    """How many reports the view lists under each status."""
    sums = ", ".join(f"count(CASE WHEN {condition} THEN 1 END)" for condition in view.statuses.values())
    with worklist.database.reading() as db:
        where, values = _filters(worklist, db, view)
        row = db.execute(f"SELECT {sums} FROM ranks WHERE +model = {worklist.model} AND {where}", values)
        return dict(zip(view.statuses, row.fetchone(), strict=True))


def progress(worklist: Worklist) -> Json:
    """How many reports are stored and wait for an answer, and how the sample stands."""
    with worklist.database.reading() as db:
        stored, waiting = worklist.backlog(db)
        return {
            "reports": stored,
            "waiting": waiting,
            "turn": last_turn(db),
            "accuracy": sample.accuracy(db, worklist),
            "skipped": sample.skipped(db, worklist.model),
        }


def _filters(worklist: Worklist, db: Connection, view: View) -> tuple[str, list[object]]:
    """All of the view's conditions but its status."""
    conditions = ["draw NOTNULL" if view.order == "random" else "1"]
    values: list[object] = []
    if view.label:
        conditions.append("substr(settled, ?, 1) = ?")
        values += [view.label[0] + 1, pack_codes(view.label[1:])]
    if view.since is not None:
        conditions.append("report IN (SELECT report FROM changes WHERE turn > ?)")
        values.append(view.since)
    if phrase := view.search.strip():
        conditions.append("report IN (SELECT value FROM json_each(?))")
        values.append(matching(worklist.database, db, phrase))
    return " AND ".join(conditions), values


def _following(
    db: Connection, model: int, where: str, values: list[object], key: str, after: int | None
) -> list[int]:
    if after is not None:
        where += (
            f" AND ({key}, report) > (SELECT {key}, report FROM ranks WHERE report = ? AND model = {model})"
        )
        values = [*values, after]
    query = f"SELECT report FROM ranks WHERE {where} ORDER BY {key}, report LIMIT {PAGE_ROWS}"
    return [number for (number,) in db.execute(query, values)]


def _mixed(ranked: list[int], drawn: list[int]) -> list[int]:
    mixed = list(ranked)
    for place, number in enumerate(drawn, 1):
        mixed.insert(place * sample.ONE_IN - 1, number)
    return list(dict.fromkeys(mixed))


def _summary(worklist: Worklist, row: Row, question: int | None, is_drawn: bool) -> Json:
    result, questions = unpack_result(row["result"]), worklist.questions
    answered, settled, decided = (unpack_codes(row[name]) for name in ("answered", "settled", "decided"))
    answers = {
        at: worklist.answer(result, answered, at) for at in range(len(questions)) if question in (None, at)
    }
    gravest = max(
        (at for at, answer in answers.items() if answer["evidence"]),
        key=lambda at: questions[at].suspicion[settled[at]] if settled[at] >= 0 else 0,
        default=None,
    )
    shares = [answer["confidence"] for answer in answers.values() if answer["confidence"] is not None]
    return {
        "number": row["report"],
        "id": row["id"],
        "quote": (row["start"] if gravest is None else answers[gravest]["evidence"][0]["text"])[
            :_QUOTE_CHARACTERS
        ],
        "settled": settled,
        "ranges": worklist.ranges(result, answered, settled, decided),
        "certainties": {
            at: answer["certainty"]
            for at, answer in answers.items()
            if answer.get("certainty") and settled[at] == answered[at]
        },
        "confidence": min(shares, default=None),
        "needs_review": bool(row["is_flagged"]),
        "reviewed": bool(row["is_reviewed"]),
        "revision": row["revision"],
        "outdated": bool(row["has_outdated"]),
        "random": is_drawn or bool(row["sampled"]),
        "problem": result["problem"],
    }
