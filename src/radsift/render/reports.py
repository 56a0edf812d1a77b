"""A page of reports that is written a batch at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from radsift.core.errors import InputError
from radsift.core.files import replacing
from radsift.render.templating import open_text, write_page

MAX_PAGE_REPORTS = 10_000


class ReportsPage:
    """Takes batches of reports, and counts what the filters of its `template` show."""

    template: str

    def __init__(self, body: TextIO) -> None:
        self._body = body
        self.reports = self.flagged = self.unjudged = 0

    def make_room(self, reports: int) -> None:
        if self.reports + reports > MAX_PAGE_REPORTS:
            raise InputError(
                f"An HTML page holds at most {MAX_PAGE_REPORTS:,} reports, and there are more. "
                "Write .csv, .parquet or .jsonl instead, or give fewer reports."
            )

    def _add(self, article: str, is_flagged: bool, is_unjudged: bool) -> None:
        self._body.write(article)
        self.reports += 1
        self.flagged += is_flagged
        self.unjudged += is_unjudged


_Page = TypeVar("_Page", bound=ReportsPage)


@contextmanager
def open_reports_page(
    kind: type[_Page],
    path: Path,
    title: str,
    notice: str | None = None,
    origin: Mapping[str, str] | None = None,
) -> Iterator[_Page]:
    """Yield a page to write batches to. It replaces `path` only if the block ends without an error."""
    # The summary leads the page but is known last, so the reports wait in a file beside the draft.
    with replacing(path) as draft, open_text(draft.with_name(f"{draft.name}.body"), "w+") as body:
        page = kind(body)
        yield page
        body.seek(0)
        blocks = iter(lambda: body.read(1 << 20), "")
        write_page(draft, kind.template, origin or {}, title=title, notice=notice, page=page, blocks=blocks)
