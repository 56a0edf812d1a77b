"""Categories that a report states itself: "cT2aN1M0", "T3 と考えます", "stage IIIA"."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Hashes, Ints
from radsift.core.runs import run_numbers
from radsift.extraction import records as r
from radsift.extraction.mentions import Mentions
from radsift.text.corpus import Corpus
from radsift.text.language import grammar_phrases
from radsift.text.phrases import expand
from radsift.text.tokens import word_hashes

# The lung has no T2c. That is another cancer's, unless its "c" opens "cN0".
_CODE = r"(?:T(?:is|1mi|1[abc]?|2[ab]?(?!c(?![TNM]))|[034xX])|N(?:2[ab]?|[013xX])|M(?:1c[12]|1[abc]?|[0xX]))"
_CODES = re.compile(_CODE)
_GROUP = r"[ :]*c?(?P<group>(?:IV|I{1,3}|[1-4Ⅰ-Ⅳ]) ?[ABCabc][123]?)"
# Each of these narrows to one character, so offsets stay true.
_WIDE = re.compile(r"[\uff01-\uff5e\u3000]")
_ROMAN = dict(zip("1234ⅠⅡⅢⅣ", ("I", "II", "III", "IV") * 2, strict=True))


class Stated(NamedTuple):
    """For each TNM category or stage group: where it stands, and its name."""

    reports: list[int]
    names: list[str]
    tokens: Ints
    sentences: list[int]


def find_stated(mentions: Mentions) -> Stated:
    corpus, found = mentions.corpus, list(_find_codes(mentions.corpus))
    tokens, sentences, words = corpus.tokens, corpus.sentences, mentions.words[1:-1]
    reports, offsets, is_bare = np.array([each[:3] for each in found], dtype=np.int64).reshape(-1, 3).T
    ends = run_numbers(tokens.bounds) << 32 | tokens.end[1:] if found else offsets
    at = np.searchsorted(ends, reports << 32 | offsets, side="right") + 1
    sentence = np.searchsorted(sentences.end, at, side="right")
    # A bare "T2" may be a vertebra, or a sequence of an MRI.
    places = words[words["kind"] & r.PLACE != 0]
    is_other = np.append(0, places["end"])[np.searchsorted(places["first"], at, side="right")] > at
    is_other |= np.isin(sentence, words["sentence"][words["kind"] & r.SEQUENCE != 0])
    kept = np.flatnonzero(
        (np.append(sentences.first, len(tokens.word))[sentence] <= at) & ~(is_other & (is_bare > 0))
    )
    return Stated(
        reports[kept].tolist(), [found[each][-1] for each in kept], at[kept], sentence[kept].tolist()
    )


def _find_codes(corpus: Corpus) -> Iterator[tuple[int, int, bool, str]]:
    """The report and offset of each, whether it is as bare as "T4", and its name."""
    tokens = corpus.tokens
    owners = np.searchsorted(tokens.bounds, np.flatnonzero(np.isin(tokens.word, _signs())), side="right") - 1
    for report in np.unique(owners).tolist():
        text = corpus.texts[report]
        narrow = (
            text if text.isascii() else _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
        )
        for found in _pattern().finditer(narrow):
            if group := found["group"]:
                group = group.replace(" ", "").upper()
                yield report, found.start("group"), False, _ROMAN.get(group[0], group[0]) + group[1:]
            else:
                is_bare = len(found[0]) == len("T4")
                yield from (
                    (report, found.start("codes"), is_bare, code.replace("x", "X"))
                    for code in _CODES.findall(found["codes"])
                )


@cache
def _signs() -> Hashes:
    """The first tokens of all codes and words for a group."""
    codes = expand("(y)?(c|p|r)?(T|N|M|Tis|TX|NX|MX|TXN|TisN|TXcN|TiscN|TXNXM|TXNXMX|NXM|NXMX)", {})
    groups = grammar_phrases("stage", "group")
    return word_hashes(*codes, *groups, *(f"c{each}" for each in groups))


@cache
def _pattern() -> re.Pattern[str]:
    words = sorted((re.escape(each.strip()) for each in grammar_phrases("stage", "group")), key=len)
    stated = rf"(?:y?[cpr])?(?P<codes>(?:{_CODE}[cp]?)+)|c?(?i:{'|'.join(reversed(words))}){_GROUP}"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{stated})(?![A-Za-z0-9]|\.[0-9])")
