"""`find`: the status of any term in each report."""

from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite
from radsift.cli.labelling import Answers, Cores, Scheduler, WithEvidence, read_for_task, tell_counts
from radsift.cli.options import Inputs, Keep, Languages, Reading, tell
from radsift.cli.origin import data_origin


def find(
    inputs: Inputs,
    term: Annotated[
        list[str], Option(metavar="TEXT", help="A word or phrase. For more, give it again, or write a,b.")
    ],
    out: Answers,
    reading: Reading,
    keep: Keep = None,
    evidence: WithEvidence = True,
    languages: Languages = None,
    cores: Cores = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Say of each report whether a term is present, absent, uncertain, historical or hypothetical."""
    from radsift.batch.running import Output, label_reports
    from radsift.rules.term_pack import LIST_SEPARATOR, TermPack

    reading.protect(out, *inputs, *languages or (), overwrite=overwrite)
    terms = [part for each in term for part in LIST_SEPARATOR.split(each) if part.strip()]
    if any(", " in each.strip() for each in terms):
        tell("A comma and a space are read as part of one phrase. For several terms, write --term a,b.")
    search = TermPack.from_terms(terms, languages or ())
    task = search.task

    def origin() -> dict[str, str]:
        return {"terms": ", ".join(task.names)} | data_origin(inputs, reading.labels)

    batches, output = (
        read_for_task(reading, inputs, keep, task),
        Output(out, evidence, overwrite=overwrite, origin=origin),
    )
    counts = label_reports(search, batches, output, cores=cores, scheduler=scheduler, notify=tell)
    for target, columns in zip(task.targets, task.columns, strict=True):
        *found, _ = zip(target.classes, counts.labels[columns], strict=True)
        tally = ", ".join(f"{count:,} {status}" for status, count in found if count)
        tell(f"{target.name}: {tally or 'in no report. Check its spelling'}.")
    tell_counts(counts, out)
