from itertools import pairwise

import numpy as np

from radsift.embeddings.stems import NO_TERM, find_terms, stem_words
from radsift.text.corpus import make_analyser


def sentences_of(corpus):
    terms = find_terms(corpus)
    return [[terms.stems[term] for term in terms.ids[start:stop]] for start, stop in pairwise(terms.bounds)]


def test_preparation_stems_and_keeps_negation_and_sizes():
    corpus = make_analyser().read(
        ["There is no effusion, nor are the nodules larger. A 5 mm cyst (20240131)."]
    )
    assert sentences_of(corpus) == [["no", "effus", "nor", "nodul", "larger"], ["5", "mm", "cyst"]]


def test_negation_words_are_never_stop_words():
    assert NO_TERM not in stem_words(["no", "not", "without", "nor", "neither", "never", "cannot", "none"])[1]


def test_spellings_of_one_word_share_a_key_and_phrases_have_none():
    assert (
        len(set(stem_words(["effusion", "EFFUSIONS", "eﬀusions", "Ｅffusions", "effu\u00adsións"])[1])) == 1
    )
    assert set(stem_words(["The", ",", "", "pleural effusion", "<unk>"])[1]) == {NO_TERM}


def test_only_the_corpus_s_sentences_are_read_in_any_order():
    texts = ["HISTORY: Cough.\nFINDINGS: Lungs clear. Small cyst.", "", "胸水がない。"]
    corpus = make_analyser().read(texts).only(["findings"]).take(np.array([2, 1, 0]))
    expected = [["胸", "水", "が", "な", "い"], ["lung", "clear"], ["small", "cyst"]]
    assert sentences_of(corpus) == sentences_of(corpus.by_sentence()) == expected


def test_denied_words_are_marked():
    terms = find_terms(make_analyser().read(["No effusion. Small pneumothorax."]))
    denied = {terms.stems[term] for term in terms.ids[terms.is_denied]}
    assert denied - {"no"} == {"effus"}
