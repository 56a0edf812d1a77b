"""`language`: check a language's folder."""

from typing import Annotated

from typer import Argument


def language(
    name: Annotated[str, Argument(metavar="LANGUAGE", help="A language's folder, or a code such as de.")],
) -> None:
    """Check a language's files, and list the findings that it lacks.

    Example:
      radsift language de
    """
    from rich.console import Console

    from radsift.render import print_card
    from radsift.rules.language_check import check_language

    print_card(check_language(name), Console())
