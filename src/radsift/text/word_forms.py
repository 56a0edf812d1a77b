"""Plurals, singulars and British or American spellings of English terms."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from string import ascii_letters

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
    **{"hemar": "haemar", "emia": "aemia", "emic": "aemic", "tumor": "tumour"},
    **{"cecum": "caecum", "fecal": "faecal"},
    **{"pnea": "pnoea", "ized": "ised", "ization": "isation", "izing": "ising", "caliber": "calibre"},
}
_AMERICAN = {british: american for american, british in _BRITISH.items()}
_SPELLING = re.compile("|".join([*_AMERICAN, *_BRITISH]))


def with_word_forms(phrases: Iterable[str]) -> set[str]:
    forms = set()
    for phrase in phrases:
        for spelling in _spellings(phrase.strip()):
            rest = spelling.rstrip(ascii_letters)
            forms.update([rest.lower() + word for word in _inflections(spelling[len(rest) :])])
    return forms


def _spellings(phrase: str) -> set[str]:
    if not _SPELLING.search(phrase.lower()):
        return {phrase}
    return {phrase, _respell(phrase, _BRITISH), _respell(phrase, _AMERICAN)}


def _respell(phrase: str, table: Mapping[str, str]) -> str:
    """Other letters keep their case, which tells an abbreviation from a word."""
    return re.sub(_SPELLING.pattern, lambda part: table.get(part[0].lower(), part[0]), phrase, flags=re.I)


@lru_cache(maxsize=4096)
def _inflections(word: str) -> frozenset[str]:
    lower = word.lower()
    if len(word) < 2:
        return frozenset([lower])
    forms = {lower, lower + "s"}
    # "ARDS" is no plural.
    if len(word) >= _SHORTEST_INFLECTED + word.isupper():
        forms.add(lower if lower.endswith("ss") else lower.removesuffix("s"))
        for singular, plural in _ENDINGS:
            for ending, other in ((singular, plural), (plural, singular)):
                if lower.endswith(ending):
                    forms.add(lower.removesuffix(ending) + other)
    return frozenset(forms)
