"""The word lists of words.toml."""

from functools import cache
from pathlib import Path

from radsift.text.language import expand_all, read_toml
from radsift.text.matching import Matcher


@cache
def word_matcher(table: str, *keys: str) -> Matcher:
    """Group g is the list `keys[g]` of the table."""
    path = Path(__file__).with_name("words.toml")
    lists = read_toml(path)[table]
    return Matcher([expand_all(lists[key], {}, f"{path}: [{table}] {key}") for key in keys])
