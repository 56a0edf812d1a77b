"""Keeping a CSV cell from running as a spreadsheet formula, in a way that reading undoes."""

import re

import polars as pl

_RISKY = r"'*(?:[\t\r\x00]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^(?:[+-]+|[+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)$"


def guarded(cells: pl.Expr) -> pl.Expr:
    is_risky = cells.str.contains(f"^{_RISKY}") & ~cells.str.contains(_HARMLESS)
    return pl.when(~is_risky).then(cells).otherwise("'" + cells)


def unguarded(cells: list[str]) -> list[str]:
    return [cell[1:] if "'" in cell and re.match(f"'{_RISKY}", cell) else cell for cell in cells]
