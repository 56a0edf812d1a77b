"""What every command that writes a file calls first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.places import files_of
from radsift.core.databases import Place
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output
from radsift.core.outputs import check_output

Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output that was edited, or that radsift did not write.")
]


def protect(out: Path | None, overwrite: bool, *places: Place | str) -> None:
    """`places` are all that the command reads. Folders of reports are `Path`s, and a MODEL is a `str`."""
    if out is None or is_standard_output(out):
        return
    inputs = files_of(places)
    if out.is_file():
        _refuse_among_reports(out, overwrite, [each for each in inputs if isinstance(each, Path)])
    check_output(out, overwrite, [*map(Path, inputs), *_language_tables(inputs)])


def written(out: Path) -> str:
    return "Wrote to standard output." if is_standard_output(out) else f"Wrote {out}."


def _refuse_among_reports(out: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    """A file in an input folder may be reports, which would be lost, or answers, which would be read back."""
    from radsift.formats.options import ignore
    from radsift.formats.sources import find_sources

    above = {*out.resolve().parents, *(folder.resolve() for folder in out.parents)}
    # A link can lead into any folder. That is worth a walk only when the user's own file is at stake.
    folders = [path for path in inputs if path.is_dir() and (overwrite or path.resolve() in above)]
    if any(each.path.exists() and each.path.samefile(out) for each in find_sources(folders, (), ignore)):
        raise InputError(f"{out} is in an input folder, and would be read as input. Write somewhere else.")


def _language_tables(inputs: Iterable[Path | str]) -> Iterator[Path]:
    """Those that a term pack names. A fault in the pack is for its reader to explain."""
    for pack in (path for path in map(Path, inputs) if path.suffix.lower() == ".toml"):
        import tomllib

        with suppress(OSError, ValueError, TypeError):
            names = tomllib.loads(pack.read_text("utf-8-sig")).get("languages", ())
            yield from (pack.parent / name for name in names)
