"""Filtering, ordering and counting the worklist."""

import re
from sqlite3 import Connection, Row
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from radsift.formats.json_results import Json
from radsift.worklist import sample
from radsift.worklist.database import scalar
from radsift.worklist.decisions import Worklist, pack_codes, unpack_codes, unpack_result

PAGE_ROWS = 90
_QUOTE_CHARACTERS = 160
_STATUSES = {
    "open": "judged AND NOT reviewed",
    "flagged": "judged AND NOT reviewed AND flagged",
    "reviewed": "reviewed",
    "unjudged": "NOT judged",
    "all": "1",
}
_ORDERS = {"uncertain": "certainty", "abnormal": "normality", "random": "draw", "loaded": "report"}
_ROW = f"""
    SELECT report, id, substr(text, 1, {_QUOTE_CHARACTERS}) AS start, draw < ? AS sampled, flagged, reviewed,
        settled, result
    FROM reports JOIN ranks ON report = number JOIN answers USING (report, model)
    WHERE number = ? AND model = ?
"""

Number = Annotated[int, Field(ge=0, lt=1 << 62)]
Code = Annotated[int, Field(ge=0, le=10_000)]


class View(BaseModel):
    """`after` and `after_drawn` are the last reports of the page before, in the order and in the sample."""

    status: Literal["open", "flagged", "reviewed", "unjudged", "all"] = "open"
    order: Literal["uncertain", "abnormal", "random", "loaded"] = "uncertain"
    label: tuple[Code, Code] | None = None
    search: str = Field("", max_length=200)
    after: Number | None = None
    after_drawn: Number | None = None


def page(worklist: Worklist, view: View) -> Json:
    """Pages follow on from a report, not from a count, which each decision would shift."""
    model, (where, values) = worklist.model, _condition(view)
    is_unfiltered = where == _STATUSES["open"]
    with worklist.database.reading() as db:
        ranked = _following(db, model, where, values, _ORDERS[view.order], view.after, PAGE_ROWS)
        drawn = []
        if is_unfiltered and view.order == "uncertain":
            count = len(ranked) // (sample.ONE_IN - 1)
            drawn = _following(db, model, "reviewed = 0", [], "draw", view.after_drawn, count)
        marked = ranked if is_unfiltered and view.order == "random" else drawn
        end = sample.sample_end(db, model)
        rows = [db.execute(_ROW, (end, number, model)).fetchone() for number in _mixed(ranked, drawn)]
        counting = f"SELECT count() FROM ranks WHERE +model = ? AND {where}"
        total = None if view.after else scalar(db, counting, model, *values)
    following = None
    if len(ranked) == PAGE_ROWS:
        following = {"after": ranked[-1], "after_drawn": drawn[-1] if drawn else view.after_drawn}
    summaries = [_summary(worklist, row, row["report"] in marked) for row in rows]
    return {"rows": summaries, "total": total, "next": following}


def totals(worklist: Worklist) -> Json:
    """The reports of each status, those that wait for an answer, and the sample's accuracy."""
    sums = ", ".join(f"count() FILTER (WHERE {condition})" for condition in _STATUSES.values())
    with worklist.database.reading() as db:
        row = db.execute(f"SELECT {sums} FROM ranks WHERE +model = ?", (worklist.model,)).fetchone()
        counts = dict(zip(_STATUSES, row, strict=True))
        waiting = scalar(db, "SELECT count() FROM reports") - counts["all"]
        return {"counts": counts, "waiting": waiting, "accuracy": sample.accuracy(db, worklist)}


def _condition(view: View) -> tuple[str, list[object]]:
    conditions = [_STATUSES[view.status]]
    values: list[object] = []
    if view.label:
        conditions.append("substr(settled, ?, 1) = ?")
        values += [view.label[0] + 1, pack_codes(view.label[1:])]
    if search := view.search.strip():
        conditions.append(
            "report IN (SELECT number FROM reports WHERE id LIKE ? ESCAPE '!' OR text LIKE ? ESCAPE '!')"
        )
        values += 2 * ["%" + re.sub("[%_!]", r"!\g<0>", search) + "%"]
    return " AND ".join(conditions), values


def _following(
    db: Connection, model: int, where: str, values: list[object], key: str, after: int | None, count: int
) -> list[int]:
    if after is not None:
        where += (
            f" AND ({key}, report) > (SELECT {key}, report FROM ranks WHERE report = ? AND model = {model})"
        )
        values = [*values, after]
    # For any order but the random one, the plus keeps SQLite from a detour through the index of draws.
    own = f"model = {model} AND draw NOTNULL" if key == "draw" else f"+model = {model}"
    query = f"SELECT report FROM ranks WHERE {own} AND {where} ORDER BY {key}, report LIMIT {count}"
    return [number for (number,) in db.execute(query, values)]


def _mixed(ranked: list[int], drawn: list[int]) -> list[int]:
    mixed = list(ranked)
    for place, number in enumerate(drawn, 1):
        mixed.insert(place * sample.ONE_IN - 1, number)
    return list(dict.fromkeys(mixed))


def _summary(worklist: Worklist, row: Row, is_drawn: bool) -> Json:
    result, codes = unpack_result(row["result"]), unpack_codes(row["settled"])
    answers = list(result["answers"].values())
    gravest = max(range(len(codes)), key=lambda at: worklist.questions[at].suspicion[codes[at]])
    evidence = answers[gravest]["evidence"]
    shares = [answer["confidence"] for answer in answers if answer["confidence"] is not None]
    return {
        "number": row["report"],
        "id": row["id"],
        "quote": evidence[0]["text"][:_QUOTE_CHARACTERS] if evidence else row["start"],
        "settled": codes,
        "confidence": min(shares, default=None),
        "needs_review": bool(row["flagged"]),
        "reviewed": bool(row["reviewed"]),
        "random": is_drawn or bool(row["sampled"]),
        "problem": result["problem"],
    }
