"""`findings`: the built-in findings, and the ways to word each."""

from collections.abc import Sequence
from textwrap import fill
from typing import Annotated

from typer import Argument, Option

_WIDTH = 110


def findings(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME...]", help="A finding, by its name or a synonym. Without any, all are listed."
        ),
    ] = None,
    language: Annotated[
        str, Option(metavar="CODE", help="Show the wordings of this language, or of a language's folder.")
    ] = "en",
) -> None:
    """Show the built-in findings, and the wordings of each.

    Examples:
      radsift findings
      radsift findings pneumothorax --language de
    """
    from radsift.rules.extractor import finding_names
    from radsift.rules.listing import describe_finding, outline

    if not names:
        print("finding", "region", "kind_of", "critical", sep="\t")
        for each in map(outline, finding_names()):
            print(each.name, each.region, " ".join(each.kind_of), str(each.critical).lower(), sep="\t")
    for found in [describe_finding(name, language) for name in names or ()]:
        print(f"{found.name} ({found.region}{', critical' * found.critical})")
        _print("A kind of", found.kind_of)
        _print("Finer kinds, which count too", found.kinds)
        _print("Worded", found.phrases)
        for what, where, of in found.compositions:
            _print("Any of", what)
            _print("  at", where)
            _print("  said of", of)


def _print(title: str, items: Sequence[str]) -> None:
    if items:
        print(fill(f"{title}: {', '.join(items)}", _WIDTH, initial_indent="  ", subsequent_indent=" " * 6))
