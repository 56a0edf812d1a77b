"""The small integers that the compiled loops use for the entries of a language table.

Saved models depend on the numbers of statuses and roles, so new ones go at the end.
"""

STATUSES = ("present", "absent", "uncertain", "historical", "hypothetical")
PRESENT, ABSENT, UNCERTAIN, HISTORICAL, HYPOTHETICAL = range(5)

SECTIONS = ("other", "findings", "impression", "addendum", "indication", "history", "technique", "comparison")
OTHER, FINDINGS, IMPRESSION, ADDENDUM, INDICATION, HISTORY, TECHNIQUE, COMPARISON = range(8)
BODY_SECTIONS = SECTIONS[:INDICATION]

# A cue's role is its direction plus its status.
DIRECTIONS = {"forward": 32, "backward": 40, "either": 48}
FORWARD, BACKWARD, EITHER = DIRECTIONS.values()
STATUS_MASK = 7

# The other roles shape a scope. docs/reference/languages.md says what each one does.
SCOPE_ROLES = (
    *(
        "neutral",
        "stop",
        "cause",
        "relative",
        "link",
        "change",
        "verb",
        "affirming",
        "descriptor",
        "modifier",
    ),
    *("definite", "preposition", "topic", "object", "place", "comma", "and", "or", "with", "colon", "dash"),
    *("open", "close", "denying", "prefix", "versus", "suffix", "former", "exception"),
)
(
    NEUTRAL, STOP, CAUSE, RELATIVE, LINK, CHANGE, VERB, AFFIRMING, DESCRIPTOR, MODIFIER,
    DEFINITE, PREPOSITION, TOPIC, OBJECT, PLACE, COMMA, AND, OR, WITH, COLON, DASH,
    OPEN, CLOSE, DENYING, PREFIX, VERSUS, SUFFIX, FORMER, EXCEPTION,
) = range(1, len(SCOPE_ROLES) + 1)  # fmt: skip
NO_ROLE = 0
INSIDE = 31
"""The role of every token of a phrase but its first."""

# Hints are bits, so a phrase can have several. END_HINTS are set on a phrase's last token.
HINTS = (
    *("filler", "placeholder", "bullet", "body", "request", "method", "earlier", "left", "right", "another"),
    *("full_stop", "abbreviation", "unfinished", "finished", "attributive", "no_value"),
)
(
    FILLER, PLACEHOLDER, BULLET, BODY, REQUEST, METHOD, EARLIER, LEFT, RIGHT, ANOTHER,
    FULL_STOP, ABBREVIATION, UNFINISHED, FINISHED, ATTRIBUTIVE, NO_VALUE,
) = (1 << bit for bit in range(len(HINTS)))  # fmt: skip
END_HINTS = FULL_STOP | ABBREVIATION | UNFINISHED | FINISHED | ATTRIBUTIVE
