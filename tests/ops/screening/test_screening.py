import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from oncosift.ops.localization.decision import decide
from oncosift.ops.screening.calls import find_moves, p_opposite_sides, paper_rule
from oncosift.ops.screening.change import flat_prior_change
from oncosift.ops.screening.staining import staining_change
from oncosift.ops.statistics.moderation import fit_variance_prior
from oncosift.ops.statistics.ttests import Estimate, Summary, pooled_difference


def summary(samples):
    """From (row, sample, location)."""
    rows, count, _ = samples.shape
    variances = samples.var(axis=1, ddof=1) if count > 1 else np.full_like(samples[:, 0], np.nan)
    return Summary(np.full((rows, 1), count), samples.mean(axis=1), variances)


def unmoderated(samples):
    own = summary(samples)
    return Estimate(own.means, np.sqrt(own.variances / own.counts), np.broadcast_to(own.counts - 1.0, own.means.shape))


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    return [rng.normal(0, 1.5, (60, 1, 2)) + rng.normal(size=(60, count, 2)) for count in (4, 9)]


def test_two_sample_tests_equal_scipys(samples):
    pooled = pooled_difference(*map(summary, samples)).p_nonzero()
    welch = unmoderated(samples[0]).minus(unmoderated(samples[1])).p_nonzero()
    assert_allclose(pooled, stats.ttest_ind(*samples, axis=1).pvalue)
    assert_allclose(welch, stats.ttest_ind(*samples, axis=1, equal_var=False).pvalue)


def test_the_intersection_union_test_equals_scipys_one_sided_tests(samples):
    above, below = (
        [stats.ttest_1samp(side, 0, axis=1, alternative=way).pvalue for side in samples] for way in ("greater", "less")
    )
    expected = np.minimum(np.maximum(above[0], below[1]), np.maximum(below[0], above[1]))
    assert_allclose(p_opposite_sides(unmoderated(samples[0]), [unmoderated(samples[1])]), expected)


def test_the_papers_rule(samples):
    _, called = paper_rule(*map(summary, samples), np.full(60, 0.9))
    for row, (normal, cancer) in enumerate(zip(*samples, strict=True)):
        before, after = decide(np.array([normal.mean(axis=0), cancer.mean(axis=0)]), 0.9)
        passes = (normal.mean(axis=0) * cancer.mean(axis=0) < 0) & (stats.ttest_ind(normal, cancer).pvalue < 0.01)
        assert called[row] == ((before != after).any() and passes[before != after].all())
    assert called.any()


def test_the_variance_prior_is_recovered():
    rng = np.random.default_rng(0)
    freedom = rng.integers(1, 9, 40_000).astype(float)
    variances = 2.5 * 6 / rng.chisquare(6, len(freedom)) * rng.chisquare(freedom) / freedom
    prior = fit_variance_prior(variances, freedom)
    assert (prior.variance, prior.freedom) == pytest.approx((2.5, 6), rel=0.08)


def test_the_flat_posterior_equals_plain_sampling(samples):
    normal, cancer = map(unmoderated, samples)
    rng = np.random.default_rng(1)
    sets = [
        decide((side.means + side.errors * rng.standard_t(side.freedom, (20_000, 60, 2))).reshape(-1, 2), 1.0)
        for side in (normal, cancer)
    ]
    expected = (sets[0] != sets[1]).any(axis=1).reshape(-1, 60).mean(axis=0)
    assert_allclose(flat_prior_change(normal, [cancer], np.ones(60)), expected, atol=0.02)


def test_planted_moves_are_found_with_one_normal_patient():
    rng = np.random.default_rng(0)
    truth = np.where(np.eye(3)[rng.integers(0, 3, 200)], 3.0, -3.0)[:, None]
    moved = np.concatenate([np.roll(truth[:10], 1, axis=2), truth[10:]])
    normal, cancer = truth + rng.normal(0, 0.5, (200, 1, 3)), moved + rng.normal(0, 0.5, (200, 8, 3))
    moves = find_moves(summary(normal), summary(cancer), np.full(200, np.inf))
    assert (moves.q_value < 0.05).nonzero()[0].tolist() == list(range(10))
    assert moves.p_change[:10].min() > 0.9
    assert moves.p_change[10:].max() < 0.01


def test_without_any_replicate_nothing_is_tested():
    one = summary(np.random.default_rng(0).normal(size=(20, 1, 2)))
    moves = find_moves(one, one, np.ones(20))
    assert np.isnan([moves.p_change, moves.p_value, moves.q_value]).all()


def test_staining_findings():
    counts = np.array([[[3, 0], [1, 9]], [[0, 3], [8, 2]], [[2, 1], [9, 0]], [[0, 2], [0, 5]]])
    findings, p_values = staining_change(counts)
    assert findings.tolist() == ["lost", "gained", "kept", "absent"]
    assert p_values[0] == pytest.approx(4 / 286)
