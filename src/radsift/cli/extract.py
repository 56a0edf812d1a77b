"""`extract`: a row for each finding, with its side, site, size and change."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from radsift.cli.options import Conditions, Inputs, Languages, Reading, tell, tell_of_commas
from radsift.cli.origin import data_origin
from radsift.cli.writing import Writing


def _print_names(asked: bool) -> None:
    if asked:
        from radsift.rules.extractor import finding_names

        print(*sorted(finding_names()), sep="\n")
        raise Exit


def extract(
    inputs: Inputs,
    writing: Writing,
    conditions: Conditions,
    reading: Reading,
    finding: Annotated[
        list[str] | None,
        Option(metavar="NAME[,NAME...]", help="List only these built-in findings, with their finer kinds."),
    ] = None,
    term: Annotated[
        list[str] | None,
        Option(metavar="TEXT[,TEXT...]", help="List a word or phrase of your own, as a finding."),
    ] = None,
    status: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[,NAME...]",
            help="Which to list: all, or some of present, absent, uncertain, historical and hypothetical. "
            "By default, present and uncertain.",
        ),
    ] = None,
    pack: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add the findings and wordings of a term pack, a .toml file."),
    ] = None,
    languages: Languages = None,
    list_findings: Annotated[
        bool,
        Option(
            "--list-findings",
            callback=_print_names,
            is_eager=True,
            help="Print the names that --finding takes.",
        ),
    ] = False,
) -> None:
    """List each finding, with its side, site, size and change.

    Each finding gets a row, with the sentence that it comes from. No training is needed.

    Examples:
      radsift extract reports.csv --out findings.xlsx
      radsift extract reports.csv --finding lung_nodule --out nodules.html
      radsift extract reports.csv --finding lung_nodule --over-mm 6 --out big.csv
    """
    from radsift.batch.findings import FindingListing, chosen_extractor
    from radsift.rules.extractor import LISTED

    writing.protect(reading, *inputs, *languages or (), *filter(None, [pack]))
    tell_of_commas(term or ())
    choices = (finding or (), term or (), status or (), languages or (), pack)
    job = FindingListing(chosen_extractor(*choices, **vars(conditions)))
    criterion = job.extractor.criterion

    def origin() -> dict[str, str]:
        listed = ", ".join(job.counted) if finding or term else "every built-in finding"
        listed += f", with {pack.name}" if pack else ""
        listed += f", if {criterion}, or marked for review if the report does not say" if criterion else ""
        return {"listed": listed, "statuses": ", ".join(status or LISTED)} | data_origin(
            inputs, reading.labels
        )

    counts = writing.run(job, reading.batches(inputs, writing.kept, must_agree=False), origin)
    for name, count in zip(job.counted, counts.labels, strict=True) if finding or term else ():
        tell(f"{name}: {count:,} listed." if count else f"{name}: listed for no report.")
    writing.tell_listed(counts, "Findings")
    if criterion:
        tell(f"Rows that may be {criterion}, where the report does not say, are listed with needs_review.")
