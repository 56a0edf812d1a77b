"""The text of HTML, and of XML that is much like it. Nothing that the markup names is ever fetched."""

import re
from html import escape
from html.parser import HTMLParser
from xml.etree.ElementTree import Element

_BLOCKS = {
    *("p", "div", "br", "hr", "li", "ul", "ol", "dt", "dd", "pre", "section", "blockquote"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "caption", "header", "footer", "article"),
}
_BREAKS = dict.fromkeys(_BLOCKS, "\1") | {"tr": "\n", "table": "\n"}
_OPENINGS = _BREAKS | {"td": "\0", "th": "\0"}
_HIDDEN = {"title", "script", "style", "del", "s", "strike"}
# The elements of CDA's narrative and of Word's body, as HTML. Any other is a span.
_AS_HTML = {
    **dict.fromkeys(("p", "paragraph", "item", "list", "caption", "br", "cr"), "p"),
    **dict.fromkeys(("del", "moveFrom", "instrText", "pPr", "Fallback", "posOffset", "align"), "del"),
    **{"tc": "td", "td": "td", "th": "td", "tr": "tr", "table": "table", "tbl": "table"},
}
_NOT_A_TAG = re.compile(
    r"<!--.*?(?:-->|(?P<unclosed>\Z))|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<[!?][^<>]*+>"
    r"|(?P<sign><)(?!/?[a-z][\w:-]*+(?:\s[^<>=]*+=[^<>]*+|\s++(?:nowrap|noshade|border)|)\s*+/?>)",
    re.DOTALL | re.IGNORECASE,
)


def html_text(markup: str) -> str:
    """Each block gives a line, and a table row of two cells `name: value`."""
    parser = _Text()
    parser.feed(_NOT_A_TAG.sub(_as_text, markup))
    parser.close()
    return _laid_out(parser.parts)


def xml_text(root: Element) -> str:
    """The text of CDA's or Word's markup, less what was deleted."""

    def walk(element: Element) -> None:
        tag = _AS_HTML.get(local_name(element), "")
        if tag == "del" or element.get("revised") == "delete":
            return
        parts.append(_OPENINGS.get(tag, ""))
        if element.text:
            parts.append(_data(element.text))
        for child in element:
            walk(child)
            if child.tail:
                parts.append(_data(child.tail))
        parts.append(_BREAKS.get(tag, ""))

    parts: list[str] = []
    walk(root)
    return _laid_out(parts)


def _laid_out(parts: list[str]) -> str:
    """`parts` have a line break between rows, \\1 between other blocks and NUL between cells."""
    # A paragraph at the edge of a cell does not part it from the next cell.
    rows = re.sub(r"(?<![ \1])[ \1]*+\0[ \1]*", "\0", "".join(parts)).replace("\1", "\n").split("\n")
    cells = ([" ".join(cell.split()) for cell in row.split("\0") if cell.strip()] for row in rows)
    return "\n".join(
        f"{row[0].rstrip(':')}: {row[1]}" if len(row) == 2 else " ".join(row) for row in cells if row
    )


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _as_text(found: re.Match[str]) -> str:
    """The parser would take the bare sign in "a<b and c>d" for a tag, and drop the words after it."""
    return escape(found[0] if found["unclosed"] is not None else found["data"] or found["sign"] or "")


def _data(text: str) -> str:
    return text if text.strip() else " "


class _Text(HTMLParser):
    """Collects the parts for `_laid_out`."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden: list[tuple[str, int]] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN:
            self._hidden.append((tag, len(self.parts)))
        self.parts.append(_OPENINGS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        # Text is dropped only at the closing tag, so an unclosed one cannot hide the rest of the report.
        if self._hidden and self._hidden[-1][0] == tag:
            del self.parts[self._hidden.pop()[1] :]
        self.parts.append(_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.parts.append(_data(data))
