"""`compare`: several methods on the same folds."""

import time
from dataclasses import replace
from typing import Annotated

from typer import Option

from radsift.cli.options import (
    Data,
    Learning,
    Reading,
    SecondReader,
    Showing,
    by_target,
    names,
)
from radsift.cli.origin import column_origin, data_origin

_COMPARED = "evidence,tfidf,bow"


def compare(
    data: Data,
    learning: Learning,
    showing: Showing,
    reading: Reading,
    method: Annotated[
        list[str] | None, Option(metavar="A,B,...", help=f"The methods to compare. By default {_COMPARED}.")
    ] = None,
    folds: Annotated[
        int, Option(min=2, metavar="N", help="The number of parts. Each is tested on in turn.")
    ] = 5,
    second_reader: SecondReader = None,
) -> None:
    """Find which training method suits your reports best.

    Each is cross-validated on the same parts of your data. --label names the column to learn. --labels is
    needed only if that column is in a separate file.

    Example:
      radsift compare labelled.csv --label diagnosis --method evidence,tfidf
    """
    from radsift.evaluation import compare_results
    from radsift.methods import share_options
    from radsift.render import print_comparison, write_comparison_page
    from radsift.selection.cross_validation import cross_validate

    reading.protect(showing.html, *data, *learning.files, overwrite=showing.overwrite)
    own = [
        learning.settings(*each)
        for each in share_options(names(*method or [_COMPARED]), learning.options).items()
    ]
    # One method's option can change the task or the sections. A fair comparison gives those to all.
    lead = max(own, key=lambda each: (getattr(each.options, "combine", False), bool(each.options.sections)))
    contenders = [replace(each, sections=lead.sections) for each in own]
    readers = (
        by_target(names(second_reader), names(learning.label), "--second-reader") if second_reader else {}
    )
    labelled, batch = learning.read(data, reading, lead, list(readers.values()))
    results, seconds = {}, {}
    for settings in contenders:
        start = time.perf_counter()
        results[settings.method] = cross_validate(settings, labelled, folds)
        seconds[settings.method] = time.perf_counter() - start
    comparison = compare_results(
        results,
        labelled.labels(),
        ids=[batch.ids[row] for row in labelled.rows],
        clusters=labelled.clusters,
        second_reader={
            key: [batch.columns[name][row] for row in labelled.rows] for key, name in readers.items()
        },
        seconds=seconds,
        notes=labelled.notes,
        seed=learning.seed,
    )
    origin = {
        "methods": ", ".join(results) + "".join(f"; {change}" for change in learning.changes or ()),
        **data_origin(data, reading.labels),
        **column_origin({name: name for name in names(learning.label)}, readers, learning.group),
        "cross-validation": f"{folds} folds, seed {learning.seed}",
    }
    comparison = replace(comparison, origin=origin)
    showing.show(comparison, print_comparison, lambda path: write_comparison_page(comparison, path))
