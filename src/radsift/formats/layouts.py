"""Other tools' output layouts, so that scripts written for them keep working."""

from collections.abc import Callable

import numpy as np
import polars as pl

from radsift.core.errors import InputError
from radsift.core.labels import EIGHTH_EDITION, label_key
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import Label
from radsift.formats.column_names import CHEXPERT_NAMES
from radsift.formats.output import table_of

_CHEXPERT_VALUES: dict[Label | None, float] = {"present": 1.0, "absent": 0.0, "uncertain": -1.0}
# The task uses the 8th edition, and its T0 stands for a tumour that cannot be sized.
_RADNLP_VALUES = {"tx": "T0"} | {key: wider.capitalize() for key, wider in EIGHTH_EDITION.items()}


def radnlp_category(label: Label) -> str:
    """A T, N or M category of either edition, as RadNLP 2024 has it."""
    return _RADNLP_VALUES.get(label_key(label) or "", str(label))


def layout_frame(layout: str, batch: ReportBatch, results: Results) -> pl.DataFrame:
    """The layout's own columns, then the kept ones."""
    if layout not in LAYOUTS:
        raise InputError(f"There is no layout {layout!r}. Choose from: {', '.join(LAYOUTS)}.")
    kept = [pl.Series(name, cells, pl.String) for name, cells in batch.columns.items()]
    return table_of([*LAYOUTS[layout](batch, results), *kept])


def _chexpert(batch: ReportBatch, results: Results) -> list[pl.Series]:
    columns = [pl.Series("Reports", batch.texts, pl.String)]
    for heading in CHEXPERT_NAMES:
        labels = _labels(results, heading.lower().replace(" ", "_"), "chest-xray")
        values = {"present": 1.0} if heading == "No Finding" else _CHEXPERT_VALUES
        columns.append(labels.replace_strict(values, default=None, return_dtype=pl.Float64).alias(heading))
    return columns


def _radnlp(batch: ReportBatch, results: Results) -> list[pl.Series]:
    categories = (_labels(results, name, "lung-tnm8", radnlp_category) for name in "tnm")
    return [pl.Series("id", batch.ids, pl.String), *categories]


def _labels(results: Results, name: str, example: str, spell: Callable[[Label], str] = str) -> pl.Series:
    if name not in results.task.names:
        raise InputError(f"This layout needs a model with the target {name!r}, such as {example}.")
    at = results.task.names.index(name)
    classes = np.array([*map(spell, results.task.targets[at].classes), None], dtype=object)
    return pl.Series(name, classes[results.codes[:, at]].tolist(), pl.String)


LAYOUTS = {"chexpert": _chexpert, "radnlp": _radnlp}
