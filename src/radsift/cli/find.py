"""`find`: the status of any term in each report."""

import re
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite
from radsift.cli.labelling import Answers, Cores, Scheduler, WithEvidence, read_for_task, tell_counts
from radsift.cli.options import Inputs, Keep, Languages, Reading, tell

_LIST_COMMA = re.compile(r"[,、，](?=[^\W\d])")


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
    from radsift.rules.term_pack import TermPack

    reading.protect(out, *inputs, *languages or (), overwrite=overwrite)
    terms = [part for each in term for part in _LIST_COMMA.split(each)]
    if any(", " in each for each in terms):
        tell("A comma and a space are read as part of one phrase. For several terms, write --term a,b.")
    search, output = TermPack.from_terms(terms, languages or ()), Output(out, evidence, overwrite=overwrite)
    batches = read_for_task(reading, inputs, keep, search.task)
    tell_counts(label_reports(search, batches, output, cores=cores, scheduler=scheduler, notify=tell), out)
