"""A report's text from the parts that a message or document names: sections, coded findings, copies."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

Part = tuple[str, str]
"""A heading, or none, and the text under it."""

_QUOTED = "QUOTED"  # Earlier findings and what a technician heard. They are written as history.
# Each heading's codes (LOINC, DICOM, and HL7's suffixes of OBX-3), and the names that senders give it.
_SECTIONS = {
    "FINDINGS": (
        "59776-5 18782-3 121070 121071 GDT MDT",
        r"findings?|observations?|results?|narrative|body|description|report|text|所見",
    ),
    "IMPRESSION": (
        "19005-8 55110-1 55112-7 121072 121073 121076 121077 121111 IMP",
        r"impressions?|conclusions?|opinion|summary|interpretation|assessment|診断",
    ),
    "ADDENDUM": ("55107-7 121078 ADT ADN", r"addend(um|a)( \d)?|amendment|追記"),
    "RECOMMENDATION": ("18783-1 121074 121075 REC", r"recommendations?"),
    "INDICATION": (
        "18785-6 59768-2 55115-0 55108-5 55752-0 42349-1 29299-5 10154-3 121062 121109 121110",
        r"(indications?|reason)( for .*)?|request|(chief|presenting) complaint|(signs and )?symptoms|検査目的"
        r"|(clinical|referring|admitting|order|ordering) (indications?|info\w*|details|data|diagnosis"
        r"|questions?|notes?|comments?|presentation|statement)|patient presentation|clin ?info",
    ),
    "HISTORY": (
        "11329-0 10164-2 11348-0 121060",
        r"(\w+ ){0,2}(history|hx)( general| of present illness)?|既往歴",
    ),
    "TECHNIQUE": (
        "55111-9 73569-6 121064 121065 113923",
        r"technique|(\w+ )?protocol|(current )?(imaging )?procedure descriptions?|radiation (dose|expo).*",
    ),
    "COMPARISON": (
        "55114-3 121066 121067",
        r"comparisons?( stud(y|ies))?|prior (imaging )?procedure descriptions?",
    ),
    _QUOTED: (
        "18834-2 121068 121069 TCM",
        r"(previous|prior) (finding|report|result|impression|study|studie|exam)s?"
        r"|(tech|technician|technologist|radiographer)('?s)? (comment|note)s?",
    ),
}
_BY_CODE = {code: heading for heading, (codes, _) in _SECTIONS.items() for code in codes.split()}
BACKGROUND = ("INDICATION", "HISTORY", "TECHNIQUE", "COMPARISON", _QUOTED)

_LONGEST_SEARCHED, _MOST_SEARCHES = 50_000, 200  # Past these, a copy is kept: it does no harm.
_BODY_HEADING = re.compile(r"(?im)^[^\w\n]*(findings|impression|conclusion)\s*:")
_REPORT_WORDS = re.compile(
    r"^((radiology|imaging|study|exam|report|final|diagnostic) )+| (section|text|narrative)$"
)
# Whole names and values: "Calcification presence: absent" and "Status: no change" deny no nodule.
_PRESENCE = re.compile(
    r"((finding|observation|clinical|diagnostic|verification|assertion|temporal) )?"
    r"(presence|present|existence|certainty|context|status|qualifier|modifier|)"
    r"( of (the )?finding| or absence)?"
)
_LEADS = {
    "No ": r"(known |definitely )?(absent|absence|no|none|not (present|detected|seen)|neg|negative|nd|false)"
    r"|no evidence( of)?|ruled out|excluded|refuted",
    "Possible ": r".*(possibl|probabl|suspect|uncertain|equivocal|determin|likely|unknown|questionabl).*",
    "History of ": r"(in the )?past|history of|historical",
}
_PLACE = re.compile(r"(?i).*(laterality|site|location|severity).*")


@lru_cache(maxsize=4096)
def section_of(name: str, *codes: str) -> str:
    """The heading that a concept's name or codes stand for, or none."""
    words = _REPORT_WORDS.sub("", name[:80].lower().replace("_", " ").strip(" :"))
    named = (heading for heading, (_, names) in _SECTIONS.items() if re.fullmatch(names, words))
    return next(filter(None, map(_BY_CODE.get, codes)), None) or next(named, "")


def statement(name: str, value: str, modifiers: Iterable[tuple[str, str]] = ()) -> str:
    """`name: value`, as a report would say it. Of the named modifiers, one on its presence goes first."""
    lead, places, rest = "", [], []
    for aspect, state in modifiers:
        # SNOMED CT ends its names with a tag, as in "Absent (qualifier value)".
        asked, told = (each.lower().partition(" (")[0].strip() for each in (aspect[:80], state[:80]))
        if asked.startswith("negat") and told.startswith(("yes", "true", "negat")):
            asked, told = "presence", "no"
        leads = (words for words, states in _LEADS.items() if re.fullmatch(states, told))
        if _PRESENCE.fullmatch(asked) and (words := next(leads, "")):
            lead = words
        elif _PLACE.fullmatch(aspect):
            places.append(state)
        else:
            rest.append(f"{aspect}: {state}" if aspect else state)
    said = f"{name}{' ' if lead else ': '}{value}" if name and value else name or value
    return "\n".join([lead + said + (f" ({', '.join(places)})" if places else "") + "." * bool(lead), *rest])


def is_background(heading: str, text: str) -> bool:
    """A sender may put the whole report under the name of its first section."""
    return heading == _QUOTED or (heading in BACKGROUND and not _BODY_HEADING.search(text))


def report_text(parts: Sequence[Part]) -> str:
    """The parts under their headings. The background goes first: only a findings heading surely ends it."""
    if len(parts) == 1 and parts[0][0] in ("", "FINDINGS"):
        return parts[0][1]
    background: list[str] = []
    body: list[str] = []
    above = ""
    for heading, text in parts:
        if not text.strip():
            body += [text] * bool(body)
        elif is_background(heading, text):
            # A colon would start a field or section of the body, as in an earlier report that is quoted.
            text = re.sub(r"[:：](?!\d)", " -", re.sub(rf"(?i)^\W*{heading}\s*:", "", text)).strip()
            background.append(f"{'HISTORY' if heading == _QUOTED else heading}: {text}")
        else:
            has_own = heading and re.match(
                rf"\W*{heading}|\W*[^\W\d][\w &/]{{1,30}}[:：]", text, re.IGNORECASE
            )
            is_new = heading not in ("", above) and (heading != "FINDINGS" or body)
            body.append(f"{heading}:\n{text}" if is_new and not has_own else text)
            above = heading or above
    if background and body and not re.match(r"(?i)\W*findings?\s*:", body[0]):
        background.append("FINDINGS:")
    return "\n".join(background + body)


def without_copies(sources: Sequence[Sequence[Part]]) -> list[Part]:
    """The fullest of several forms of one report, and the parts of the others that say something more."""
    if len(forms := list(filter(None, sources))) > 1:
        forms.sort(key=lambda parts: -sum(len(text) for _, text in parts))
    kept = list(forms[0] if forms else ())
    for parts in forms[1:]:
        whole = "\n".join(text for _, text in kept[:_MOST_SEARCHES])
        is_many = len(parts) + len(forms) > _MOST_SEARCHES
        kept += [part for part in parts if is_many or adds_to(whole, part[1])]
    return kept


def adds_to(whole: str, text: str) -> bool:
    """Whether a text has a sentence that the whole lacks, however the two are wrapped and headed."""
    if len(whole) > _LONGEST_SEARCHED:
        return True
    if whole.startswith(text) or f": {text}" in whole or f"\n{text}" in whole:
        return False
    sentences = list(filter(None, map(_words, re.split(r"[.。]", _BODY_HEADING.sub("", text)))))
    # "Pneumothorax." is not a copy of "No pneumothorax.", so the sentence must start there too.
    starts = {
        tuple(_words(piece)[:2]) for stops in (r"[.。]", r"[.。:\n]") for piece in re.split(stops, whole)
    }
    words = f" {' '.join(_words(whole))} "
    return any(tuple(own[:2]) not in starts or f" {' '.join(own)} " not in words for own in sentences)


def word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(_words(text)))


def _words(text: str) -> list[str]:
    """Outside the Latin alphabet, each letter counts as a word."""
    return re.findall(r"[a-z0-9]+|\w", text.lower())
