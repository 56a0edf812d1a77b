"""The names that exports give their columns, and what they stand for."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

TEXT_NAMES = {
    *("text", "report", "reports", "reporttext", "reportbody", "reportcontent", "fullreport", "fulltext"),
    *("radiologyreport", "radreport", "finalreport", "resulttext", "notetext", "freetext", "textreport"),
    *("レポート", "読影レポート", "レポート本文", "本文", "報告書", "テキスト"),
}
ID_NAMES = {
    *("id", "reportid", "accession", "accessionnumber", "accessionno", "accessionnum", "accessionid"),
    *("accno", "accnum", "studyid", "examid", "orderid", "orderprocid", "noteid", "caseid", "uid"),
    *("volumename", "filename", "検査番号", "検査id", "レポートid", "オーダー番号", "アクセッション番号"),
}
LINE_NAMES = {"line", "linenumber", "lineno", "linenum", "行番号"}
HEADINGS = {
    **dict.fromkeys(("findings", "finding", "narrative", "lastparagraph"), "FINDINGS"),
    **dict.fromkeys(("impression", "impressions", "conclusion", "conclusions"), "IMPRESSION"),
    **dict.fromkeys(("addendum", "addenda"), "ADDENDUM"),
    **{name: name for name in ("所見", "画像所見", "診断", "画像診断", "追記")},
}
CHEXPERT_NAMES = (
    *("No Finding", "Enlarged Cardiomediastinum", "Cardiomegaly", "Lung Lesion", "Lung Opacity", "Edema"),
    *("Consolidation", "Pneumonia", "Atelectasis", "Pneumothorax", "Pleural Effusion", "Pleural Other"),
    *("Fracture", "Support Devices"),
)
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_AFFIXES = {"en", "eng", "ja", "jp", "text", "txt", "report", "section"}


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What all spellings of a column's name share. Signs stay: `ER+` is not `ER-`."""
    return re.sub(r"[\s_.:#()]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def heading(name: str) -> str:
    """The section that a column stands for: `ClinicalInformation_EN` is CLINICAL INFORMATION."""
    words = WORD.findall(unicodedata.normalize("NFKC", name)) if name.isascii() else name.split("_")
    words = [word.strip() for word in words if word.lower() not in _AFFIXES] or ["findings"]
    key = re.sub(r"^(addendum|追記)\d+$", r"\1", "".join(words).lower())
    return HEADINGS.get(key, " ".join(words).upper())


def has_text(names: Iterable[str]) -> bool:
    return any(column_key(name) in TEXT_NAMES or is_section(name) for name in names)


def is_section(name: str) -> bool:
    words = {word.lower() for word in WORD.findall(name)}
    return heading(name) in HEADINGS.values() and bool(words - _AFFIXES)


def is_usual(name: str) -> bool:
    return column_key(name) in ID_NAMES or has_text([name])


def quoted(names: Iterable[str]) -> str:
    return ", ".join(repr(name.strip()) for name in names)
