"""`find`: the status of any term in each report."""

from typing import Annotated

from typer import Option

from radsift.cli.labelling import WithEvidence, read_for_task
from radsift.cli.options import Inputs, Languages, Reading, tell, tell_of_commas
from radsift.cli.origin import data_origin
from radsift.cli.writing import Writing


def find(
    inputs: Inputs,
    term: Annotated[
        list[str], Option(metavar="TEXT", help="A word or phrase. For more, give it again, or write a,b.")
    ],
    writing: Writing,
    reading: Reading,
    exact: Annotated[
        bool, Option("--exact", help="Find only the term itself, and none of a built-in finding's synonyms.")
    ] = False,
    evidence: WithEvidence = True,
    languages: Languages = None,
) -> None:
    """Search for any term, and tell present from absent.

    In each report, the term is present, absent, uncertain, historical, hypothetical or not mentioned.

    Example:
      radsift find reports.csv --term "pulmonary embolism" --out found.xlsx
    """
    from radsift.batch.frames import Columns
    from radsift.batch.labelling import Labelling
    from radsift.rules.listing import added_wordings
    from radsift.rules.term_pack import TermPack, listed_terms

    writing.protect(reading, *inputs, *languages or ())
    terms = listed_terms(term)
    tell_of_commas(terms)
    search = TermPack.from_terms(terms, languages or (), exact=exact)
    task, named = search.task, {each.name: each.built_in[0] for each in search.pack.findings if each.built_in}
    for typed, name in named.items():
        tell(f"{added_wordings(typed, name)} To find the term alone, add --exact.")

    def origin() -> dict[str, str]:
        synonyms = {"with the synonyms of": ", ".join(named.values())} if named else {}
        return {"terms": ", ".join(task.names)} | synonyms | data_origin(inputs, reading.labels)

    batches = read_for_task(reading, inputs, writing.keep, task)
    counts = writing.run(Labelling(search, Columns(evidence)), batches, origin)
    for target, columns in zip(task.targets, task.columns, strict=True):
        *found, _ = zip(target.classes, counts.labels[columns], strict=True)
        tally = ", ".join(f"{count:,} {status}" for status, count in found if count)
        if counts.reports:
            tell(f"{target.name}: {tally or 'in no report. Check its spelling'}.")
    writing.tell_labelled(counts)
