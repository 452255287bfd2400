"""The stored figures are limma 3.54's and edgeR 3.40's on simulated data, from limma/make.R."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from oncosift.ops.expression.preparation import Recipe, fit_preparation
from oncosift.ops.statistics.detection import detection_p_values
from oncosift.ops.statistics.differential import compare_classes
from oncosift.ops.statistics.fdr import q_values
from oncosift.ops.statistics.linear_models import fit_genes


def stored(name):
    return np.genfromtxt(Path(__file__).with_name("limma") / f"{name}.tsv")


CLASS, BATCH, PAIRED, MIXED = stored("samples").astype(int).T
NOTHING, UNPAIRED = np.empty((12, 0)), np.arange(12)


def assert_like_limma(found, name, rtol=1e-6):
    estimate, p_values = found.moderated, found.moderated.p_nonzero()[:, 0]
    ours = np.column_stack([estimate.means, estimate.means / estimate.errors, p_values, q_values(p_values)])
    assert_allclose(ours, stored(name)[:, :4], rtol=rtol, atol=rtol / 10)


def test_the_plain_test():
    assert_like_limma(compare_classes(stored("values").T, CLASS, NOTHING, UNPAIRED, False), "plain")


def test_a_batch_and_missing_values():
    assert_like_limma(compare_classes(stored("holes").T, CLASS, BATCH[:, None], UNPAIRED, False), "batch_with_holes")


def test_complete_pairs():
    assert_like_limma(compare_classes(stored("values").T, CLASS, NOTHING, PAIRED - 1, False), "paired")


def test_some_pairs(monkeypatch):
    values, consensus = stored("values").T, stored("mixed")[0, 4]
    assert compare_classes(values, CLASS, NOTHING, MIXED - 1, False).correlation == pytest.approx(consensus, abs=0.02)
    monkeypatch.setattr("oncosift.ops.statistics.differential.consensus_correlation", lambda *_: consensus)
    assert_like_limma(compare_classes(values, CLASS, NOTHING, MIXED - 1, False), "mixed")


def test_counts_with_a_trend():
    preparation, logged, _ = fit_preparation(stored("counts").T, Recipe(), CLASS)
    assert_array_equal(preparation.columns + 1, stored("log_cpm")[:, 0])
    assert_allclose(logged.T, stored("log_cpm")[:, 1:], rtol=1e-8)
    assert_like_limma(compare_classes(logged, CLASS, NOTHING, UNPAIRED, True), "trend")


def test_welch_and_q_values_equal_scipys():
    values = stored("holes").T
    p_values = compare_classes(values, CLASS, NOTHING, UNPAIRED, False).welch.p_nonzero()[:, 0]
    assert_allclose(p_values, stats.ttest_ind(values[1::2], values[::2], equal_var=False, nan_policy="omit").pvalue)
    assert_allclose(q_values(np.append(p_values, np.nan))[:-1], stats.false_discovery_control(p_values))


def test_pairs_with_missing_values_equal_explicit_patient_effects():
    design, values = np.c_[np.ones(12), CLASS], stored("holes").T
    ours, explicit = (
        fit_genes(values, design, PAIRED - 1, 1),
        fit_genes(values, np.c_[design, np.eye(6)[PAIRED - 1, 1:]]),
    )
    assert_allclose(ours.coefficients[:, 1], explicit.coefficients[:, 1], atol=1e-9)
    assert_allclose(ours.variances, explicit.variances, atol=1e-9)


def test_a_gene_absent_from_a_class_is_not_tested():
    values = stored("values").T
    values[CLASS == 1, 0] = np.nan
    assert np.isnan(compare_classes(values, CLASS, NOTHING, UNPAIRED, False).moderated.p_nonzero()).nonzero()[0] == [0]


def test_a_batch_that_is_the_class_is_refused():
    with pytest.raises(ValueError, match="confounded"):
        compare_classes(stored("values").T, CLASS, CLASS[:, None], UNPAIRED, False)


def test_repeated_samples_of_a_patient_are_not_new_evidence():
    rng = np.random.default_rng(0)
    patients = np.arange(10).repeat(3)
    values = rng.normal(size=(10, 4000))[patients] + rng.normal(0, 0.5, (30, 4000))
    p_values = compare_classes(values, patients % 2, np.empty((30, 0)), patients, False).moderated.p_nonzero()
    assert 0.035 < (p_values < 0.05).mean() < 0.065


def test_estimated_counts_as_edger_takes_them():
    preparation, logged, _ = fit_preparation(stored("estimated").T, Recipe(), CLASS)
    assert_array_equal(preparation.columns + 1, stored("estimated_log_cpm")[:, 0])
    assert_allclose(logged.T, stored("estimated_log_cpm")[:, 1:], rtol=1e-8)
    assert_like_limma(compare_classes(logged, CLASS, NOTHING, UNPAIRED, True), "estimated_trend")


def test_quantiles_as_limma_normalizes_them():
    ours = fit_preparation(stored("holes").T, Recipe("log2", normalize="quantile"))[1]
    assert_allclose(ours.T, stored("quantiles"), rtol=1e-8)


def test_variances_by_class_give_welchs_test_where_there_is_nothing_to_moderate_by():
    rng, classes = np.random.default_rng(0), np.arange(300) // 100 > 0
    values = rng.normal(size=(300, 500)) * np.exp(rng.normal(0, 2, (2, 500)))[classes.astype(int)]
    found = compare_classes(values, classes.astype(int), np.empty((300, 0)), np.arange(300), False)
    expected = stats.ttest_ind(values[classes], values[~classes], equal_var=False).pvalue
    assert_allclose(found.moderated.p_nonzero()[:, 0], expected, atol=0.04)


def test_detection_is_fishers_test():
    rng = np.random.default_rng(0)
    first, second = rng.random((30, 40)) < rng.random(40), rng.random((45, 40)) < rng.random(40)
    tables = [[[a, 30 - a], [b, 45 - b]] for a, b in zip(first.sum(axis=0), second.sum(axis=0), strict=True)]
    assert_allclose(detection_p_values(first, second), [stats.fisher_exact(table).pvalue for table in tables])


@pytest.mark.parametrize("patients", [3, 5, 12])
def test_detection_in_few_patients_keeps_its_level(patients):
    rng = np.random.default_rng(patients)
    first, second = rng.random((2, patients, 20_000)) < rng.random(20_000) ** 0.2
    p_values = detection_p_values(first, second)
    for level in (0.002, 0.01, 0.05):
        assert (p_values <= level).mean() <= 1.3 * level
