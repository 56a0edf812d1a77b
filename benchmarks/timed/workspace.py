"""The scratch folder of a run: input files and trained models, each made once."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

from timed.corpus import LONG, make_reports
from timed.inputs import FORMATS

_MOST_REDRAWN, _MOST_WRITTEN = 2000, 100_000
_FIND = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"


class Missing(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Workspace:
    """The files of one of the `TEXTS`."""

    folder: Path
    language: str
    peer_python: str | None = None

    def reports(self, size, draw=0):
        """Each size, and each draw of a small size, has reports of its own."""
        return _reports(self.language, size, draw if size <= _MOST_REDRAWN else 0)

    def rows(self, size):
        return 1 if self.language == LONG else size

    def input(self, kind, size, draw=0):
        draw = draw if size <= _MOST_REDRAWN else 0
        name, write = FORMATS[kind]
        path = self.folder / f"{size}-{draw}" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(self.reports(size, draw), path)
        return path

    def output(self, name):
        """A path with nothing at it, and no checkpoint beside it."""
        shutil.rmtree(folder := self.folder / "out", ignore_errors=True)
        folder.mkdir()
        return folder / name

    def model(self, name, size):
        return self.folder / f"{name.replace(' ', '-')}-{size}"

    @property
    def for_training(self):
        """One long report is nothing to learn from."""
        return (
            replace(self, folder=self.folder.with_name("en"), language="en")
            if self.language == LONG
            else self
        )

    @property
    def log(self):
        return self.folder / "log.txt"

    @property
    def where(self):
        """How children start. They stay offline, as a look-up on the hub would be timed."""
        paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
        env = {"HF_HUB_OFFLINE": "1", **os.environ, "PYTHONPATH": os.pathsep.join(paths), "RADSIFT_TOKEN": ""}
        return {"cwd": self.folder, "env": env}

    def python(self, needs):
        """An interpreter that has these modules."""
        for python in filter(None, (sys.executable, self.peer_python)):
            if not needs or _has(python, needs):
                return python
        raise Missing(f"needs {', '.join(needs)}")


@cache
def _has(python, modules):
    return not subprocess.run([python, "-c", _FIND, *modules], check=False).returncode


@lru_cache(maxsize=200)
def _reports(language, size, draw):
    """Beyond `_MOST_WRITTEN`, copies differ by an accession number: writing a million takes a minute."""
    if size <= _MOST_WRITTEN:
        return pl.DataFrame(make_reports(language, size, f"{size} {draw}"))
    number = pl.int_range(1, size + 1)
    copies = _reports(language, _MOST_WRITTEN, draw).select(pl.all().gather(number % _MOST_WRITTEN))
    return copies.with_columns(id=pl.format("R{}", number), text=pl.format("A{}\n{}", number, "text"))
