"""Reports as they come out of a file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

MOST_UNLABELLED = 20_000
"""How many unlabelled reports a teacher labels by default."""


@dataclass(frozen=True)
class Report:
    """One report. `problem` says why it cannot be judged; `columns` holds the other cells asked for."""

    id: str
    text: str = field(repr=False)
    problem: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, repr=False)
class ReportBatch:
    """Reports in input order, by column. A missing text is the empty string; a blank cell is None.

    Without `has_own_ids`, some id is only the report's place in this input.
    """

    ids: list[str]
    texts: list[str]
    problems: list[str | None]
    columns: dict[str, list[str | None]] = field(default_factory=dict)
    has_own_ids: bool = field(default=True, compare=False)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Report]:
        for row, (report_id, text, problem) in enumerate(
            zip(self.ids, self.texts, self.problems, strict=True)
        ):
            yield Report(report_id, text, problem, {name: cells[row] for name, cells in self.columns.items()})

    @property
    def usable_texts(self) -> list[str]:
        """The texts, with an empty one for each report that has a problem."""
        return ["" if problem else text for text, problem in zip(self.texts, self.problems, strict=True)]

    def problems_or(self, found: Iterable[str | None]) -> list[str | None]:
        """A report that came with a problem keeps it, whatever is found in its empty stand-in."""
        return [own or new for own, new in zip(self.problems, found, strict=True)]

    def part(self, rows: slice) -> "ReportBatch":
        kept = {name: cells[rows] for name, cells in self.columns.items()}
        return ReportBatch(self.ids[rows], self.texts[rows], self.problems[rows], kept)

    def parts(self, most: int | None) -> Iterator["ReportBatch"]:
        """Of at most so many reports. An empty batch gives one too, for the sake of its columns."""
        size = len(self) or 1
        return (self.part(slice(at, at + (most or size))) for at in range(0, size, most or size))

    @classmethod
    def join(cls, batches: Iterable["ReportBatch"]) -> "ReportBatch":
        """One batch from many that have the same columns."""
        parts = list(batches)
        names = parts[0].columns if parts else {}
        return cls(
            list(chain.from_iterable(part.ids for part in parts)),
            list(chain.from_iterable(part.texts for part in parts)),
            list(chain.from_iterable(part.problems for part in parts)),
            {name: list(chain.from_iterable(part.columns[name] for part in parts)) for name in names},
        )
