"""`vectors`: word vectors from unlabelled reports."""

from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite, written
from radsift.cli.options import Inputs, Languages, Reading, Seed, tell
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output
from radsift.core.outputs import writing
from radsift.core.progress import progress


def vectors(
    inputs: Inputs,
    out: Annotated[Path, Option(metavar="FILE", help="A .txt or .vec file, in word2vec's text format.")],
    reading: Reading,
    group: Annotated[
        str | None, Option(metavar="COL", help="The patient column. Keeps out words that few patients have.")
    ] = None,
    sections: Annotated[
        str | None, Option(metavar="NAME[,NAME...]", help="The sections to read, as for train.")
    ] = None,
    dimensions: Annotated[
        int, Option(min=2, max=300, metavar="N", help="The length of each vector, 2 to 300.")
    ] = 100,
    window: Annotated[
        int, Option(min=1, max=50, metavar="N", help="How far apart two words may be to count, up to 50.")
    ] = 10,
    passes: Annotated[int, Option(min=1, metavar="N", help="Passes over the counts.")] = 25,
    languages: Languages = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Learn word vectors from reports that have no labels.

    The kbmwe method can start from them, with --set knowledge=FILE.

    Example:
      radsift vectors reports.csv --out vectors.txt
    """
    from radsift.embeddings.unlabelled import VectorLearner
    from radsift.embeddings.vector_files import write_vectors
    from radsift.text.corpus import choose_sections, make_analyser

    reading.protect(out, *inputs, *languages or (), overwrite=overwrite)
    if out.suffix.lower() not in (".txt", ".vec") and not is_standard_output(out):
        raise InputError("Vectors are written as text. Name a .txt or .vec file.")
    analyser, chosen = make_analyser(languages or ()), choose_sections(sections)
    learner, total = VectorLearner(window), 0
    with progress("Reading reports") as advance:
        for batch in reading.batches(inputs, [group]):
            learner.add(
                analyser.read(batch.usable_texts).only(chosen), batch.columns[group] if group else None
            )
            total += len(batch)
            advance(len(batch))
    learned = learner.fit(dimensions, passes, seed)
    with writing(out, overwrite) as draft:
        write_vectors(draft, learned)
    tell(
        f"{written(out)} Words: {len(learned.words):,}. Reports: {total:,}. "
        f"Unreadable or with no text in the sections read: {total - learner.reports:,}."
    )
