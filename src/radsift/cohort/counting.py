"""From an archive's answers to its prevalences, its trend and its list of patients."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import fisher_exact

from radsift.cohort.census import Census
from radsift.cohort.prevalence import Prevalence, corrected, uncorrected
from radsift.core.arrays import Flags, Ints
from radsift.core.card import json_ready
from radsift.core.errors import InputError
from radsift.core.labels import healthy_class, label_key
from radsift.core.task import NO_LABEL, Target
from radsift.formats.output import table_of

Prevalences = dict[str, dict[str, Prevalence]]
_UNLIKELY_BY_CHANCE = 0.001
# The longest span, in days, for each length of period.
_PERIODS = ((2 * 366, "1mo", "%Y-%m"), (6 * 366, "1q", "%Y Q%q"), (np.inf, "1y", "%Y"))


@dataclass(frozen=True)
class Period:
    """For each finding, the model's `shares` of the reports, and the patients in whom it is `first` found."""

    period: str
    reports: int
    shares: dict[str, float | None]
    first: dict[str, int]


@dataclass(frozen=True)
class Cohort:
    """`prevalence` is by `unit`: the report, or the patient, who has the labels of all their reports.

    `to_check` counts the units that might meet a criterion, though no report of theirs says so.
    """

    unit: str
    reports: int
    patients: int | None
    not_judged: int
    prevalence: Prevalences
    by_report: Prevalences
    to_check: dict[str, int]
    trend: list[Period]
    notes: list[str]
    origin: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dict(json_ready(self))


def count_cohort(census: Census) -> Cohort:
    reports, has_patients = census.reports, "patient" in census.reports.columns
    _refuse_training_set(census)
    units, is_sampled = _units(census), census.is_sampled[:, np.newaxis] & (census.given != NO_LABEL)
    by_report: Prevalences = {}
    by_unit: Prevalences = {}
    partly_labelled = []
    for at, target in enumerate(census.task.targets):
        is_judged = census.answers[:, at] != NO_LABEL
        if not is_judged.any():
            continue
        answers, given, sampled = (
            column[is_judged, at] for column in (census.answers, census.given, is_sampled)
        )
        own = np.unique(units[is_judged], return_inverse=True)[1]
        sizes, labelled = np.bincount(own), np.bincount(own, sampled)
        # Patients with few reports are the likeliest to have them all in a sample of reports.
        is_whole = (labelled == sizes) & ((labelled == 0) | (labelled == sizes)).all()
        partly_labelled += [target.name] * bool(sampled.any() and not is_whole.any())
        cluster = float((labelled**2).sum() / max(labelled.sum(), 1))
        by_report[target.name], by_unit[target.name] = {}, {}
        for code, label in enumerate(target.classes):
            has, truly = (np.bincount(own, codes == code) > 0 for codes in (answers, given))
            by_report[target.name][str(label)] = _estimate(answers == code, sampled, given == code, cluster)
            by_unit[target.name][str(label)] = _estimate(has, is_whole, truly, 1)
    if not by_unit:
        raise InputError("No report could be judged. `radsift predict` gives the problem with each.")
    unit, to_check = "patient" if has_patients else "report", _to_check(census, units)
    return Cohort(
        unit,
        len(reports),
        int(units.max()) + 1 if has_patients else None,
        int((census.answers == NO_LABEL).all(axis=1).sum()),
        by_unit,
        by_report,
        to_check,
        _trend(census, units) if "date" in reports.columns else [],
        [*_open_notes(unit, to_check), *_notes(census, by_unit, partly_labelled)],
    )


def list_cohort(census: Census) -> pl.DataFrame:
    """A row for each patient or report: whether it has each finding, and where first. Given labels win."""
    reports, (codes, is_open) = census.reports, _with_given(census)
    has_patients, has_dates = "patient" in reports.columns, "date" in reports.columns
    columns = [
        pl.col("patient" if has_patients else "id").first(),
        *[pl.len().alias("reports")] * has_patients,
    ]
    table = reports.with_columns(unit=_units(census), is_unlabelled=(census.given == NO_LABEL).any(axis=1))
    for number, (name, at, code) in enumerate(_findings(census)):
        has = pl.col(f"has {number}")
        table = table.with_columns(_has(codes[:, at], code).alias(f"has {number}"))
        # A report that was not judged, or does not say, might have had it.
        columns.append(has.any(ignore_nulls=False).alias(name))
        columns += [pl.col("date").filter(has).first().alias(f"{name}_first_date")] * has_dates
        columns += [pl.col("id").filter(has).first().alias(f"{name}_first_id")] * has_patients
        if census.has_criterion and has_patients:
            table = table.with_columns(pl.Series(f"open {number}", is_open[:, at]))
            ids = pl.col("id").filter(pl.col(f"open {number}")).str.join(", ").replace("", None)
            columns.append(ids.alias(f"{name}_to_check"))
    columns += [
        (pl.col("needs_review") & pl.col("is_unlabelled")).any(),
        pl.col("problem").drop_nulls().first(),
    ]
    table = table.sort("date", nulls_last=True, maintain_order=True) if has_dates else table
    named = [column.alias(str(place)) for place, column in enumerate(columns)]
    listed = table.group_by("unit").agg(named).sort("unit").drop("unit")
    return table_of(
        [own.alias(column.meta.output_name()) for own, column in zip(listed, columns, strict=True)]
    )


def _estimate(answers: Flags, is_sampled: Flags, truth: Flags, cluster: float) -> Prevalence:
    if is_sampled.any():
        return corrected(answers, is_sampled, truth, cluster)
    return uncorrected(int(answers.sum()), len(answers))


def _with_given(census: Census) -> tuple[Ints, Flags]:
    """The codes with the given labels in their place, and which are still open. Those have no label."""
    is_open = census.is_open & (census.given == NO_LABEL)
    return np.where((census.given != NO_LABEL) | is_open, census.given, census.answers), is_open


def _to_check(census: Census, units: Ints) -> dict[str, int]:
    codes, is_open = _with_given(census)
    return {
        name: len(np.setdiff1d(units[is_open[:, at]], units[codes[:, at] == 1]))
        for at, name in enumerate(census.task.names)
        if census.has_criterion
    }


def _units(census: Census) -> Ints:
    """Each report's patient, numbered in order of appearance. A report without one stands alone."""
    rows = pl.int_range(pl.len())
    if "patient" not in census.reports.columns:
        return np.arange(len(census.reports))
    patient = pl.col("patient").str.strip_chars().replace("", None)
    first = pl.when(patient.is_null()).then("row").otherwise(pl.col("row").min().over(patient))
    return np.unique(
        census.reports.with_columns(row=rows).select(first).to_series().to_numpy(), return_inverse=True
    )[1]


def _findings(census: Census) -> Iterator[tuple[str, int, int]]:
    """The name, target and class of each label that is worth listing: all but "nothing here"."""
    for at, target in enumerate(census.task.targets):
        codes = [code for code in range(len(target.classes)) if not _is_nothing(target, code)]
        for code in codes:
            label = target.classes[code]
            is_plain = len(codes) == 1 and label_key(label) in ("1", "present")
            yield target.name if is_plain else f"{target.name}_{label}", at, code


def _is_nothing(target: Target, code: int) -> bool:
    return code == healthy_class(target) or target.classes[code] == "not_mentioned"


def _has(codes: Ints, code: int) -> pl.Series:
    return pl.Series(codes).replace(NO_LABEL, None) == code


def _trend(census: Census, units: Ints) -> list[Period]:
    dates = census.reports["date"]
    if not (is_dated := dates.is_not_null()).any():
        return []
    span = np.ptp(dates.drop_nulls().to_physical().to_numpy())
    every, written = next((every, written) for longest, every, written in _PERIODS if span <= longest)
    starts = dates.dt.truncate(every).filter(is_dated)
    periods = pl.select(pl.date_range(pl.lit(starts).min(), pl.lit(starts).max(), every)).to_series()
    places, rows = periods.search_sorted(starts).to_numpy().astype(np.int64), is_dated.to_numpy()
    shares, first = {}, {}
    for name, at, code in _findings(census):
        codes = census.answers[rows, at]
        judged, found = (
            np.bincount(places[which], minlength=len(periods)) for which in (codes != NO_LABEL, codes == code)
        )
        shares[name] = [
            hits / count if count else None
            for hits, count in zip(found.tolist(), judged.tolist(), strict=True)
        ]
        earliest = np.full(units.max() + 1, len(periods))
        np.minimum.at(earliest, units[rows][codes == code], places[codes == code])
        first[name] = np.bincount(earliest, minlength=len(periods)).tolist()
    sizes = np.bincount(places, minlength=len(periods)).tolist()
    return [
        Period(
            period,
            sizes[at],
            {name: own[at] for name, own in shares.items()},
            {name: own[at] for name, own in first.items()},
        )
        for at, period in enumerate(periods.dt.strftime(written))
    ]


def _refuse_training_set(census: Census) -> None:
    """The model is right about its training reports, so a sample of those would correct nothing."""
    parts = (census.is_trained_on[census.is_sampled], census.is_trained_on[~census.is_sampled])
    counts = [[int((part == value).sum()) for value in (1, 0)] for part in parts]
    if fisher_exact(counts, alternative="greater").pvalue < _UNLIKELY_BY_CHANCE:
        raise InputError(
            f"{counts[0][0]:,} of the sample's {sum(counts[0]):,} reports were in the training data, "
            "far more than of the others, so it would hide the model's errors. Draw a new sample with --draw."
        )


def _open_notes(unit: str, to_check: dict[str, int]) -> Iterator[str]:
    for name, count in to_check.items():
        if count:
            yield (
                f"{unit.capitalize()}s to check for {name}: {count:,}. They have the finding, but too "
                "little is stated to tell, so the model's count leaves them out. "
                "In --out their cell is empty."
            )


def _notes(census: Census, prevalences: Prevalences, partly_labelled: list[str]) -> Iterator[str]:
    reports = census.reports
    plain = [name for name, labels in prevalences.items() if not next(iter(labels.values())).sample]
    if plain:
        which = (
            "These counts are" if len(plain) == len(prevalences) else f"The counts of {', '.join(plain)} are"
        )
        yield (
            f"{which} uncorrected: they hold the model's errors, and their intervals do not allow for them. "
            "To correct them, draw a sample with --draw, label it, and give it as --labels."
        )
    if partly_labelled:
        yield (
            "The sample has only some of its patients' reports, so it corrects the shares of reports alone. "
            "With --group, --draw takes all the reports of each patient that it draws."
        )
    counts = {
        "Labelled reports outside the random sample, which correct no count": (
            (census.given != NO_LABEL).any(axis=1) & ~census.is_sampled
        ).sum(),
        "Cancelled or replaced reports, which are left out": census.passed_over,
        "Reports that could not be judged, and are in no share": (census.answers == NO_LABEL)
        .all(axis=1)
        .sum(),
        "Reports with no patient, each counted as one": reports["patient"].null_count()
        if "patient" in reports.columns
        else 0,
        "Reports with no readable date, left out of the trend": reports["date"].null_count()
        if "date" in reports.columns
        else 0,
    }
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)
