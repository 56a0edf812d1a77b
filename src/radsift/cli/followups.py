"""`followups`: a row for each recommended test."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from radsift.cli.options import Inputs, Languages, Reading, tell
from radsift.cli.writing import Writing
from radsift.core.errors import InputError


def _tracking(help_text: str, metavar: str, **limits: Any) -> Any:
    return Option(metavar=metavar, help=help_text, rich_help_panel="Due dates and later studies", **limits)


def followups(
    inputs: Inputs,
    writing: Writing,
    reading: Reading,
    date: Annotated[
        str | None, _tracking("The column of the reports' dates. Gives each due date.", "COL")
    ] = None,
    date_order: Annotated[
        str | None, _tracking("dmy, mdy or ymd, where 03/04/25 could be any.", "ORDER")
    ] = None,
    group: Annotated[
        str | None, _tracking("The patient column. Marks each as done, due or overdue.", "COL")
    ] = None,
    exam: Annotated[
        str | None, _tracking("The column of the studies' names, such as CT CHEST.", "COL")
    ] = None,
    as_of: Annotated[
        str | None, _tracking("The day on which they are judged. Today by default.", "DATE")
    ] = None,
    wait: Annotated[
        int | None,
        _tracking("When a test with no interval is overdue. 90 by default.", "DAYS", min=0, max=36_500),
    ] = None,
    languages: Languages = None,
) -> None:
    """List the tests that each report recommends, with their due dates, and which are overdue."""
    from radsift.batch.followups import FollowUpListing, Tracking, dated
    from radsift.rules.tracking import STATUSES, WAIT_DAYS, read_as_of

    if not date and (group or date_order):
        raise InputError(
            f"{'--group' if group else '--date-order'} needs --date, the column of the reports' dates."
        )
    if not group and (exam or as_of or wait is not None):
        raise InputError("--exam, --as-of and --wait need --group, the column of the patients.")
    tables = tuple(languages or ())
    writing.protect(reading, *inputs, *tables)
    batches = reading.batches(inputs, [*writing.kept, date, group, exam], must_agree=False)
    job = FollowUpListing(tables)
    if date:
        day, days = read_as_of(as_of, date_order), WAIT_DAYS if wait is None else wait
        tracking = Tracking(date, group, exam, writing.kept, date_order, day, days)
        with dated(batches, tracking, tables, writing.cores) as (job, again):
            counts = writing.run(job, again)
    else:
        counts = writing.run(job, batches)
    tests, statuses = counts.labels[: len(job.counted)], counts.labels[len(job.counted) :]
    writing.tell_listed(replace(counts, labels=tests), "Follow-ups")
    if history := job.history:
        tally = ", ".join(f"{count:,} {name}" for name, count in zip(STATUSES, statuses, strict=True))
        tell(f"As of {history.as_of}: {tally}. With no interval, a test is overdue after {days} days.")
        if not as_of and (latest := history.latest) and (history.as_of - latest).days > history.wait_days:
            tell(f"The latest report is of {latest}. If the export ends there, give --as-of {latest}.")
