"""The job of `extract`: a row for each finding."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from radsift.batch.listing import Listing
from radsift.batch.parts import Counts
from radsift.core.errors import InputError
from radsift.core.findings import Findings
from radsift.core.reports import ReportBatch
from radsift.formats.findings import findings_frame, findings_json
from radsift.rules.extractor import LISTED, Extractor
from radsift.rules.term_pack import listed_terms


def chosen_extractor(
    findings: Sequence[str],
    terms: Sequence[str],
    status: Sequence[str],
    languages: Sequence[Path] = (),
    pack: Path | None = None,
    **conditions: Any,
) -> Extractor:
    """From lists such as "a,b". A blank one, as from an unset variable, must not pass for "all"."""
    for name, lists in (("finding", findings), ("term", terms)):
        if lists and not listed_terms(lists):
            raise InputError(f"The {name} is blank. Name one, or leave it out to list every finding.")
    extractor = Extractor(findings, listed_terms(terms), status or LISTED, languages, pack, **conditions)
    for name, count in Counter(extractor.names).items():
        if count > 1:
            raise InputError(f"{name} is both a finding and a term, and would be listed twice. Give it once.")
    return extractor


def extract_batch(extractor: Extractor, batch: ReportBatch) -> Findings:
    """A report that came with a problem keeps it, and is not read."""
    found = extractor.extract(batch.usable_texts)
    return replace(found, problems=batch.problems_or(found.problems))


@dataclass(frozen=True)
class FindingListing(Listing):
    extractor: Extractor

    doing = "Listing findings"

    @property
    def counted(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.extractor.names

    def rows(self, batch: ReportBatch, nested: bool) -> tuple[pl.DataFrame, Counts]:
        found = self.extractor.extract(batch.usable_texts)
        return self.completed(findings_frame(found, with_spans=nested), batch)

    @contextmanager
    def open_page(
        self, path: Path, notice: str | None, origin: Mapping[str, str]
    ) -> Iterator[Callable[[ReportBatch], Counts]]:
        from radsift.render.findings import FindingsPage
        from radsift.render.reports import open_reports_page

        def add(batch: ReportBatch) -> Counts:
            results = findings_json(extract_batch(self.extractor, batch))
            page.write(batch, results)
            names = Counter(each["finding"] for result in results for each in result["findings"])
            return Counts(
                len(batch),
                sum(result["needs_review"] for result in results),
                sum(result["problem"] is not None for result in results),
                labels=np.array([names[name] for name in self.counted], np.int64),
            )

        with open_reports_page(FindingsPage, path, "Findings", notice, origin) as page:
            yield add
