"""Every phrase of the built-in language tables does what its table says."""

from collections import defaultdict

import pytest

from radsift.core.results import CERTAINTIES
from radsift.text import codes
from radsift.text.corpus import make_analyser
from radsift.text.language import entries, load_languages
from radsift.text.matching import Matcher
from radsift.text.phrases import phrase_keys

ENTRIES = [entry for language in load_languages() for entry in entries(language)]
BEFORE, AFTER = "{} zzqx", "zzqx {}"
SENTENCES = {"backward": [AFTER], "predicate": [AFTER], "either": [BEFORE, AFTER]}


def among(*tables):
    return [pytest.param(*entry, id=f"{entry[0]}-{entry[1]}") for entry in ENTRIES if entry[0] in tables]


@pytest.mark.parametrize(("table", "direction", "phrases"), among(*codes.CUE_TABLES))
def test_each_cue_gives_its_status_and_grade(table, direction, phrases):
    texts = [form.format(phrase) for phrase in phrases for form in SENTENCES.get(direction, [BEFORE])]
    # A leading word keeps a cue from being read as a heading or a bullet.
    corpus = make_analyser().read([f"x, {text}" for text in texts])
    matches = Matcher([["zzqx"]]).find(corpus)
    status = codes.CUE_TABLES[table][0]
    is_wrong = matches.status != status
    if status == codes.UNCERTAIN:
        is_wrong |= corpus.certainties(matches.cue) != CERTAINTIES.index(
            table if table in CERTAINTIES else "possible"
        )
    assert [text for text, wrong in zip(texts, is_wrong, strict=True) if wrong] == []


@pytest.mark.parametrize(("table", "key", "phrases"), among("scope"))
def test_each_scope_phrase_takes_its_role(table, key, phrases):
    corpus = make_analyser().read(phrases)
    roles = corpus.marks.role[corpus.tokens.bounds[:-1]]
    assert [
        phrase for phrase, role in zip(phrases, roles, strict=True) if role != codes.SCOPE_KEYS[key][0]
    ] == []


def test_no_phrase_has_two_meanings():
    meanings = defaultdict(dict)
    for table, key, phrases in ENTRIES:
        for phrase, hashed in zip(phrases, phrase_keys(phrases)[0].tolist(), strict=True):
            if table != "hints":
                meanings[hashed, table == "headings"][table, key] = phrase
    assert [places for places in meanings.values() if len(places) > 1] == []
