"""`followups`: a row for each recommended test."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from radsift.cli.options import DateOrder, Inputs, Languages, Reading, tell
from radsift.cli.writing import Writing
from radsift.core.errors import InputError


def followups(
    inputs: Inputs,
    writing: Writing,
    reading: Reading,
    date: Annotated[
        str | None, Option(metavar="COL", help="The column of the reports' dates. Gives each due date.")
    ] = None,
    date_order: DateOrder = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="The patient column. Marks each test as done, due or overdue.")
    ] = None,
    exam: Annotated[
        str | None, Option(metavar="COL", help="The column of the studies' names, such as CT CHEST.")
    ] = None,
    as_of: Annotated[
        str | None,
        Option(metavar="DATE", help="The day on which to judge what is overdue. Today by default."),
    ] = None,
    wait: Annotated[
        int | None,
        Option(
            metavar="DAYS",
            help="Days until a test with no stated interval is overdue. 90 by default.",
            min=0,
            max=36_500,
        ),
    ] = None,
    languages: Languages = None,
) -> None:
    """List the tests that reports recommend, and which are overdue.

    Each test gets a row. With --date it has a due date. With --group too, the patient's later reports show
    whether it was done.

    Examples:
      radsift followups reports.csv --out followups.xlsx
      radsift followups reports.csv --date date --group patient --out due.csv
    """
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
