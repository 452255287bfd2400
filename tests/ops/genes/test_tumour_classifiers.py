import cvxpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from oncosift.ops.classification import chains
from oncosift.ops.classification.accuracy import permuted_classes, weighted_share
from oncosift.ops.classification.auto import AutoClassifier
from oncosift.ops.classification.novelty import ClassSummary
from oncosift.ops.classification.representation import PENALTIES, RepresentationClassifier, codes_of


def tumours(seed, samples=60, genes=200, marked=30, effect=1.5):
    rng = np.random.default_rng(seed)
    classes = np.arange(samples) % 3
    return rng.normal(size=(samples, genes)) + effect * (np.arange(genes) // marked == classes[:, None]), classes


@pytest.mark.parametrize("method", ["nnls", "src", "lsrc", "lcsr-c"])
@pytest.mark.parametrize("genes", [5, 60])
@pytest.mark.parametrize("seed", range(4))
def test_codes_reach_cvxpys_optimum_even_with_copies(method, genes, seed):
    samples = normalize(np.random.default_rng(seed).random((27, genes)) - 0.2)
    training, new = np.vstack([samples[:24], samples[:2]]), np.vstack([samples[24:], samples[:1]])
    for code, sample in zip(
        codes_of(method, training @ training.T, new @ training.T, 0.05 * (method != "nnls")), new, strict=True
    ):
        free = cvxpy.Variable(len(training), nonneg=method in ("nnls", "lcsr-c"))
        distances = ((training - sample) ** 2).sum(axis=1)
        penalty = {"nnls": 0, "src": cvxpy.norm1(free), "lsrc": cvxpy.sum_squares(free), "lcsr-c": distances @ free}[
            method
        ]
        cost = cvxpy.sum_squares(sample - free @ training) + 0.05 * penalty
        optimum = cvxpy.Problem(cvxpy.Minimize(cost)).solve("CLARABEL")
        free.value = code
        assert cost.value == pytest.approx(optimum, abs=1e-7)


def test_lcsr_lsc_refits_its_support_and_reports_class_residuals():
    values, classes = tumours(0)
    sparse, refitted = (
        RepresentationClassifier(method, gene_weights=False).fit(values[:50], classes[:50]).explain(values[50:])
        for method in ("lcsr-c", "lcsr-lsc")
    )
    shares = MinMaxScaler(clip=True).fit(values[:50]).transform(values)
    unit = normalize(np.hstack([shares, 1 - shares]))
    for place, sample in enumerate(unit[50:]):
        support, code = sparse.codes[place] >= 3e-5, np.zeros(50)
        code[support] = np.linalg.lstsq(unit[:50][support].T, sample)[0]
        assert_allclose(refitted.codes[place], code, atol=1e-6)
        residuals = [np.linalg.norm(sample - (code * (classes[:50] == own)) @ unit[:50]) for own in range(3)]
        assert_allclose(refitted.residuals[place], residuals, atol=1e-6)


ESTIMATORS = [AutoClassifier(), *map(RepresentationClassifier, PENALTIES), RepresentationClassifier(components=20)]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_planted_classes_are_recognised(estimator):
    assert estimator.fit(*tumours(0)).score(*tumours(1)) > 0.95


def test_auto_turns_to_a_panel_for_a_few_genes_among_many_and_is_calibrated():
    fitted = AutoClassifier().fit(*tumours(0, 90, 8000, marked=3, effect=2))
    values, classes = tumours(1, 600, 8000, marked=3, effect=2)
    assert fitted.blend_.reshape(2, 4)[:, 0].sum() == 0
    assert fitted.score(values, classes) > 0.9
    assert fitted.predict_proba(values).max(axis=1).mean() == pytest.approx(fitted.score(values, classes), abs=0.06)


@parametrize_with_checks(ESTIMATORS[:-1])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_steps_that_chains_share_are_fitted_once(monkeypatch):
    fitted, fit_step = [], chains.fit_step
    monkeypatch.setattr(chains, "fit_step", lambda kind, *rest: fitted.append(kind) or fit_step(kind, *rest))
    grid = [chains.Chain("anova", reducer, own) for reducer in ("pca:n_components=3", "none") for own in ("knn", "lda")]
    values, classes = tumours(0)
    assert (chains.predict_chains(grid, values, classes, np.arange(60), tumours(1)[0], 0) == classes).mean() > 0.9
    assert [fitted.count(kind) for kind in ("selector", "reducer", "classifier")] == [1, 1, 4]


def test_intervals_are_wilsons_and_count_patients():
    correct = np.arange(40) < 33
    expected = stats.binomtest(33, 40).proportion_ci(method="wilson")
    assert weighted_share(correct, np.arange(40)).interval == pytest.approx(expected)
    assert weighted_share(correct.repeat(3), np.arange(40).repeat(3)).interval == pytest.approx(expected)


def test_permutations_respect_patients():
    patients, rng = np.arange(20).repeat(2), np.random.default_rng(0)
    whole = permuted_classes(patients % 2, patients, rng)
    assert (whole[::2] == whole[1::2]).all()
    paired = permuted_classes(np.arange(40) % 2, patients, rng)
    assert (paired[::2] != paired[1::2]).all()
    assert whole.sum() == paired.sum() == 20
    assert (whole != patients % 2).any()


def test_strangers_and_shifts_are_measured():
    (train, classes), new = tumours(0), tumours(1)[0]
    familiarity = ClassSummary.of(train, classes).familiarity
    same = familiarity(new[::3])  # one class alone is no shift
    assert same.distances.max() < 1
    assert same.shift < 0.15
    offsets = np.random.default_rng(2).choice([-1.5, 1.5], 200)
    assert familiarity(new + offsets).shift == pytest.approx(1.5 / np.sqrt(1.5), abs=0.15)
    assert familiarity(3 * offsets[None]).distances > 1
