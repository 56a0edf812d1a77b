"""What the passes of the assertion engine share: their arrays, and what a token's role means."""

from typing import NamedTuple

from radsift.core.arrays import Flags, Ints, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk

NO_CUE = 0
REACH = 48
"""In tokens: the limit of a look ahead or behind."""


class Words(NamedTuple):
    """One value per token. The engine reads the first four and writes the others."""

    shapes: Ints
    roles: Ints
    hints: Ints
    manners: Ints
    status: Ints
    cues: Ints
    is_landmark: Flags


@inlined
def phrase_end(roles: Ints, at: int) -> int:
    at += 1
    while roles[at] == c.INSIDE:
        at += 1
    return at


@inlined
def status_of(role: int) -> int:
    """The status that a role gives, or PRESENT if it is no cue."""
    if role >= c.FORWARD:
        return role & c.STATUS_MASK
    return c.ABSENT if role == c.DENYING else c.HISTORICAL if role == c.FORMER else c.PRESENT


@inlined
def is_predicate(role: int) -> bool:
    return role in (c.VERB, c.AFFIRMING) or c.BACKWARD <= role < c.EITHER


@inlined
def is_pause(shapes: Ints, roles: Ints, at: int) -> bool:
    """A dash between statements, and not the one in "L4-5" or "intra- or extrahepatic"."""
    return bool(roles[at] == c.DASH and shapes[at] & tk.SPACED)


@inlined
def opens_item(words: Words, at: int) -> bool:
    """A word that stands first in a noun phrase: "small", "left", "the" or a number."""
    role, is_number = words.roles[at], words.shapes[at] & tk.NUMBER
    return bool(
        c.DESCRIPTOR <= role <= c.DEFINITE or (not role and (is_number or words.hints[at] & c.OPENER))
    )


@inlined
def set_status(words: Words, first: int, end: int, status: int, cue: int) -> None:
    words.status[first:end], words.cues[first:end] = status, cue


@inlined
def is_separator(role: int) -> bool:
    return c.COMMA <= role <= c.WITH
