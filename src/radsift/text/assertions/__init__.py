"""The assertion engine: the status of every token, and the cue that gave it.

One pass runs forwards through each sentence. A forward cue opens a scope that lasts until something ends it.
A backward cue walks back over the words that no earlier one has claimed. Every look ahead or behind is
bounded, so time is linear. The words are all in the language tables; only their roles are here.
"""

from radsift.text.assertions.forward import Assertions, assert_tokens
from radsift.text.assertions.roles import NO_CUE, is_predicate, phrase_end

__all__ = ["NO_CUE", "Assertions", "assert_tokens", "is_predicate", "phrase_end"]
