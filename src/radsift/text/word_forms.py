"""Plurals, singulars and British or American spellings of English terms."""

import re
from collections.abc import Iterable, Mapping

# Singular and plural endings, Latin and Greek ones too. A form that is no word is harmless: it never occurs.
_ENDINGS = (
    *(("y", "ies"), ("us", "i"), ("um", "a"), ("a", "ae"), ("is", "es"), ("on", "a"), ("oma", "omata")),
    *(("ax", "aces"), ("ex", "ices"), ("ix", "ices"), ("yx", "yces"), ("nx", "nges"), ("men", "mina")),
    *(("ss", "sses"), ("us", "uses"), ("x", "xes"), ("ch", "ches"), ("sh", "shes"), ("lf", "lves")),
    *(("foot", "feet"), ("tooth", "teeth")),
)
_SHORTEST_INFLECTED = 4
_BRITISH = {
    **{"edema": "oedema", "esophag": "oesophag", "hemat": "haemat", "hemo": "haemo", "heman": "haeman"},
    **{
        "hemar": "haemar",
        "emia": "aemia",
        "emic": "aemic",
        "tumor": "tumour",
        "cecum": "caecum",
        "fecal": "faecal",
    },
    **{"pnea": "pnoea", "ized": "ised", "ization": "isation", "izing": "ising", "caliber": "calibre"},
}
_AMERICAN = {british: american for american, british in _BRITISH.items()}
_SPELLING = re.compile("|".join([*_AMERICAN, *_BRITISH]), re.IGNORECASE)
_LAST_WORD = re.compile(r"[a-z]{2,}$", re.IGNORECASE)


def with_word_forms(phrases: Iterable[str]) -> set[str]:
    spellings = {_respell(phrase.strip(), table) for phrase in phrases for table in ({}, _BRITISH, _AMERICAN)}
    return {form for spelling in spellings for form in _inflections(spelling)}


def _inflections(phrase: str) -> set[str]:
    last, lower = _LAST_WORD.search(phrase), phrase.lower()
    if last is None:
        return {lower}
    # "ARDS" is no plural.
    if len(last[0]) < _SHORTEST_INFLECTED or (last[0].isupper() and len(last[0]) == _SHORTEST_INFLECTED):
        return {lower, lower + "s"}
    forms = {lower, lower + "s", lower if lower.endswith("ss") else lower.removesuffix("s")}
    for singular, plural in _ENDINGS:
        for ending, other in ((singular, plural), (plural, singular)):
            if lower.endswith(ending):
                forms.add(lower.removesuffix(ending) + other)
    return forms


def _respell(phrase: str, table: Mapping[str, str]) -> str:
    return _SPELLING.sub(lambda part: table.get(part[0].lower(), part[0]), phrase)
