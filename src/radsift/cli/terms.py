"""`terms`: a term pack proposed from a guideline."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from radsift.cli.guard import Overwrite, protect, written
from radsift.cli.options import tell
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output
from radsift.core.outputs import writing

_DOCUMENT_STARTS = (b"%PDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")


def terms(
    guideline: Annotated[Path, Argument(metavar="GUIDELINE", help="A text file, in English or Japanese.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .toml term pack to write.")],
    max_terms: Annotated[int, Option(min=1, metavar="N", help="The most terms to propose.")] = 200,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The file's character set, such as cp932. Detected by default."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Propose a list of terms from a guideline's text.

    The list is a term pack, which you can edit and then use as a model.

    Example:
      radsift terms guideline.txt --out pack.toml
    """
    from radsift.formats.streams import check_encoding, decode
    from radsift.methods.keyterms.proposal import MAX_CHARACTERS, propose_terms

    if out.suffix != ".toml" and not is_standard_output(out):
        raise InputError(f"A term pack's name ends in .toml, which {out} does not.")
    protect(out, overwrite, guideline)
    if encoding:
        check_encoding(encoding)
    with guideline.open("rb") as file:
        # In any encoding, this is enough to show that a text is too long.
        content = file.read(4 * (MAX_CHARACTERS + 2))
    if content.startswith(_DOCUMENT_STARTS) or "\0" in (text := decode(content, encoding, tell)):
        raise InputError(f"{guideline} is not plain text. Save the text of a PDF or Word file as .txt.")
    proposal = propose_terms(text, max_terms)
    with writing(out, overwrite) as draft:
        draft.write_text(proposal.to_toml(), encoding="utf-8")
    tell(
        f"{written(out)} Terms: {len(proposal.terms)}. Groups: {len(proposal.groups)}. Read them before use."
    )
