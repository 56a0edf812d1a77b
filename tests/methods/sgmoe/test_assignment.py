import numpy as np
import pytest

from radsift import InputError
from radsift.methods.sgmoe.assignment import Clustering, assign_experts, cluster_reports, shuffle_classes
from radsift.methods.sgmoe.options import SgmoeOptions


def assign(table):
    """From the number of reports of each cluster and class."""
    table = np.array(table)
    clusters, codes = (np.repeat(each.ravel(), table.ravel()) for each in np.indices(table.shape))
    return assign_experts(Clustering(clusters, np.zeros((len(table), 2)), {}), codes, table.shape[1])


def test_a_cluster_keeps_classes_with_their_share_and_single_classes_merge():
    roles = assign([[2, 9, 0, 0], [7, 0, 1, 0], [1, 1, 8, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
    assert roles.holds.astype(int).tolist() == [[1, 1, 0, 0], [1, 0, 1, 0]]
    assert roles.owns.astype(int).tolist() == [[1, 0, 0, 0, 0], [0, 1, 1, 0, 0]]


@pytest.mark.parametrize("seed", range(20))
def test_every_class_has_an_expert_even_when_dealt_at_random(seed):
    random = np.random.default_rng(seed)
    table = random.integers(0, 6, (random.integers(2, 9), random.integers(2, 12))) ** 2
    roles = assign(table)
    dealt = shuffle_classes(roles, seed)
    assert roles.holds.any(axis=0).tolist() == dealt.holds.any(axis=0).tolist() == table.any(axis=0).tolist()
    assert roles.holds.sum(axis=1).tolist() == dealt.holds.sum(axis=1).tolist()


def test_the_silhouette_finds_the_number_of_clusters_within_its_range():
    points = np.repeat(np.eye(3), 20, axis=0) + np.random.default_rng(0).normal(0, 0.05, (60, 3))
    counts = [
        len(cluster_reports(points, SgmoeOptions(**options), 0).centroids)
        for options in ({"preset": "paper"}, {"min_clusters": 4, "max_clusters": 4}, {"clusters": 7})
    ]
    assert counts == [3, 4, 7]


def test_no_centroid_is_one_report_s_embedding():
    points = np.r_[np.random.default_rng(0).normal(0, 0.05, (20, 3)), [[9, 9, 9]] * 4]
    centroids = cluster_reports(points, SgmoeOptions(clusters=2), 0).centroids
    assert np.linalg.norm(centroids - 9, axis=1).min() > 1


def test_copies_do_not_count_as_reports_to_cluster():
    with pytest.raises(InputError, match=r"too few reports to cluster: 3 different.*--method encoder"):
        cluster_reports(np.repeat(np.eye(3), 50, axis=0), SgmoeOptions(), 0)
