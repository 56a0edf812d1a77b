"""Where a run's rows go."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from radsift.batch.checkpoint import Checkpoint, open_checkpoint
from radsift.formats.options import Notify
from radsift.formats.writers import TableWriter, open_table, table_writer


class Destination(Protocol):
    @property
    def identity(self) -> str:
        """The same whenever a run is resumed, and different for runs side by side."""

    @property
    def writer(self) -> type[TableWriter]:
        """Its `encode` is called wherever a batch is worked on."""

    def open(self, notify: Notify) -> AbstractContextManager[tuple[Checkpoint, TableWriter]]:
        """The writer is given every row, also on resuming. They are published if the block ends well."""


@dataclass(frozen=True)
class File:
    """A table or an HTML page. `notice` is a banner on a page, and `origin` names its model and data."""

    path: Path
    overwrite: bool = False
    notice: str | None = None
    origin: Callable[[], Mapping[str, str]] = dict

    @property
    def is_page(self) -> bool:
        return self.path.suffix.lower() in (".html", ".htm")

    @property
    def identity(self) -> str:
        return str(self.path.resolve())

    @property
    def writer(self) -> type[TableWriter]:
        return table_writer(self.path, [".html"])

    @contextmanager
    def open(self, notify: Notify) -> Iterator[tuple[Checkpoint, TableWriter]]:
        with (
            open_checkpoint(self.path, notify, self.overwrite) as checkpoint,
            open_table(checkpoint.draft) as table,
        ):
            yield checkpoint, table
