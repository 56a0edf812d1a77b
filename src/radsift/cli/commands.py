"""The commands, by name. Each is imported only when it is run or described."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any

from typer import Typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

# Each is a function in the module of the same name.
HEADINGS = {
    "Start here": ("demo",),
    "With no training": ("extract", "followups", "predict", "find", "cohort", "findings"),
    "With reports that you have labelled": ("train", "evaluate", "compare", "inspect"),
    "Review and connect": ("serve", "read"),
    "Adapt radsift": ("terms", "language", "vectors"),
}
_NAMES = tuple(chain(*HEADINGS.values()))
SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        from radsift.cli.help import describe_command

        describe_command(self, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        from radsift.cli.help import usage

        return usage(self)

    def invoke(self, ctx: Any) -> Any:
        from radsift.cli.compiling import show_compiling
        from radsift.core.progress import show_progress

        # `read` has no compiled loop, and would import numba only to watch it.
        with show_progress(), show_compiling(is_possible=self.name != "read"):
            return super().invoke(ctx)


class Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _OnDemand()
        super().__init__(**settings)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from radsift.cli.help import describe_program

        describe_program(self, HEADINGS, formatter)


class _OnDemand(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in _NAMES:
            raise KeyError(name)
        return _command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


@cache
def _command(name: str) -> Any:
    from radsift.cli.options import flattened

    app = Typer(**SETTINGS)
    app.command(cls=Command)(flattened(getattr(import_module(f"radsift.cli.{name}"), name)))
    return get_command(app)
