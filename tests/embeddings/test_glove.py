import numpy as np
import pytest

from radsift.embeddings.glove import count_pairs, fit_glove, fit_towards
from radsift.embeddings.vectors import unit_length


@pytest.fixture(scope="module")
def two_topics():
    """Terms 0 to 4 share sentences, and so do terms 5 to 9."""
    random = np.random.default_rng(0)
    ids = random.integers(5, size=(400, 6)) + 5 * random.integers(2, size=(400, 1))
    return count_pairs(ids.ravel(), np.arange(401) * 6, 10, window=5)


@pytest.fixture
def base():
    return unit_length(np.random.default_rng(1).normal(size=(10, 8)))


def test_pairs_are_weighed_by_distance_within_the_window_and_sentence():
    pairs = count_pairs(np.array([0, 1, 2, 3, 0, 1]), np.array([0, 4, 4, 6]), 4, window=2)
    assert pairs.toarray().tolist() == [[0, 2, 0.5, 0], [0, 0, 1, 0.5], [0, 0, 0, 1], [0, 0, 0, 0]]


def test_terms_that_keep_company_end_up_near(two_topics):
    vectors = unit_length(fit_glove(two_topics, 8, passes=50, seed=0))
    likeness = vectors @ vectors.T
    assert likeness[:5, :5].min() > likeness[:5, 5:].max()


def test_a_stronger_pull_keeps_words_nearer_the_base(two_topics, base):
    moved = [np.abs(fit_towards(two_topics, base, pull, 50, 0) - base).sum() for pull in (0, 1, 100, np.inf)]
    assert moved[0] > moved[1] > moved[2] > moved[3] == 0


def test_a_word_that_a_frozen_base_lacks_is_learned_in_its_space(two_topics, base):
    base = unit_length(0.2 * base + np.repeat(base[:2], 5, axis=0))
    base[0] = 0
    likeness = base @ fit_towards(two_topics, base, np.inf, 50, 0)[0]
    assert likeness[1:5].min() > likeness[5:].max()


def test_context_vectors_bring_the_company_of_words_into_a_frozen_base(two_topics, base):
    def contrast(vectors):
        likeness = unit_length(vectors) @ unit_length(vectors).T
        return likeness[:5, :5].mean() - likeness[:5, 5:].mean()

    assert contrast(fit_towards(two_topics, base, np.inf, 50, 0, context=True)) > contrast(base) + 0.05
