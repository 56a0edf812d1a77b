"""The small integers that the compiled loops use for the entries of a language table.

Saved models depend on the numbers of statuses and roles, so new ones go at the end.
"""

STATUSES = ("present", "absent", "uncertain", "historical", "hypothetical")
PRESENT, ABSENT, UNCERTAIN, HISTORICAL, HYPOTHETICAL = range(5)

BODY_SECTIONS = ("other", "findings", "impression", "addendum")
SECTIONS = (
    *BODY_SECTIONS,
    "indication",
    "history",
    "technique",
    "comparison",
    "notice",
    "preliminary",
    "earlier",
)
(
    OTHER,
    FINDINGS,
    IMPRESSION,
    ADDENDUM,
    INDICATION,
    HISTORY,
    TECHNIQUE,
    COMPARISON,
    NOTICE,
    PRELIMINARY,
    EARLIER_REPORT,
) = range(11)
# A final report's heading ends a preliminary or an earlier one, and starts the findings.
# A hypothesis is the impression where it closes a report, and otherwise the indication.
HEADINGS, FINAL_REPORT, HYPOTHESIS = (*SECTIONS, "final", "hypothesis"), len(SECTIONS), len(SECTIONS) + 1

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

# A role's manner refines it. The lowest bits are a hedge's grade: its place in core.results.CERTAINTIES,
# or WEAK for "may" and "cannot exclude", which are reported as possible but do not raise a stage.
POSSIBLE, PROBABLE, DIFFERENTIAL, UNLIKELY, WEAK = range(5)
CERTAINTY_MASK = 7
LASTING, AROUND, PREDICATE, GONE, NAMESAKE, ECHO, TICKED, UNTICKED = (1 << bit for bit in range(3, 11))

# The status and manner of the cues in each table.
CUE_TABLES = {
    "absent": (ABSENT, 0),
    "gone": (ABSENT, GONE),
    "uncertain": (UNCERTAIN, POSSIBLE),
    "weak": (UNCERTAIN, WEAK),
    "probable": (UNCERTAIN, PROBABLE),
    "differential": (UNCERTAIN, DIFFERENTIAL),
    "unlikely": (UNCERTAIN, UNLIKELY),
    "historical": (HISTORICAL, 0),
    "removed": (HISTORICAL, GONE),
    "hypothetical": (HYPOTHETICAL, 0),
}
# The role and manner of each key of a cue table, and of [scope].
CUE_KEYS = {name: (role, 0) for name, role in DIRECTIONS.items()} | {
    "lasting": (FORWARD, LASTING),
    "around": (FORWARD, LASTING | AROUND),
    "predicate": (BACKWARD, PREDICATE),
}
SCOPE_KEYS = {name: (role, 0) for role, name in enumerate(SCOPE_ROLES, 1)} | {
    "or": (OR, DIFFERENTIAL),
    "versus": (VERSUS, DIFFERENTIAL),
    "low": (VERB, UNLIKELY),
    "namesake": (NEUTRAL, NAMESAKE),
    "echo": (NEUTRAL, ECHO),
    "ticked": (NEUTRAL, TICKED),
    "unticked": (NEUTRAL, UNTICKED),
}

# Hints are bits, so a phrase can have several. END_HINTS are set on a phrase's last token.
HINTS = (
    *("filler", "placeholder", "bullet", "body", "request", "method", "earlier", "left", "right", "another"),
    *("full_stop", "abbreviation", "unfinished", "finished", "attributive", "no_value"),
    *("noun", "compound", "adverb", "quality", "state", "arrival", "this_study", "exam", "news", "agreement"),
    *("opener", "yes_value", "recalled", "clause", "seen"),
)
(
    FILLER, PLACEHOLDER, BULLET, BODY, REQUEST, METHOD, EARLIER, LEFT, RIGHT, ANOTHER,
    FULL_STOP, ABBREVIATION, UNFINISHED, FINISHED, ATTRIBUTIVE, NO_VALUE,
    NOUN, COMPOUND, ADVERB, QUALITY, STATE, ARRIVAL, THIS_STUDY, EXAM, NEWS, AGREEMENT,
    OPENER, YES_VALUE, RECALLED, CLAUSE, SEEN,
) = (1 << bit for bit in range(len(HINTS)))  # fmt: skip
END_HINTS = FULL_STOP | ABBREVIATION | UNFINISHED | FINISHED | ATTRIBUTIVE | NOUN | CLAUSE
