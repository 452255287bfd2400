import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import parametrize_with_checks

from oncosift.ops.network import spectral
from oncosift.ops.network.c3net import c3net, unit_genes
from oncosift.ops.selection.estimators import AnovaSelector, GraphFilterSelector, MrmrSelector
from oncosift.ops.selection.methods import METHODS, resample, select_genes
from oncosift.ops.selection.scores import frequency_scores


@pytest.fixture
def planted():
    """Genes 0 to 19 mark class 0 strongly; genes 20 to 29 tell class 1 from class 2."""
    rng = np.random.default_rng(0)
    classes, values = np.arange(90) % 3, rng.normal(size=(90, 300))
    values[:, :20] += 6 * (classes == 0)[:, None]
    values[:, 20:30] += 2 * (classes == 1)[:, None]
    return values, classes


def test_anova_equals_scikit_learns(planted):
    assert_allclose(AnovaSelector().fit(*planted).scores_, f_classif(*planted)[0])


def test_mrmr_equals_its_definition(planted):
    relevance, redundancy = f_classif(*planted)[0], np.abs(np.corrcoef(planted[0].T)).clip(1e-3)
    chosen = [relevance.argmax()]
    while len(chosen) < 12:
        chosen.append(
            max(set(range(300)) - set(chosen), key=lambda gene: relevance[gene] / redundancy[gene, chosen].mean())
        )
    assert MrmrSelector(12).fit(*planted).ranking_.tolist() == chosen


def test_the_default_serves_every_pair_of_classes(planted):
    assert (AnovaSelector(10).fit(*planted).ranking_ < 20).all()
    genes = GraphFilterSelector(10).fit(*planted).ranking_
    assert (genes < 30).all()
    assert 2 <= (genes < 20).sum() <= 8


def test_the_graph_score_is_anova_of_the_filtered_signal(planted):
    values, classes = planted
    selector = GraphFilterSelector(filtered=True).fit(values, classes)
    assert_allclose(f_classif(selector.transform(values), classes)[0], selector.scores_[selector.get_support()])
    assert_array_equal(selector.set_params(filtered=False).transform(values), values[:, selector.get_support()])


def test_without_edges_the_papers_score_is_anovas(planted):
    selector = GraphFilterSelector(threshold=9, response="high-pass", picking="top").fit(*planted)
    assert_allclose(selector.scores_, f_classif(*planted)[0])


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_genes_does_not_matter_and_the_count_is_met(planted, method):
    values, classes = planted
    order = np.random.default_rng(1).permutation(300)
    plain, shuffled = (select_genes(own, classes, 8, METHODS[method]) for own in (values, values[:, order]))
    assert_allclose(shuffled.scores, plain.scores[order], rtol=1e-6)
    values[:, 5:] = 1
    assert len(set(select_genes(values, classes, 8, METHODS[method]).genes)) == 8
    with pytest.raises(ValueError, match="301 genes were asked for"):
        select_genes(values, classes, 301, METHODS[method])


def test_frequency_scores_do_not_depend_on_the_eigenvectors(planted):
    values, classes = planted
    found = []
    for own in (values, values[:, ::-1]):
        unit = unit_genes(own)
        graph = spectral.laplacian(spectral.adjacency(c3net(unit, 0)))
        found.append(frequency_scores(*spectral.fourier_transform(graph, unit), classes))
    assert_allclose(*found, atol=1e-7)


def test_resampling_keeps_patients_whole_and_every_class():
    patients = np.arange(20).repeat(2)
    rows = resample((patients < 3).astype(int), patients, np.random.default_rng(0))
    assert set(np.bincount(patients[rows])) == {0, 2}
    assert (patients[rows] < 3).sum() == 4


@parametrize_with_checks(
    [
        AnovaSelector(1),
        MrmrSelector(1),
        GraphFilterSelector(1),
        GraphFilterSelector(1, graph="euclidean", filtered=True),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
