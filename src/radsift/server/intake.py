"""Getting reports into the worklist: reading an upload, and answering in the background."""

import os
import threading
from hashlib import blake2b
from pathlib import Path, PureWindowsPath
from typing import IO

from pydantic import BaseModel, Field, NonNegativeInt
from pydantic_core import to_json

from radsift.core.errors import InputError, describe_failure
from radsift.core.reports import ReportBatch
from radsift.formats import ReadOptions, read_batches
from radsift.server.answering import Answerer, Json
from radsift.server.database import now, scalar
from radsift.server.guard import log_failure
from radsift.server.sample import new_draws, was_trained_on
from radsift.server.worklist import Worklist

_BLOCK_BYTES = 1 << 20
_MANIFEST_BYTES = 16_000_000
_REPORTS_AT_ONCE = 4000


class Manifest(BaseModel):
    """The first line of an upload. The files follow, end to end."""

    files: list[tuple[str, NonNegativeInt]] = Field(min_length=1, fail_fast=True)
    text: tuple[str, ...] = ()
    id: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class Intake:
    """`read` counts the reports of the upload in progress. `failure` says why answering stopped."""

    def __init__(self, worklist: Worklist, answerer: Answerer) -> None:
        self._worklist, self._answerer, self._database = worklist, answerer, worklist.database
        self._has_work, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_answering, name="radsift-intake", daemon=True)
        self.read = 0
        self.failure: str | None = None

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._has_work.set()
        self._thread.join()

    def wake(self) -> None:
        self._has_work.set()

    def load(self, upload: IO[bytes], folder: Path) -> Json:
        """Add all reports of an upload, or none. `folder` is private scratch."""
        manifest = Manifest.model_validate_json(upload.readline(_MANIFEST_BYTES))
        paths = [_unpack(upload, size, folder, name) for name, size in manifest.files]
        options = ReadOptions(**manifest.model_dump(exclude={"files"}))
        name = paths[0].name + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        notes: list[str] = []

        def as_sent(message: str) -> str:
            return message.replace(f"{folder}{os.sep}", "")

        with self._database.connect() as db, db:
            # Staged apart, so that decisions can be saved while a long file is read.
            db.execute("CREATE TEMP TABLE staged (digest, id, problem, text)")
            db.execute("BEGIN")
            try:
                for batch in read_batches(paths, options, notes.append):
                    rows = zip(batch.ids, batch.problems, batch.texts, strict=True)
                    staged = [(blake2b(to_json(row), digest_size=16).digest(), *row) for row in rows]
                    db.executemany("INSERT INTO staged VALUES (?, ?, ?, ?)", staged)
                    self.read += len(batch)
            except InputError as error:
                raise InputError(as_sent(str(error))) from None
            finally:
                self.read = 0
            db.execute("COMMIT")
            db.execute("BEGIN IMMEDIATE")
            number = db.execute("INSERT INTO uploads VALUES (NULL, ?, ?)", (name, now())).lastrowid
            added = db.execute(
                "INSERT OR IGNORE INTO reports (upload, digest, id, problem, text) SELECT ?, * FROM staged",
                (number,),
            ).rowcount
            repeats = scalar(db, "SELECT count() FROM staged") - added
            if not added:
                db.rollback()
        self.wake()
        return {"added": added, "repeats": repeats, "notes": list(map(as_sent, notes))}

    def uploads(self) -> list[Json]:
        query = (
            "SELECT uploads.number, name, time, count() AS reports FROM uploads "
            "JOIN reports ON upload = uploads.number GROUP BY upload"
        )
        with self._database.reading() as db:
            return list(map(dict, db.execute(query)))

    def remove(self, upload: int) -> int:
        """Remove the upload's reports, but for those that ever had a decision."""
        query = "DELETE FROM reports WHERE upload = ? AND number NOT IN (SELECT report FROM decisions)"
        with self._database.writing() as db:
            removed = db.execute(query, (upload,)).rowcount
        self.wake()
        return removed

    def _keep_answering(self) -> None:
        while self._has_work.wait() and not self._is_stopping:
            self._has_work.clear()
            try:
                while not self._is_stopping and self._answer_next():
                    self.failure = None
            except Exception as error:
                log_failure(error)
                self.failure = describe_failure(error)

    def _answer_next(self) -> bool:
        model = self._worklist.model
        with self._database.reading() as db:
            last = db.execute(
                "SELECT report FROM ranks WHERE +model = ? ORDER BY report DESC", (model,)
            ).fetchone()
            query = "SELECT number, id, text, problem FROM reports WHERE number > ? ORDER BY number LIMIT ?"
            rows = db.execute(query, (last[0] if last else 0, _REPORTS_AT_ONCE)).fetchall()
            draws = new_draws(db, model, len(rows)).tolist()
        if not rows:
            return False
        numbers, ids, texts, problems = map(list, zip(*rows, strict=True))
        start = 0
        for results in self._answerer.turns(ReportBatch(ids, texts, problems)):
            part = slice(start, start := start + len(results))
            seen = zip(draws[part], was_trained_on(self._answerer.model, results.texts), strict=True)
            self._worklist.store_answers(
                numbers[part], results, [None if was else draw for draw, was in seen]
            )
            if self._is_stopping:
                break
        return True


def _unpack(upload: IO[bytes], size: int, folder: Path, name: str) -> Path:
    """The file keeps its own name, which tells its format and is the id of a lone report."""
    path = folder / PureWindowsPath(name).name
    try:
        file = path.open("xb")
    except (OSError, ValueError):
        raise InputError("Two files have the same name, or one has a name that no file can have.") from None
    with file:
        while size and (block := upload.read(min(size, _BLOCK_BYTES))):
            size -= file.write(block)
    if size:
        raise InputError("The upload was cut short. Load it again.")
    return path
