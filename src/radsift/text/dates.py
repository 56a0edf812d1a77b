"""Dates as people and programs write them in a table's cells."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from radsift.core.errors import InputError
from radsift.core.labels import is_missing
from radsift.text.language import LANGUAGES_FOLDER, expand_all, read_toml

Days = NDArray[np.datetime64]
ORDERS = ("dmy", "mdy", "ymd")

# A time of day, with any zone, which a year may follow: "Mar 5 14:30:00 UTC 2024".
_TIME = (
    r"(?i)(?:^|[\sT,@_:-])\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?(?:\s*[ap]\.?m\.?)?"
    r"(?:\s*(?:Z|UTC|[A-Z]{1,3}T))?(?:\s*[+-]\d\d(?::?\d\d)?)?"
)
_HOUR = r"(?i)\s*\d{1,2}\s*(?:[ap]\.?m\.?|h\d\d|[時时].*)\s*$"
# HL7 and DICOM: 20240305143000.5+0100
_COMPACT = r"^((?:19|20)\d{6})(?:T?\d{2,6})?(?:\.\d+)?(?:Z|[+-]\d{4})?$"
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_LONGEST = 80
# A spreadsheet counts days from here. These are 1954 to 2064.
_SERIAL, _FIRST_DAY, _SERIALS = r"^(\d{5})(?:[.,]\d+)?$", date(1899, 12, 30), range(20_000, 60_000)
_YEARS = range(1900, 2100)
_LAST_SHORT_YEAR = 68


class Calendar:
    """Reads the dates of one column, once it has seen them all.

    "03/04/2024" is read by `order`, or else as the column's other dates are written. If they leave it open,
    it is refused.
    """

    def __init__(self, order: str | None = None) -> None:
        if order not in (None, *ORDERS):
            raise InputError(f"The date order is one of {', '.join(ORDERS)}, not {order!r}.")
        self._order = order
        self._readings: dict[str, dict[str, date]] = {}
        self._examples: dict[str, Any] = {}

    def see(self, cells: Iterable[Any], ids: Sequence[Any] | None = None) -> pl.Series:
        """Returns the cells without their times, to give to `read`."""
        plain = _without_times(cells)
        for row in plain.arg_unique().to_list():
            if (cell := plain[row]) and cell not in self._readings:
                self._readings[cell], self._examples[cell] = _readings(cell), row if ids is None else ids[row]
        return plain

    def settled(self) -> dict[str, date]:
        """The day of each cell that is a date."""
        numeric = {cell: found for cell, found in self._readings.items() if found and "" not in found}
        fitting = [order for order in ORDERS if all(order in found for found in numeric.values())]
        # Two digits are taken for a leading year only where nothing else fits. Mixed orders fit that too.
        is_year_first = fitting == ["ymd"] and any(list(found) == ["ymd"] for found in numeric.values())
        orders = (
            [self._order] if self._order else [each for each in fitting if each != "ymd" or is_year_first]
        )
        days = {cell: found[""] for cell, found in self._readings.items() if "" in found}
        for cell, found in numeric.items():
            possible = {found[order] for order in orders if order in found} or _usual(found)
            if len(possible) > 1 or (self._order and self._order not in found):
                raise self._refusal(cell, sorted(possible), is_mixed=not orders)
            days[cell] = possible.pop()
        return days

    def _refusal(self, cell: str, possible: Sequence[date], is_mixed: bool) -> InputError:
        place = f"The date {cell!r} of report {self._examples[cell]}"
        if self._order:
            return InputError(f"{place} does not fit the order {self._order}. Correct it, or the order.")
        remedy = (
            "The column mixes both orders, so write its dates as 2024-12-31."
            if is_mixed
            else "Give --date-order dmy if the day comes first, or --date-order mdy if the month does."
        )
        return InputError(
            f"{place} is ambiguous: it may be {' or '.join(map(_in_words, possible))}. {remedy}"
        )


def read_dates(cells: Iterable[Any], order: str | None = None, ids: Sequence[Any] | None = None) -> Days:
    """NaT for a cell that is blank or no date. `ids` name the reports in a refusal.

    >>> read_dates(["5 Mar 2024", "13/03/24 9:05", "2024年3月5日", "n/a"]).tolist()[::3]
    [datetime.date(2024, 3, 5), None]
    """
    calendar = Calendar(order)
    return as_days(calendar.see(cells, ids), calendar.settled())


def as_days(plain: pl.Series, settled: dict[str, date]) -> Days:
    """For the cells that `Calendar.see` returned."""
    return plain.replace_strict(settled, default=None, return_dtype=pl.Date).cast(pl.Date).to_numpy()


def _without_times(cells: Iterable[Any]) -> pl.Series:
    """An archive has millions of times but few days, and each of those is read only once."""
    texts = [cell if isinstance(cell, str) else None if is_missing(cell) else str(cell) for cell in cells]
    plain = pl.Series(texts, dtype=pl.String).str.normalize("NFKC").str.strip_chars(" \t\r\n'\"")
    plain = plain.str.replace(_COMPACT, "$1").str.replace(_SERIAL, "$1")
    return plain.str.replace(_TIME, " ").str.replace(_HOUR, "").str.strip_chars()


def _usual(found: dict[str, date]) -> set[date]:
    return {day for order, day in found.items() if order != "ymd"} or set(found.values())


def _in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _readings(cell: str) -> dict[str, date]:
    """By the order that gives it. One that needs no order is under ""."""
    pieces, words = _PIECE.findall(_folded(cell[: _LONGEST + 1])), _words()
    meanings = [words.get(piece) for piece in pieces if not piece.isdecimal()]
    numbers = [piece for piece in pieces if piece.isdecimal()]
    if len(cell) > _LONGEST or None in meanings:
        return {}
    named = dict(filter(None, meanings))
    if len(numbers) == 1 and not named:
        digits = numbers[0]
        if len(digits) == 5 and int(digits) in _SERIALS:
            return {"": _FIRST_DAY + timedelta(int(digits))}
        is_year_first = _day(digits[:4], digits[4:6], digits[6:])
        cuts = (4, 6) if is_year_first else (2, 4)
        numbers = [digits[: cuts[0]], digits[slice(*cuts)], digits[cuts[1] :]] * (len(digits) == 8)
    if len(numbers) == 4 - ("month" in named) and len(numbers[-1]) == 4 and max(map(len, numbers[:-1])) == 4:
        numbers.pop()  # "5 Mar 2024 1430"
    if len(numbers) != 3 - ("month" in named):
        return {}
    if "month" in named:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        found = {"": _day(year, named["month"], day)}
    elif "era" in named:
        found = {"": _day(str(named["era"] + int(numbers[0])), *numbers[1:])}
    elif len(numbers[0]) == 4 or "year_first" in named:
        found = {"": _day(*numbers)}
    else:
        found = {order: _day(*(numbers[order.index(part)] for part in "ymd")) for order in ORDERS}
    return {order: day for order, day in found.items() if day}


def _day(year: str, month: str | int, day: str) -> date | None:
    try:
        number = (
            int(year) if len(year) != 2 else int(year) + (2000 if int(year) <= _LAST_SHORT_YEAR else 1900)
        )
        return date(number, int(month), int(day)) if number in _YEARS and len(day) <= 2 else None
    except ValueError:
        return None


def _folded(text: str) -> str:
    return "".join(
        each for each in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(each)
    )


@cache
def _words() -> dict[str, tuple[str, int]]:
    """Each word's table, or its key under [words], and its number. A month outranks a weekday, as "mar"."""
    files = sorted(LANGUAGES_FOLDER.glob("*/dates.toml"))
    return {
        _folded(word): (key, 0) if table == "words" else (table, int(key))
        for table in ("words", "era", "month")
        for file in files
        for key, patterns in read_toml(file).get(table, {}).items()
        for word in expand_all(patterns, {}, f"{file.parent.name}/dates.toml: [{table}] {key}")
    }
