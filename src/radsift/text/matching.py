"""Finding the places where any of many phrases occurs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from radsift.core.arrays import Hashes, Ints, compiled, inlined
from radsift.text.assertions import NO_CUE, Assertions, phrase_end
from radsift.text.codes import COMPOUND, FINISHED, HYPOTHETICAL, PRESENT
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES
from radsift.text.lookup import MISSING, extend, look_up, make_lookup, may_hold, slot_of
from radsift.text.marks import Marks
from radsift.text.phrases import distinct, phrase_keys
from radsift.text.sections import Sentences
from radsift.text.spelling import PerLanguage, Spelling
from radsift.text.tokens import IDEOGRAPH, NEW_PARAGRAPH, NUMBER

Groups = Sequence[Iterable[str]]
_Meaning = TypeVar("_Meaning")
_NUMBERING = Lock()


class Matches(NamedTuple):
    """In order of their first token. Match m is the tokens `first[m] : end[m]`, a phrase of `group[m]`.

    `status` is that of the first of its tokens that is not present, and `cue` is that token's. A cue that
    is part of the match does not count. A match that only names the next word, as in "mass effect", is
    hypothetical.
    Report r has the matches `bounds[r] : bounds[r + 1]`.
    """

    first: Ints
    end: Ints
    group: Ints
    sentence: Ints
    status: Ints
    cue: Ints
    bounds: Ints


class Matcher:
    """Matches whole tokens within a sentence, whatever their case, width and line breaks.

    Groups may overlap each other. Where several phrases of a group start at one token, the longest is taken.
    For a language that is read apart, `translate` gives the groups' phrases from its folder, and may add
    groups. Without it, the same phrases are looked for in every language.
    """

    def __init__(self, groups: Groups, translate: Callable[[str], Groups] | None = None) -> None:
        self._groups, self._translate = [list(phrases) for phrases in groups], translate
        self._keys: dict[Spelling | None, tuple[Hashes, Hashes, Ints]] = {}
        self._table = PerLanguage(self._compile)

    def find(self, corpus: Corpus) -> Matches:
        capacity, table = len(corpus.keys), self._table(corpus.apart)
        reading = (corpus.keys, corpus.tokens.shape, corpus.marks, corpus.assertions, corpus.sentences)
        while True:
            found = Matches(*_find(*reading, *table, capacity))
            if len(found.first) < capacity:
                return found
            capacity *= 4

    def _compile(self, spellings: Sequence[Spelling]) -> tuple[Hashes, Ints, Ints, Ints]:
        """A lookup, groups and bounds: entry e is a whole phrase of `groups[bounds[e] : bounds[e + 1]]`."""
        known = self._keys = {
            each: self._keys.get(each) or self._keys_of(each) for each in (None, *spellings)
        }
        keys, beginnings, owners = map(np.concatenate, zip(*known.values(), strict=True))
        runs, count = distinct(np.concatenate([keys, beginnings])), owners.max(initial=0) + 1
        lookup = make_lookup(runs)
        entries, owners = np.divmod(distinct(look_up(lookup, keys).astype(np.int64) * count + owners), count)
        return *lookup, owners.astype(np.int32), np.bincount(entries + 1, minlength=len(runs) + 1).cumsum()

    def _keys_of(self, spelling: Spelling | None) -> tuple[Hashes, Hashes, Ints]:
        groups = (
            list(map(list, self._translate(spelling.folder)))
            if spelling and self._translate
            else self._groups
        )
        keys, beginnings, _ = phrase_keys([phrase for phrases in groups for phrase in phrases], spelling)
        return keys, beginnings, np.repeat(np.arange(len(groups)), list(map(len, groups)))


class Phrasebook(Generic[_Meaning]):
    """Phrases by their meaning, from each language's folder. Group g of a match means `meanings[g]`.

    `read` is given the folders of one reading: the symbols', and a language's or the built-in pair's.
    `meanings` grows when a language is first met, so look at it after `find`.
    """

    def __init__(self, read: Callable[[Sequence[str]], Mapping[_Meaning, Iterable[str]]]) -> None:
        self._read = read
        self.meanings: list[_Meaning] = []
        self.find = Matcher(self._groups(*BUILT_IN_LANGUAGES), self._groups).find

    def _groups(self, *folders: str) -> Groups:
        phrases = self._read(["symbols", *folders])
        with _NUMBERING:
            known = set(self.meanings)
            self.meanings += [meaning for meaning in phrases if meaning not in known]
            return [phrases.get(meaning, ()) for meaning in self.meanings]


@inlined
def _status_and_cue(
    assertions: Assertions, marks: Marks, shapes: Ints, first: int, end: int, stop: int
) -> tuple[int, int]:
    if end < stop and marks.hints[end] & COMPOUND and not (marks.role[end] or shapes[end + 1] & NUMBER):
        return HYPOTHETICAL, end
    status, cues = assertions
    for at in range(first, end):
        if status[at] != PRESENT and not (
            first <= cues[at] < end and phrase_end(marks.role, cues[at]) <= end
        ):
            return int(status[at]), int(cues[at])
    return PRESENT, int(cues[first]) if status[first] == PRESENT else NO_CUE


@inlined
def _may_be_wrapped(shapes: Ints, marks: Marks, sentences: Sentences, sentence: int) -> bool:
    """Whether a line break alone parts this sentence from the next, in a script that wraps inside words."""
    end = sentences.end[sentence]
    is_unspaced = shapes[end - 1] & shapes[end] & IDEOGRAPH and not shapes[end] & NEW_PARAGRAPH
    return bool(is_unspaced and sentences.first[sentence + 1] == end and not marks.hints[end - 1] & FINISHED)


@inlined
def _may_start(starts: Ints, words: Hashes, first: int, end: int, values: Ints) -> int:
    """List the tokens that may start a phrase, and count them. Most do not, and this takes no branch."""
    count = 0
    for at in range(np.uint64(first), np.uint64(end)):
        starts[np.uint64(count)] = at
        count += may_hold(values, words[at])
    return count


@compiled
def _find(
    words: Hashes,
    shapes: Ints,
    marks: Marks,
    assertions: Assertions,
    sentences: Sentences,
    keys: Hashes,
    values: Ints,
    groups: Ints,
    group_bounds: Ints,
    capacity: int,
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Ints]:
    """Stops early, with `capacity` matches, when there are too many."""
    found, bounds = np.empty((6, capacity), np.int32), np.zeros(len(sentences.bounds), np.int64)
    firsts, ends, owners, places, statuses, cues = found[0], found[1], found[2], found[3], found[4], found[5]
    starts, count = np.empty(len(words) + 1, np.int32), 0
    for report in range(len(bounds) - 1):
        for sentence in range(sentences.bounds[report], sentences.bounds[report + 1]):
            stop = sentences.end[sentence]
            start_count = _may_start(starts, words, sentences.first[sentence], stop, values)
            if sentence + 1 < sentences.bounds[report + 1] and _may_be_wrapped(
                shapes, marks, sentences, sentence
            ):
                stop = sentences.end[sentence + 1]
            for start in range(start_count):
                first = starts[start]
                key, own_rows = words[first], count
                for end in range(first + 1, stop + 1):
                    entry = values[slot_of(keys, values, key)]
                    if entry == MISSING:
                        break
                    key = extend(key, words[end])
                    if group_bounds[entry] == group_bounds[entry + 1]:
                        continue
                    status, cue = _status_and_cue(assertions, marks, shapes, first, end, stop)
                    shorter = count
                    for place in range(group_bounds[entry], group_bounds[entry + 1]):
                        row = own_rows
                        while row < shorter and owners[row] != groups[place]:
                            row += 1
                        row = row if row < shorter else count
                        firsts[row], ends[row], owners[row], places[row] = first, end, groups[place], sentence
                        statuses[row], cues[row], count = status, cue, max(count, row + 1)
                        if count == capacity:
                            return firsts, ends, owners, places, statuses, cues, bounds
        bounds[report + 1] = count
    return (
        firsts[:count],
        ends[:count],
        owners[:count],
        places[:count],
        statuses[:count],
        cues[:count],
        bounds,
    )
