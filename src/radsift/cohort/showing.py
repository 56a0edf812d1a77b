"""A cohort in the terminal, and as a page."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from radsift.cohort.counting import Cohort, Prevalences
from radsift.evaluation.summaries import Estimate
from radsift.render.cells import Table
from radsift.render.templating import replace_page
from radsift.render.terminal import print_tables

_MOST_LINES = 7
# The other side of a yes-or-no label says nothing more.
_NEGATIVES = ("absent", "0", "False")


def print_cohort(cohort: Cohort, console: Console) -> None:
    console.print(_scope(cohort), markup=False, highlight=False)
    print_tables([*_shares(cohort), *_trends(cohort, chart=None)], cohort.notes, console)


def write_cohort_page(cohort: Cohort, path: Path) -> None:
    shown = [*_shares(cohort, "bar"), *_trends(cohort, "line")]
    replace_page(
        path, "cohort.html", "Cohort", cohort.origin, scope=_scope(cohort), notes=cohort.notes, shown=shown
    )


def _scope(cohort: Cohort) -> str:
    patients = "" if cohort.patients is None else f" of {cohort.patients:,} patients"
    return f"{cohort.reports:,} reports{patients}. Intervals are 95%."


def _shares(cohort: Cohort, chart: str | None = None) -> Iterator[Table]:
    if cohort.patients is not None:
        yield _share_table("Patients with at least one such report", cohort.prevalence, chart)
    yield _share_table("Reports", cohort.by_report, chart)


def _share_table(title: str, prevalences: Prevalences, chart: str | None) -> Table:
    rows = [
        (
            target if len(labels) == 2 and label == "present" else f"{target}: {label}",
            each.count,
            each.judged,
            each.sample,
            Estimate(each.estimate, each.low, each.high),
        )
        for target, labels in prevalences.items()
        for label, each in labels.items()
        if len(labels) > 2 or label not in _NEGATIVES
    ]
    share = (
        "Corrected share"
        if all(row[3] for row in rows)
        else "Share"
        if any(row[3] for row in rows)
        else "Uncorrected share"
    )
    return Table(
        title,
        ("Label", "Model's count", "Judged", "Sample", share),
        rows,
        (share,),
        chart=chart if len(rows) > 1 else None,
    )


def _trends(cohort: Cohort, chart: str | None) -> Iterator[Table]:
    """Of the commonest findings, as more lines could not be told apart."""
    if not cohort.trend:
        return
    found = cohort.trend[0].first
    names = sorted(found, key=lambda name: -sum(period.first[name] for period in cohort.trend))[:_MOST_LINES]
    caption = "By the model's answers, uncorrected." + " The commonest findings are shown." * (
        len(found) > len(names)
    )
    shares = [(each.period, *map(each.shares.get, names)) for each in cohort.trend]
    yield Table("Share of reports over time", ("Period", *names), shares, caption=caption, chart=chart)
    if cohort.patients is not None:
        first = [(each.period, *map(each.first.get, names)) for each in cohort.trend]
        yield Table("Patients first found over time", ("Period", *names), first, caption=caption, chart=chart)
