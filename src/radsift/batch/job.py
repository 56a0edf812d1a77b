"""The batch function, which threads and Dask workers run."""

import numpy as np

from radsift.batch.frames import Columns
from radsift.batch.given_labels import answer_batch
from radsift.batch.parts import Part
from radsift.core.arrays import Ints
from radsift.core.labeller import Labeller
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import NO_LABEL
from radsift.formats.writers import TableWriter


def label_part(columns: Columns, writer: type[TableWriter], model: Labeller, batch: ReportBatch) -> Part:
    batch, results, is_given = answer_batch(
        model, batch, evidence=columns.evidence, with_labels=columns.with_labels
    )
    unlabelled = np.flatnonzero((results.codes == NO_LABEL).all(axis=1)).tolist()
    return Part(
        writer.encode(columns.frame(batch, results, is_given)),
        len(batch),
        int(results.needs_review.sum()),
        sum(results.problems[row] is not None for row in unlabelled),
        count_labels(results).tobytes(),
    )


def count_labels(results: Results) -> Ints:
    bounds = results.task.bounds
    places = (results.codes + np.array(bounds[:-1]))[results.codes != NO_LABEL]
    return np.bincount(places, minlength=bounds[-1]).astype(np.int64)
