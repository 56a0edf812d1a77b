"""What `--help` prints: plain text, as typer's own tables name Python types and cramp 80 columns."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

from radsift.cli.method_keys import keys_by_method
from radsift.rules.built_in import BUILT_IN, REGIONS, WHOLE_BODY

_MODELS = {
    "chest-xray": "The usual findings of a chest X-ray.",
    "chest-ct": "The usual findings of a chest CT.",
    WHOLE_BODY: f"Every built-in finding. For one region: {', '.join(REGIONS[:-1])}.",
    "lung-tnm8": "Lung cancer's T, N, M and stage, by the 8th edition.",
    "lung-tnm9": "The same, by the 9th edition.",
    "rads": "Stated categories, such as BI-RADS and Lung-RADS.",
    "critical": "Urgent findings, and whether someone was told.",
    "followups": "Which tests a report recommends.",
}
_NAME_WIDTH = 22


def describe_program(group: Any, headings: Mapping[str, Sequence[str]], formatter: Any) -> None:
    formatter.write_usage("radsift", "COMMAND [OPTIONS]")
    _write_paragraphs(group.help, formatter)
    for heading, names in headings.items():
        rows = [(name.ljust(10), group.commands[name].help.partition("\n\n")[0]) for name in names]
        _write_section(heading, rows, formatter)
    _write_models(formatter)
    _write_paragraphs(group.epilog, formatter)


def describe_command(command: Any, formatter: Any) -> None:
    formatter.write_usage(f"radsift {command.name}", " ".join(usage(command)))
    _write_paragraphs(command.help, formatter)
    sections: dict[str, list[tuple[str, str]]] = {"Required": [], "Options": []}
    for each in command.params:
        heading = "Required" if each.required else each.rich_help_panel or "Options"
        has_default = each.default is not None and not isinstance(each.default, bool)
        meaning = f"{each.help} Default: {each.default}." if has_default else each.help
        sections.setdefault(heading, []).append((_spelling(each).ljust(_NAME_WIDTH), meaning))
    for heading, rows in sections.items():
        _write_section(heading, rows, formatter)
    if any(each.name == "model" for each in command.params):
        _write_models(formatter)
    if any("--set" in each.opts for each in command.params):
        _write_methods(formatter)


def usage(command: Any) -> list[str]:
    needed = [each for each in command.params if each.required or each.param_type_name == "argument"]
    return [*map(_spelling, needed), *["[OPTIONS]"] * (len(needed) < len(command.params))]


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def _write_models(formatter: Any) -> None:
    rows = [(name, _MODELS[name]) for name in BUILT_IN if name not in REGIONS[:-1]]
    _write_section("Built-in models, which need no training", rows, formatter)


def _write_methods(formatter: Any) -> None:
    sharing: dict[tuple[str, ...], list[str]] = {}
    for method, keys in keys_by_method().items():
        sharing.setdefault(keys, []).append(method)
    rows = [(", ".join(methods).ljust(_NAME_WIDTH), ", ".join(keys)) for keys, methods in sharing.items()]
    _write_section("Each --method, and its keys for --set", rows, formatter)
    _write_paragraphs("The manual explains them, in docs/methods/README.md.", formatter)


def _write_section(heading: str, rows: Sequence[tuple[str, str]], formatter: Any) -> None:
    if rows:
        formatter.write(f"\n{heading}:\n")
    column = min(max((len(name) for name, _ in rows), default=0), _NAME_WIDTH) + 4
    for name, meaning in rows:
        start = f"  {name}  ".ljust(column)
        if len(start) > column:
            formatter.write(f"{start.rstrip()}\n")
            start = " " * column
        formatter.write(f"{_filled(meaning, formatter.width, start)}\n")


def _write_paragraphs(text: str, formatter: Any) -> None:
    """One with indented lines holds commands, and is kept as it is."""
    for paragraph in text.split("\n\n"):
        shown = paragraph if "\n " in paragraph else _filled(paragraph, formatter.width)
        formatter.write(f"\n{shown}\n")


def _filled(text: str, width: int, start: str = "") -> str:
    """An option or a model's name is never broken at its hyphen."""
    return fill(text, width, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)
