"""What a model answers: named targets with their classes."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

Label = str | bool | int | float

NO_LABEL = -1
"""The class code of a missing label, or of a report that could not be judged."""


@dataclass(frozen=True)
class Target:
    """One output column. A class's code is its place in `classes`.

    `positive` is the code of the disease class, for a target with two classes.
    """

    name: str
    classes: tuple[Label, ...]
    positive: int | None = None


@dataclass(frozen=True)
class Task:
    """Binary, multi-class, multi-label and T/N/M tasks all have this one shape."""

    targets: tuple[Target, ...]

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def bounds(self) -> list[int]:
        """Scores have a column for each class of each target. Target t has `bounds[t] : bounds[t + 1]`."""
        return [0, *accumulate(len(target.classes) for target in self.targets)]

    @property
    def columns(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds)]
