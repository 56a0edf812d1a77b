"""The text of an HTML report. Nothing that the markup names is ever fetched."""

import re
from html import escape
from html.parser import HTMLParser

_BLOCKS = {
    *("p", "div", "br", "hr", "li", "ul", "ol", "dt", "dd", "tr", "table", "pre", "section", "blockquote"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "caption", "header", "footer", "article"),
}
_HIDDEN = {"title", "script", "style", "del", "s", "strike"}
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
    rows = (
        [" ".join(cell.split()) for cell in line.split("\0")] for line in "".join(parser.parts).split("\n")
    )
    lines = (_row([cell for cell in row if cell]) for row in rows)
    return "\n".join(filter(None, lines))


def _as_text(found: re.Match[str]) -> str:
    """The parser would take the bare sign in "a<b and c>d" for a tag, and drop the words after it."""
    return escape(found[0] if found["unclosed"] is not None else found["data"] or found["sign"] or "")


def _row(cells: list[str]) -> str:
    return f"{cells[0].rstrip(':')}: {cells[1]}" if len(cells) == 2 else " ".join(cells)


class _Text(HTMLParser):
    """Collects text, with a line break between blocks and NUL between cells."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden: list[tuple[str, int]] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN:
            self._hidden.append((tag, len(self.parts)))
        self.parts.append("\n" if tag in _BLOCKS else "\0" if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        # Text is dropped only at the closing tag, so an unclosed one cannot hide the rest of the report.
        if self._hidden and self._hidden[-1][0] == tag:
            del self.parts[self._hidden.pop()[1] :]
        self.parts.append("\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        self.parts.append(data if data.strip() else " ")
