import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, stats
from sklearn import metrics

from oncosift.ops.localization.decision import decide, fit_threshold
from oncosift.ops.localization.metrics import multilabel_metrics
from oncosift.ops.statistics.folds import ALWAYS_TRAINED, joined_groups, plan_validation, tuning_splits


@given(arrays(float, (5, 4), elements=st.integers(-4, 4)), st.sampled_from([0, 1, 2.5, np.inf]))
def test_the_decision_follows_the_papers_rule(scores, threshold):
    for row, decided in zip(scores, decide(scores, threshold), strict=True):
        expected = {row.argmax()} | {k for k, score in enumerate(row) if score > 0 and row.max() - score < threshold}
        assert set(decided.nonzero()[0]) == expected


def test_the_threshold_is_where_the_weighted_gaussians_cross():
    rng = np.random.default_rng(0)
    true_gaps, false_gaps = abs(rng.normal(0.6, 0.2, 100)), rng.normal(2.5, 0.5, 400)
    scores = np.c_[np.zeros(400), np.r_[-true_gaps, np.full(300, -9)], -false_gaps] + 3
    labels = np.c_[np.ones(400, bool), np.arange(400) < 100, np.zeros(400, bool)]

    def difference(gap):
        true, false = (len(gaps) * stats.norm(gaps.mean(), gaps.std()).pdf(gap) for gaps in (true_gaps, false_gaps))
        return true - false

    assert fit_threshold(scores, labels) == pytest.approx(optimize.brentq(difference, 0.6, 2.5))


def test_without_multi_label_samples_one_label_is_predicted():
    scores = np.random.default_rng(0).normal(1, 1, (50, 3))
    threshold = fit_threshold(scores, np.eye(3, dtype=bool)[np.arange(50) % 3])
    assert (decide(scores, threshold).sum(axis=1) == 1).all()


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(80, 3))
    scores = hidden + rng.normal(size=(80, 3))
    truth, predicted = decide(hidden, 1), decide(scores, 1)
    ours = multilabel_metrics(truth, predicted, scores, "abc")
    expected = {
        "subset_accuracy": metrics.accuracy_score(truth, predicted),
        "jaccard_accuracy": metrics.jaccard_score(truth, predicted, average="samples"),
        "label_accuracy": 1 - metrics.hamming_loss(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "macro_auroc": metrics.roc_auc_score(truth, scores),
        "recall_b": metrics.recall_score(truth[:, 1], predicted[:, 1]),
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


@given(st.integers(2, 30), st.integers(2, 6), st.integers(0, 99))
def test_folds_keep_groups_whole_and_score_only_what_was_learned(group_count, folds, seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, group_count, 90)
    labels = decide(rng.normal(size=(group_count, 5)), 0.5)[groups]
    plan = plan_validation(labels, groups, folds, seed)
    assert all(len(set(plan.folds[groups == group])) == 1 for group in groups)
    for row in plan.estimable.nonzero()[0]:
        assert plan.folds[row] != ALWAYS_TRAINED
        assert labels[plan.folds != plan.folds[row]].any(axis=0)[labels[row]].all()
    tested = np.concatenate([test for _, test in tuning_splits(labels, groups, folds, seed)])
    assert sorted(tested) == list(range(90))


def test_two_proteins_a_location_never_share_a_fold():
    groups = np.arange(14).repeat(3)
    assert plan_validation(np.eye(7, dtype=bool)[groups // 2], groups, 5, 0).estimable.all()


def test_one_protein_a_location_cannot_be_validated():
    groups = np.arange(5).repeat(3)
    assert plan_validation(np.eye(5, dtype=bool)[groups], groups, 5, 0).useful_folds() == []


def test_identical_images_join_their_groups():
    first, second, third, fourth = joined_groups(np.array([*"aabc"]), np.array([*"wxxy"]))
    assert first == second == third != fourth
