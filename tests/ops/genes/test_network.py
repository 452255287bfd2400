import numpy as np
import pygsp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

from oncosift.ops.network import spectral
from oncosift.ops.network.c3net import c3net, significant_information, unit_genes
from oncosift.ops.network.neighbours import neighbour_network


def edges(network):
    return set(zip(network.first.tolist(), network.second.tolist(), strict=True))


def dense_edges(values, threshold):
    varying = np.flatnonzero(np.ptp(values, axis=0))
    r = np.abs(np.corrcoef(values[:, varying].T))
    information = -0.5 * np.log(1 - np.minimum(r**2, 0.999999))
    if threshold == "mean":
        threshold = information[np.triu_indices(len(r), 1)].mean() - 1e-9
    np.fill_diagonal(r, -1)
    partners = (r > r.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)
    return {tuple(sorted(varying[[a, b]].tolist())) for a, b in enumerate(partners) if information[a, b] >= threshold}


@given(st.integers(5, 40), st.integers(1, 70), st.sampled_from([0, 0.2, "mean"]), st.booleans(), st.integers(0, 99))
def test_edges_equal_a_dense_search_for_any_blocks(samples, block, threshold, discrete, seed):
    values = np.random.default_rng(seed).normal(size=(samples, 60))
    values = np.sign(values) if discrete else values
    values[:, 7], values[:, 30], values[:, 50], values[:, 51] = 0.1, values[:, 3], -2 * values[:, 3], values[:, 3] + 1
    assert edges(c3net(unit_genes(values), threshold, block_genes=block)) == dense_edges(values, threshold)
    ranked = stats.rankdata(values, axis=0)
    assert edges(c3net(unit_genes(values, "spearman"), threshold, block_genes=block)) == dense_edges(ranked, threshold)


def test_blocks_of_several_tiles_and_ties_finer_than_single_precision():
    values = np.random.default_rng(0).normal(size=(30, 2500))
    values[:, 2400] = values[:, 10] + 0.1 * values[:, 11]
    values[:, 2401] = values[:, 2400] + 1e-7 * values[:, 10]
    for block in (4096, 1500):
        assert edges(c3net(unit_genes(values), "mean", block_genes=block)) == dense_edges(values, "mean")


def test_the_significance_threshold_is_that_of_pearsons_test():
    r = np.sqrt(1 - np.exp(-2 * significant_information(25, 1e-9)))
    assert 2 * stats.t.sf(r * np.sqrt(23 / (1 - r**2)), 23) == pytest.approx(1e-9)
    rng = np.random.default_rng(0)
    assert sum(bool(edges(c3net(unit_genes(rng.normal(size=(30, 100)))))) for _ in range(200)) <= 18


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "correlation"])
def test_neighbour_graphs_equal_a_dense_search(distance):
    values = np.random.default_rng(0).normal(size=(12, 50))
    nearest = cdist(values.T, values.T, distance.replace("manhattan", "cityblock")).argsort(axis=1)[:, 1:4]
    assert edges(neighbour_network(values, distance)) == {tuple(sorted((a, b))) for a in range(50) for b in nearest[a]}


@pytest.fixture
def forest():
    values = np.random.default_rng(0).normal(size=(15, 80))
    return c3net(unit_genes(values), 0), values.T


@pytest.mark.parametrize("response", ["low-pass", "high-pass", "high-pass-ramp"])
@pytest.mark.parametrize("order", [5, 10])
def test_filters_agree_with_pygsp(forest, response, order):
    network, signals = forest
    weights = spectral.adjacency(network)
    graph = pygsp.graphs.Graph(weights.toarray(), lap_type="normalized")
    graph.compute_fourier_basis()
    grid = np.linspace(0, 2, 1001)
    ideal = {"low-pass": 1 - grid / 2, "high-pass": np.heaviside(grid - 1, 0.5), "high-pass-ramp": grid / 2}[response]
    expected = pygsp.filters.Filter(graph, [np.polynomial.Polynomial.fit(grid, ideal, order)]).filter(signals, "exact")
    ours = spectral.apply_filter(spectral.laplacian(weights), spectral.filter_coefficients(response, order), signals)
    assert_allclose(ours, expected, atol=1e-9)


def test_the_fourier_transform_agrees_with_pygsp(forest):
    network, signals = forest
    graph = pygsp.graphs.Graph(spectral.adjacency(network).toarray(), lap_type="normalized")
    graph.compute_fourier_basis()
    frequencies, coefficients = spectral.fourier_transform(spectral.laplacian(spectral.adjacency(network)), signals)
    assert_allclose(frequencies, graph.e, atol=1e-9)
    distinct = np.flatnonzero(np.diff(frequencies, prepend=-1) > 1e-9)
    assert_allclose(*(np.add.reduceat(own**2, distinct) for own in (coefficients, graph.gft(signals))), atol=1e-9)


def test_a_signed_edge_keeps_opposed_genes_from_cancelling():
    signal = np.arange(6.0) - 2.5
    signals = np.array([signal, -signal, [1, -1, -1, -1, -1, 1]])
    network, low_pass = c3net(unit_genes(signals.T), 1), spectral.filter_coefficients("low-pass", 5)
    signed, unsigned = (spectral.laplacian(spectral.adjacency(network, own)) for own in (True, False))
    assert signed.diagonal().tolist() == [1, 1, 1]
    assert_allclose(spectral.apply_filter(signed, low_pass, signals), signals * [[1], [1], [0.5]])
    assert_allclose(spectral.apply_filter(unsigned, low_pass, signals)[:2], 0, atol=1e-12)
