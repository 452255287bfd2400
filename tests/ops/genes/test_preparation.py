import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from oncosift.ops.expression.preparation import REASONS, Recipe, fit_preparation
from oncosift.ops.expression.ranks import average_ranks

RNG = np.random.default_rng(0)
LOGGED = RNG.normal(8, 2, 300) + RNG.normal(0, 0.5, (20, 300))
KINDS = {
    "log-cpm": RNG.poisson(2**LOGGED).astype(float),
    "log": 2**LOGGED,
    "arcsinh": 2**LOGGED + RNG.normal(0, 20, LOGGED.shape),
    "none": LOGGED,
}


@given(arrays(float, (3, 9), elements=st.integers(0, 5)))
def test_ranks_equal_scipys(values):
    assert_array_equal(average_ranks(values), stats.rankdata(values, axis=1))


@pytest.mark.parametrize("transform", KINDS)
def test_each_scale_gets_its_transform_and_true_fold_changes(transform):
    raw = KINDS[transform].copy()
    bright = LOGGED.mean(axis=0).argmax()
    preparation, prepared, _ = fit_preparation(raw.copy(), Recipe())
    assert preparation.transform == transform
    raw[:, bright] = raw[:, bright] + 2 if transform == "none" else raw[:, bright] * 4
    change = (preparation.apply(raw) - prepared)[:, preparation.columns == bright]
    assert_allclose(change, 2, atol=0.1)


@pytest.mark.parametrize("transform", [*KINDS, "rank"])
def test_a_new_sample_is_prepared_without_the_others(transform):
    raw = KINDS.get(transform, LOGGED).copy()
    raw[RNG.random(raw.shape) < 0.05] = np.nan
    preparation, prepared, _ = fit_preparation(raw[:15], Recipe(transform=transform))
    assert_allclose(preparation.apply(raw[:15]), preparation.filled(prepared))
    assert_allclose(preparation.fill, np.nanmedian(prepared, axis=0))
    assert_allclose(preparation.apply(raw[17:18]), preparation.apply(raw)[17:18])
    assert np.isfinite(preparation.apply(raw - 500)).all()


def test_genes_are_left_out_with_a_reason():
    raw = LOGGED[:, :5].copy()
    raw[:11, 0], raw[:, 1], raw[:, 3] = np.nan, 0.1, raw[:, 2] + 1
    reasons = fit_preparation(raw, Recipe(), symbols=np.array([0, 1, 2, 2, 3]))[2]
    assert [REASONS[why] for why in reasons] == ["mostly missing", "constant", "repeated gene", "", ""]
    kept = Recipe(max_missing=0.6, keep_constant=True, keep_repeated=True)
    assert not fit_preparation(raw, kept, symbols=np.array([0, 1, 2, 2, 3]))[2].any()


def test_other_logarithms_become_log2():
    assert_allclose(fit_preparation(LOGGED * np.log10(2), Recipe(scale="log10"))[1], LOGGED)


def test_a_log_of_negative_values_is_refused():
    with pytest.raises(ValueError, match="arcsinh"):
        fit_preparation(KINDS["arcsinh"], Recipe(transform="log"))
