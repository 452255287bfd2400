"""The coders and NMF on 11_Tumors beside SciPy and scikit-learn, on one core; then the whole command."""

import tempfile
import warnings
from functools import partial

from timing import oncosift, print_table, seconds

# isort: split
import numpy as np
from gene_sets import benchmark_set, source
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold
from sklearn.preprocessing import minmax_scale, normalize

from oncosift.ops.classification.representation import RepresentationClassifier
from oncosift.ops.expression.preparation import Recipe, fit_preparation
from oncosift.ops.factorization.estimator import GraphNMF

RAW, CLASSES = benchmark_set("11_Tumors")
VALUES = fit_preparation(RAW, Recipe())[1]
FOLDS = list(KFold(10, shuffle=True, random_state=0).split(VALUES))


def ours(method: str) -> None:
    for train, test in FOLDS:
        RepresentationClassifier(method, gene_weights=False, complement=False).fit(
            VALUES[train], CLASSES[train]
        ).predict(VALUES[test])


def per_sample(method: str) -> None:
    """The codes alone, on values that are already scaled: less work than ours."""
    unit = normalize(minmax_scale(VALUES))
    for train, test in FOLDS:
        columns = unit[train].T
        for sample in unit[test]:
            if method == "src":
                Lasso(0.01 / (2 * len(sample)), fit_intercept=False).fit(columns, sample)
            else:
                nnls(columns, sample)


def factorization() -> list[tuple[object, ...]]:
    values, peer = minmax_scale(VALUES), NMF(20, random_state=0)
    theirs = seconds(lambda: peer.fit(values), 3)
    whole = GraphNMF(20, method="nmf", rescale=False)
    to_convergence = seconds(lambda: whole.fit(values), 3)
    errors = np.sqrt(GraphNMF(20, method="nmf", rescale=False, tol=0, max_iter=400).fit(values).objectives_)
    if errors[-1] > peer.reconstruction_err_:
        return [("NMF, rank 20, to the peer's final error", "not reached", "scikit-learn", theirs, "")]
    needed = int(np.argmax(errors <= peer.reconstruction_err_)) + 1
    own = seconds(lambda: GraphNMF(20, method="nmf", rescale=False, tol=0, max_iter=needed).fit(values), 3)
    relative = np.sqrt(whole.objectives_[-1]) / peer.reconstruction_err_
    return [
        ("NMF, rank 20, to the peer's final error", own, "scikit-learn", theirs, theirs / own),
        (
            f"NMF to its own criterion ({relative:.4f} of that error)",
            to_convergence,
            "scikit-learn",
            theirs,
            theirs / to_convergence,
        ),
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = []
    for method, name in (("lcsr-lsc", "SciPy's NNLS"), ("src", "scikit-learn's Lasso")):
        own, peer = seconds(partial(ours, method), 3), seconds(partial(per_sample, method))
        rows.append((f"{method} in 10 folds", own, name, peer, peer / own))
    print_table("Seconds", ("work", "oncosift", "peer", "its seconds", "ratio"), [*rows, *factorization()])
    with tempfile.TemporaryDirectory() as out:
        took = oncosift("genes", "evaluate", source("11_Tumors").matrix, "--out", out)
    print(f"\n`genes evaluate`, whole process: {took:.1f} s")
