"""Filling a template and writing it as one self-contained file."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

from radsift import __version__
from radsift.core.files import replacing
from radsift.render import cells, plots, tables

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def template(name: str) -> "Template":
    return _environment().get_template(name)


def open_text(path: Path, mode: str = "w") -> TextIO:
    """Half a surrogate pair in a report shows as a replacement mark; a codec error would quote the text."""
    return cast(TextIO, path.open(mode, encoding="utf-8", errors="xmlcharrefreplace", newline=""))


def replace_page(path: Path, name: str, title: str, origin: Mapping[str, cells.Value], **values: Any) -> None:
    with replacing(path) as draft:
        write_page(draft, name, origin, title=title, **values)


def write_page(path: Path, name: str, origin: Mapping[str, cells.Value], **values: Any) -> None:
    with open_text(path) as page:
        written = f"{date.today()} by radsift {__version__}"
        page.writelines(template(name).generate(origin={**origin, "written": written}, **values))


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("radsift.render"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    folder = files("radsift.render") / "templates"
    style, *scripts = ((folder / name).read_text("utf-8") for name in ("page.css", "reports.js", "plots.js"))
    script = "".join(scripts)
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src blob:; base-uri 'none'; form-action 'none'"
    )
    environment.globals.update(style=style, script=script, policy=policy, tables=tables, plots=plots)
    environment.filters.update(figure=cells.figure, interval=cells.interval)
    return environment


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
