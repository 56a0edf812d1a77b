"""What every learned method is given, and what it gives back."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.core.labels import Labelling
from radsift.core.task import NO_LABEL, Task
from radsift.text.corpus import Corpus

MAX_FEATURES = 100_000


class Options(BaseModel):
    """A method's settings, as `--set KEY=VALUE` gives them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @property
    def sections(self) -> tuple[str, ...] | None:
        """The sections to read when the user names none, if a preset differs from the default."""
        return None

    def relabel(self, labelling: Labelling) -> Labelling:
        """The task to learn, if not the user's columns as they are. A report left unlabelled is dropped."""
        return labelling


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled reports. `codes` is (reports, targets), with NO_LABEL where one is missing.

    Reports with the same `sources` value count once towards making a word common enough to keep.
    `taught` has a teacher's probability for each class, which a method may learn in place of the codes.
    """

    corpus: Corpus
    task: Task
    codes: Ints
    sources: Ints
    taught: Floats | None = None

    def take(self, rows: Ints) -> "Examples":
        taught = None if self.taught is None else self.taught[rows]
        return Examples(self.corpus.take(rows), self.task, self.codes[rows], self.sources[rows], taught)

    def truth(self) -> Floats:
        """Shape (reports, classes of all targets): one-hot labels with zeros for none, or `taught`."""
        if self.taught is not None:
            return self.taught.astype(np.float32)
        truth = np.zeros((len(self.codes), self.task.bounds[-1]), dtype=np.float32)
        rows, targets = np.nonzero(self.codes != NO_LABEL)
        truth[rows, (self.codes + self.task.bounds[:-1])[rows, targets]] = 1
        return truth

    def idf(self, counts: Ints) -> Floats:
        return np.asarray(1 + np.log((1 + len(np.unique(self.sources))) / (1 + counts)), dtype=np.float32)

    def common(self, counts: Ints) -> Ints:
        """Which features a model may keep, given how many sources have each. A rare word can be a name."""
        least = 2 if len(self.corpus) < 200 else 3
        kept = np.flatnonzero(counts >= least)
        return np.sort(kept[np.argsort(-counts[kept], kind="stable")[:MAX_FEATURES]])


class Method(ABC):
    """A fitted method: its task, its options and a few named arrays, which are all that is saved."""

    options_type: ClassVar[type[Options]]

    def __init__(self, task: Task, options: Any, arrays: Arrays) -> None:
        self.task = task
        self.options = options
        self.arrays = arrays

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no loaded encoder or lookup table, and equal methods give equal bytes."""
        return type(self), (self.task, self.options, dict(sorted(self.arrays.items())))

    @classmethod
    def is_slow(cls, options: Any) -> bool:
        """A slow method is calibrated on one validation split, and not on every fold."""
        return False

    @classmethod
    def fits_in_threads(cls) -> bool:
        """Whether folds gain from being fitted at once: the work is in loops that let go of the GIL."""
        return False

    @classmethod
    def refits(cls, options: Any) -> bool:
        """If not, a slow method is fitted once, and calibrated on a tenth of the reports, left out."""
        return True

    @classmethod
    def resumable(cls) -> AbstractContextManager[object]:
        """A block around the fits of one training, whose checkpoints are needed until the last has ended."""
        return nullcontext()

    @property
    def uses_all_cores(self) -> bool:
        """Such a method is slow, spreads one batch over all cores, and gains nothing from threads."""
        return False

    def describe(self) -> ModelCard:
        """Facts, notes and tables to add to the model's card. Asked for once, right after `fit`."""
        return ModelCard("")

    def neighbours(self, term: str) -> CardTable:
        """The words nearest to a term, for a method that has word vectors."""
        raise InputError("This model has no word vectors, so a term has no neighbours.")

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, options: Any, seed: int) -> Self:
        """Learn from examples, in which any class may be rare or missing."""

    @abstractmethod
    def score(self, corpus: Corpus) -> Floats:
        """Logits of shape (views, reports, classes of all targets). Calibration blends the views."""

    def score_with_sentences(self, corpus: Corpus) -> tuple[Floats, Floats]:
        """Also the logits of each sentence as a report of its own, which may share the work."""
        return self.score(corpus), self.score(corpus.by_sentence())
