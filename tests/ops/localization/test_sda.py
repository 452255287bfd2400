import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.utils.estimator_checks import parametrize_with_checks

from oncosift.ops.localization.scatter import Scatter
from oncosift.ops.localization.sda import StepwiseDiscriminant, stepwise_select


def scatter_matrices(values, groups):
    def scatter(rows):
        return (rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0))

    return sum(scatter(values[groups == group]) for group in set(groups)), scatter(values)


def by_determinants(values, groups, level):
    within, total = scatter_matrices(values, groups)
    n, q = len(values), len(set(groups))

    def wilks(columns):
        block = np.ix_(columns, columns)
        return np.linalg.det(within[block]) / np.linalg.det(total[block]) if columns else 1.0

    def partial(others, column):
        ratio, freedom = wilks([*others, column]) / wilks(others), n - len(others) - q
        return ratio, stats.f.sf((1 - ratio) / ratio * freedom / (q - 1), q - 1, freedom), column

    chosen, removals = [], 0
    while True:
        if len(chosen) > 1:
            _, p, worst = max(partial([other for other in chosen if other != k], k) for k in chosen)
            if p >= level:
                chosen.remove(worst)
                removals += 1
                continue
        _, p, best = min((partial(chosen, k) for k in range(values.shape[1]) if k not in chosen), default=(1, 1, 0))
        if p >= level and chosen:
            return sorted(chosen), removals
        chosen.append(best)


def correlated(seed, samples=120, width=14):
    rng = np.random.default_rng(seed)
    groups = np.arange(samples) % 3
    hidden = rng.normal(size=(samples, 5)) + rng.normal(size=(3, 5))[groups]
    return hidden @ rng.normal(size=(5, width)) + rng.normal(size=(samples, width)) * rng.uniform(0.1, 2, width), groups


def test_selection_equals_the_determinant_oracle():
    removals = 0
    for seed in range(40):
        values, groups = correlated(seed)
        for level in (1e-4, 0.05):
            expected, removed = by_determinants(values, groups, level)
            removals += removed
            assert stepwise_select(Scatter.of(values, groups), level).tolist() == expected
    assert removals > 5


@given(st.integers(1, 130), st.integers(0, 99))
def test_scatter_is_the_same_for_any_chunks(chunk_rows, seed):
    values, groups = correlated(seed)
    order = np.argsort(groups)
    scatter = Scatter.of(values[order] + 1e6, groups[order], chunk_rows)
    assert_allclose([scatter.within, scatter.total], scatter_matrices(values, groups), atol=1e-5)


@given(st.integers(0, 99))
def test_units_constants_and_copies_change_nothing(seed):
    values, groups = correlated(seed)
    padded = np.column_stack([values * np.logspace(-6, 6, 14), np.full(len(values), 0.1), values])
    plain, rescaled = (StepwiseDiscriminant(0.01).fit(x, groups).selected_.tolist() for x in (values, padded))
    assert plain == rescaled


def test_frequencies_that_sum_to_one_never_all_enter():
    rng = np.random.default_rng(0)
    groups = np.arange(400) % 4
    shares = np.array([rng.dirichlet(5 + 9 * np.eye(4)[group]) for group in groups], np.float32)
    assert len(StepwiseDiscriminant(0.5).fit(shares, groups).selected_) == 3


def test_a_perfect_separator_is_enough():
    values, groups = correlated(0)
    assert StepwiseDiscriminant().fit(np.column_stack([values, groups]), groups).selected_.tolist() == [14]


def test_multi_label_samples_form_groups_of_their_own():
    values, groups = correlated(0)
    labels = np.array([[1, 0], [0, 1], [1, 1]], bool)[groups]
    assert StepwiseDiscriminant().fit(values, labels).selected_.tolist() == by_determinants(values, groups, 1e-4)[0]


@parametrize_with_checks([StepwiseDiscriminant()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
