"""What a language's folder has and lacks."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue, finding_entries
from radsift.extraction.vocabulary import phrases_of
from radsift.rules.critical import CriticalResults
from radsift.rules.extractor import Extractor
from radsift.rules.rads import Categories
from radsift.rules.recommended import RecommendedTests
from radsift.text.language import LANGUAGES_FOLDER, built_in_table, entries, load_languages
from radsift.text.phrases import phrase_keys
from radsift.text.spelling import Spelling

# The files that a folder may do without, and what needs each.
_OPTIONAL = {"grammar": "sizes", "categories": "rads", "followups": "followups", "critical": "critical"}


def check_language(name: str) -> ModelCard:
    """Raises at the first mistake in any file. `name` is a built-in language's code, or a folder."""
    if Path(name).is_file():
        raise InputError(f"{name} is a single table, which is checked whenever it is used. Give a folder.")
    tables, code = load_languages([name]), Path(name).resolve().name
    about = next((each["apart"] for each in tables if each.get("apart", {}).get("code") == code), None)
    folder, spelling = (about["folder"], Spelling(about)) if about else (name, None)
    clashes = _clashes(folder, spelling)
    lacking, everything = _lacking(folder), finding_entries()
    # Each reader compiles its own files when it first meets the language.
    sample = [about["common_words"] if about else "1 mm"]
    Extractor(languages=[name]).extract(sample)
    for rules in (Categories, RecommendedTests, CriticalResults):
        rules((name,)).classify(sample)
    by_region = defaultdict(list)
    for finding in lacking:
        by_region[everything[finding]["region"]].append(finding)
    notes = tuple(
        f"There is no {file}.toml, which is needed for {use}."
        for file, use in _OPTIONAL.items()
        if not (LANGUAGES_FOLDER / folder / f"{file}.toml").exists()
    )
    facts: dict[str, str | int | float] = {
        "folder": str(LANGUAGES_FOLDER / folder),
        "findings that it can find": len(everything) - len(lacking),
        "findings that it lacks": len(lacking),
    }
    missing = tuple((region, ", ".join(names)) for region, names in by_region.items())
    return ModelCard(
        f"Language {code}",
        facts,
        notes,
        (
            CardTable("Findings that it lacks", ("region", "findings"), missing),
            CardTable("Phrases with two meanings, of which the later holds", ("phrase", "meanings"), clashes),
        ),
    )


def _clashes(folder: str, spelling: Spelling | None) -> tuple[tuple[str, str], ...]:
    meanings: dict[tuple[int, bool], dict[str, str]] = defaultdict(dict)
    for table, key, phrases in entries(built_in_table(folder), f"{folder}/cues.toml"):
        for phrase, hashed in zip(phrases, phrase_keys(phrases, spelling)[0].tolist(), strict=True):
            if table != "hints":
                own = meanings[hashed, table == "headings"]
                # `either` only widens a cue of the same status.
                if key == "either":
                    own.pop(f"[{table}] forward", None)
                own[f"[{table}] {key}"] = " ".join(phrase.split())
    return tuple((next(iter(own.values())), ", ".join(own)) for own in meanings.values() if len(own) > 1)


def _lacking(folder: str) -> list[str]:
    """The findings for which no rule has phrases for both its concept and its place."""
    known, meanings = catalogue(), [meaning for meaning, phrases in phrases_of(folder).items() if phrases]
    tables = known.tables
    places = [value for kind, value in meanings if kind & r.PLACE]
    is_found = np.zeros(len(known.concepts), dtype=bool)
    for concept in tables.concepts[[value for kind, value in meanings if kind & r.CONCEPTS]]:
        rules = tables.rule_order[concept["first_rule"] : concept["end_rule"]]
        is_met = (
            tables.where[rules][:, [0, concept["at"], *places]].any(axis=1) & ~tables.rules["denies"][rules]
        )
        is_found |= tables.is_a[tables.rules["finding"][rules[is_met]]].any(axis=0)
    return [name for name in known.findings if not is_found[known.concepts[name]]]
