"""The order in which reports last changed. Writers take turns, so no change can slip in behind a reader."""

from collections.abc import Iterable
from sqlite3 import Connection

from radsift.worklist.database import scalar


def note_changes(db: Connection, numbers: Iterable[int]) -> None:
    """Of anything but the answers."""
    query = (
        "REPLACE INTO changes SELECT NULL, value, model FROM json_each(?) LEFT JOIN changes ON report = value"
    )
    db.execute(query, (str(list(numbers)),))


def note_answers(db: Connection, model: int | None, numbers: Iterable[int]) -> None:
    """`model` is the one whose answers the reports have, or None if they wait for new ones."""
    query = "REPLACE INTO changes SELECT NULL, value, ? FROM json_each(?)"
    db.execute(query, (model, str(list(numbers))))


def note_return(db: Connection, model: int) -> None:
    """When a model is served again, the answers that it gave before take the place of another's."""
    db.execute(
        "REPLACE INTO changes SELECT NULL, report, ?1 FROM changes "
        "WHERE model != ?1 AND EXISTS (SELECT 1 FROM ranks WHERE report = changes.report AND model = ?1)",
        (model,),
    )


def last_turn(db: Connection) -> int:
    return int(scalar(db, "SELECT ifnull(max(turn), 0) FROM changes"))
