"""Categories that a report states itself: "cT2aN1M0", "T3 と考えます", "stage IIIA"."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np

from radsift.extraction import records as r
from radsift.extraction.mentions import Mentions
from radsift.text.language import grammar_phrases

# The lung has no T2c. That is another cancer's, unless its "c" opens "cN0".
_CODE = r"(?:T(?:is|1mi|1[abc]?|2[ab]?(?!c(?![TNM]))|[034xX])|N(?:2[ab]?|[013xX])|M(?:1c[12]|1[abc]?|[0xX]))"
_CODES = re.compile(_CODE)
_GROUP = r"[ :]*c?(?P<group>(?:IV|I{1,3}|[1-4Ⅰ-Ⅳ]) ?[ABCabc][123]?)"
_SIGN = re.compile(r"[TNMＴＮＭ][0-4０-４xXiｘＸｉ]|[IVⅠ-Ⅳ1-4１-４] ?[ABCabcＡＢＣ](?![a-z])")
# Each of these narrows to one character, so offsets stay true.
_WIDE = re.compile(r"[\uff01-\uff5e\u3000]")
_ROMAN = dict(zip("1234ⅠⅡⅢⅣ", ("I", "II", "III", "IV") * 2, strict=True))


def find_stated(mentions: Mentions) -> Iterator[tuple[int, str, int, int]]:
    """The report, name, token and sentence of each TNM category or stage group."""
    tokens, sentences = mentions.corpus.tokens, mentions.corpus.sentences
    for report, text in enumerate(mentions.corpus.texts):
        low, high = sentences.bounds[report : report + 2].tolist()
        if low == high or not _SIGN.search(text):
            continue
        first, end = sentences.first[low], sentences.end[high - 1]
        for found in _pattern().finditer(
            _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
        ):
            offset = found.start("group" if found["group"] else "codes")
            token = first + int(np.searchsorted(tokens.end[first:end], offset, side="right"))
            sentence = low + int(np.searchsorted(sentences.end[low:high], token, side="right"))
            if sentence == high or token < sentences.first[sentence] or tokens.start[token] > offset:
                continue
            if group := found["group"]:
                group = group.replace(" ", "").upper()
                yield report, _ROMAN.get(group[0], group[0]) + group[1:], token, sentence
            elif len(found[0]) > len("T4") or not _is_other_code(mentions, token, sentence):
                yield from (
                    (report, code.replace("x", "X"), token, sentence)
                    for code in _CODES.findall(found["codes"])
                )


def _is_other_code(mentions: Mentions, token: int, sentence: int) -> bool:
    """A bare "T2" may be a vertebra, or a sequence of an MRI."""
    words = mentions.words[1:-1]
    own = words[slice(*np.searchsorted(words["sentence"], [sentence, sentence + 1]))]
    is_place = (own["kind"] & r.PLACE != 0) & (own["first"] <= token) & (token < own["end"])
    return bool((is_place | (own["kind"] & r.SEQUENCE != 0)).any())


@cache
def _pattern() -> re.Pattern[str]:
    words = sorted((re.escape(each.strip()) for each in grammar_phrases("stage", "group")), key=len)
    stated = rf"(?:y?[cpr])?(?P<codes>(?:{_CODE}[cp]?)+)|c?(?i:{'|'.join(reversed(words))}){_GROUP}"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{stated})(?![A-Za-z0-9]|\.[0-9])")
