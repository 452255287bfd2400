import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from scipy.sparse.csgraph import laplacian
from sklearn.decomposition import NMF
from sklearn.utils.estimator_checks import parametrize_with_checks

from oncosift.ops.factorization.estimator import METHODS, GraphNMF
from oncosift.ops.factorization.summaries import stability


def planted(seed, noise=0.02):
    rng = np.random.default_rng(seed)
    metagenes = rng.random((4, 120)) * (rng.random((4, 120)) < 0.4)
    coordinates = np.eye(4)[np.arange(48) % 4] * rng.uniform(1, 2, (48, 1)) + 0.1 * rng.random((48, 4))
    return coordinates @ metagenes + noise * rng.random((48, 120)), metagenes / np.linalg.norm(metagenes, axis=1)[
        :, None
    ]


def objective(values, coordinates, metagenes, penalties):
    total = np.linalg.norm(values - coordinates @ metagenes) ** 2 + penalties.nuclear * np.linalg.norm(
        coordinates, "nuc"
    )
    total += (
        penalties.coordinate_l1 * (coordinates.sum(axis=1) ** 2).sum()
        + penalties.metagene_l1 * (metagenes.sum(axis=0) ** 2).sum()
    )
    if penalties.graph is not None:
        total += np.trace(coordinates.T @ laplacian(penalties.graph.toarray()) @ coordinates)
    return total


@given(st.sampled_from(METHODS), st.sampled_from(["svd", "random"]), st.integers(1, 7), st.integers(0, 99))
def test_each_method_lowers_its_own_objective_and_converges(method, init, rank, seed):
    values = planted(seed, noise=0.3)[0]
    fitted = GraphNMF(rank, method=method, init=init, rescale=False, random_state=seed).fit(values)
    assert fitted.converged_
    assert (np.diff(fitted.objectives_) <= 0).all()
    assert fitted.objectives_[-1] == pytest.approx(
        objective(values, fitted.fitted_coordinates_, fitted.components_, fitted.penalties_), rel=1e-4
    )
    assert_allclose(np.linalg.norm(fitted.components_, axis=1), 1)
    assert min(fitted.components_.min(), fitted.fitted_coordinates_.min()) >= 0


@pytest.mark.parametrize("method", METHODS)
def test_the_coordinates_are_cvxpys_optimum_for_the_metagenes(method):
    import cvxpy

    values = planted(0, noise=0.3)[0][:16, :30]
    fitted = GraphNMF(3, method=method, rescale=False, tol=1e-10).fit(values)
    penalties, free = fitted.penalties_, cvxpy.Variable((16, 3), nonneg=True)
    cost = cvxpy.sum_squares(values - free @ fitted.components_) + penalties.nuclear * cvxpy.normNuc(free)
    cost += penalties.coordinate_l1 * cvxpy.sum_squares(cvxpy.sum(free, axis=1))
    if penalties.graph is not None:
        cost += sum(
            cvxpy.quad_form(free[:, k], laplacian(penalties.graph.toarray()), assume_PSD=True) for k in range(3)
        )
    cvxpy.Problem(cvxpy.Minimize(cost)).solve("CLARABEL")
    assert_allclose(fitted.fitted_coordinates_, free.value, atol=5e-3)


@pytest.mark.parametrize("method", METHODS)
def test_planted_factors_are_recovered(method):
    values, metagenes = planted(1)
    found = GraphNMF(4, method=method, rescale=False).fit(values).components_
    assert (metagenes @ found.T).max(axis=1).min() > 0.97


def test_plain_nmf_fits_as_well_as_scikit_learn():
    values = planted(2, noise=0.5)[0]
    ours = GraphNMF(6, method="nmf", rescale=False).fit(values).relative_error(values) * np.linalg.norm(values)
    assert ours < 1.003 * NMF(6, max_iter=5000, random_state=0).fit(values).reconstruction_err_


def test_new_samples_are_projected_by_non_negative_least_squares():
    values = planted(3)[0]
    fitted = GraphNMF(4, rescale=False).fit(values[:40])
    assert_allclose(
        fitted.transform(values[40:]), [nnls(fitted.components_.T, row)[0] for row in values[40:]], atol=1e-8
    )


def test_negative_values_are_scaled_or_refused_and_a_rank_has_its_limit():
    values = planted(0)[0]
    assert_allclose(GraphNMF(3).fit_transform(values - 5), GraphNMF(3).fit_transform(values), atol=1e-6)
    with pytest.raises(ValueError, match="Negative values"):
        GraphNMF(3, rescale=False).fit(values - 5)
    with pytest.raises(ValueError, match="rank of 49"):
        GraphNMF(49).fit(values)


def test_the_planted_rank_is_the_stable_one():
    values = planted(4, noise=0.3)[0]
    figures = {
        rank: stability([GraphNMF(rank, init="random", random_state=seed).fit_transform(values) for seed in range(10)])
        for rank in (4, 6)
    }
    assert figures[4] == pytest.approx((1, 1))
    assert figures[6][1] < 0.99


@parametrize_with_checks([GraphNMF(2, method=method) for method in METHODS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
