"""Keeping the stored derived labels in line with the decided ones.

The database remembers how a target is derived, as that still holds under a model trained on its labels.
"""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection, Row

from pydantic import TypeAdapter

from radsift.core.derivation import allowed, has_others
from radsift.core.labels import label_key
from radsift.core.task import Derivation, Task
from radsift.worklist.questions import CANNOT_TELL, other_name

_DERIVATION: TypeAdapter[Derivation] = TypeAdapter(Derivation)


def stored_derivations(db: Connection) -> dict[str, Derivation]:
    return {name: _DERIVATION.validate_json(json) for name, json in db.execute("SELECT * FROM derivations")}


def remember_derivations(db: Connection, task: Task) -> dict[str, Derivation]:
    """Add the task's to those of earlier models, and return all."""
    stored = stored_derivations(db)
    own = {each.name: each.derivation for each in task.targets if each.derivation and each.derivation.sources}
    if stored | own != stored:
        rows = [(name, _DERIVATION.dump_json(derivation).decode()) for name, derivation in own.items()]
        db.executemany("REPLACE INTO derivations VALUES (?, ?)", rows)
        decided = db.execute("SELECT DISTINCT report FROM decisions").fetchall()
        derive(db, stored | own, [number for (number,) in decided])
    return stored | own


def derive(db: Connection, derivations: Mapping[str, Derivation], reports: Iterable[int]) -> None:
    for number in reports if derivations else ():
        query = "SELECT * FROM standing WHERE report = ? ORDER BY precedence"
        decisions = db.execute(query, (number,)).fetchall()
        db.execute("DELETE FROM derived WHERE report = ?", (number,))
        for name, derivation in derivations.items():
            if derived := _derived(name, derivation, decisions):
                label, row = derived
                answer = row["answer"] if row["target"] == name else None
                origin = (row["model"], row["time"], row["reviewer"])
                db.execute(
                    "INSERT INTO derived VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (number, name, row["version"], label, answer, *origin),
                )


def _derived(name: str, derivation: Derivation, decisions: Sequence[Row]) -> tuple[str, Row] | None:
    """The label, and the decision that it dates from.

    A label stated for the target itself, as a file can, only settles what the sources leave open.
    """
    sources = (*derivation.sources, *[other_name(name)] * has_others(derivation))
    labels: dict[str, str] = {}
    stated = last = None
    for row in decisions:
        if (target := row["target"]) == name:
            stated = row
        elif target in sources:
            is_corrected = target in labels and label_key(labels[target]) != label_key(row["label"])
            if is_corrected and stated and stated["version"] != row["version"]:
                stated = None
            labels[target], last = row["label"], row
    possible = allowed(derivation, tuple(map(labels.get, sources)))
    if stated and (not (last and possible) or label_key(stated["label"]) in map(label_key, possible)):
        return stated["label"], stated
    if last and len(possible) == 1:
        return possible[0], last
    if last and CANNOT_TELL in labels.values():
        return CANNOT_TELL, last
    return ("", last) if last and len(labels) == len(sources) else None
