"""Categories that a report states itself: "cT2aN1M0", "T3 と考えます", "stage IIIA"."""

import re
import unicodedata
from collections.abc import Iterator

# The lung has no T2c. That is another cancer's, unless its "c" opens "cN0".
_CODE = r"(?:T(?:is|1mi|1[abc]?|2[ab]?(?!c(?![TNM]))|[034xX])|N(?:2[ab]?|[013xX])|M(?:1c[12]|1[abc]?|[0xX]))"
_CODES = re.compile(_CODE)
_CATEGORIES = rf"(?:y?[cpr])?(?P<codes>(?:{_CODE}[cp]?)+)"
_GROUP = r"(?:[Ss]tage|STAGE|病期|ステージ)[ :は]*(?:group )?c?(?P<group>(?:IV|I{1,3}|[1-4]) ?[ABCabc][123]?)"
_STATED = re.compile(rf"(?<![A-Za-z0-9])(?:{_CATEGORIES}|c?{_GROUP})(?![A-Za-z0-9]|\.[0-9])")
_SIGN = re.compile(r"[TNMＴＮＭ][0-4０-４xXiｘＸｉ]")
_GROUP_SIGNS = ("tage", "TAGE", "病期", "ステージ")
# Each of these narrows to one character, so offsets stay true.
_WIDE = re.compile(r"[\uff01-\uff5e\u3000]")
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}
_NUMERALS = re.compile(r"[Ⅰ-Ⅳ](?<=[a-z期ジ :は].)")


def find_stated(text: str) -> Iterator[tuple[int, str]]:
    """The offset and name of each category or stage group. TX, NX and MX state nothing."""
    if not (any(sign in text for sign in _GROUP_SIGNS) or _SIGN.search(text)):
        return
    narrow = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    narrow = _NUMERALS.sub(lambda numeral: str(ord(numeral[0]) - ord("Ⅰ") + 1), narrow)
    for found in _STATED.finditer(narrow):
        if group := found["group"]:
            group = group.replace(" ", "").upper()
            yield found.start("group"), _ROMAN.get(group[0], group[0]) + group[1:]
        else:
            codes = _CODES.findall(found["codes"])
            yield from ((found.start(), code) for code in codes if code[1] not in "xX")
