"""What a model answers: named targets with their classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

Label = str | bool | int | float

NO_LABEL = -1
"""The class code of a missing label, or of a report that could not be judged."""


@dataclass(frozen=True)
class Opposite:
    """Present only where none of the `sources` is, like `no_finding`.

    With `has_others`, findings that are no target rule it out too.
    """

    sources: tuple[str, ...]
    has_others: bool


@dataclass(frozen=True)
class Grouping:
    """Looked up from the `sources`, like a stage. A row is a class of each, then a group that they allow."""

    sources: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


Derivation = Opposite | Grouping


@dataclass(frozen=True)
class Target:
    """One output column. A class's code is its place in `classes`.

    positive:    the code of the disease class, for a target with two classes.
    is_status:   the classes say how a finding is mentioned: `present`, `absent`, `uncertain` and so on.
    is_ordered:  the classes run from the mildest to the gravest.
    derivation:  how the answer follows from other targets' answers.
    """

    name: str
    classes: tuple[Label, ...]
    positive: int | None = None
    is_status: bool = False
    is_ordered: bool = False
    derivation: Derivation | None = None


@dataclass(frozen=True)
class Task:
    """Binary, multi-class, multi-label and T/N/M tasks all have this one shape."""

    targets: tuple[Target, ...]

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @cached_property
    def bounds(self) -> list[int]:
        """Scores have a column for each class of each target. Target t has `bounds[t] : bounds[t + 1]`."""
        return [0, *accumulate(len(target.classes) for target in self.targets)]

    @cached_property
    def columns(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds)]

    def sources(self, target: Target) -> list[int]:
        """The places of the targets that this one is derived from."""
        names = target.derivation.sources if target.derivation else ()
        return [self.names.index(name) for name in names]
