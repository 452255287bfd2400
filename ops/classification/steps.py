"""The steps that a chain can be made of. A new one is one line here."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from oncosift.ops.classification.auto import AutoClassifier
from oncosift.ops.classification.representation import PENALTIES, RepresentationClassifier
from oncosift.ops.factorization.estimator import METHODS, GraphNMF
from oncosift.ops.selection.estimators import AnovaSelector, GraphFilterSelector, MrmrSelector, PairSelector
from oncosift.ops.selection.methods import METHODS as SELECTIONS

Factory = Callable[[], BaseEstimator]
_AS_IN_THE_PAPER: dict[str, Any] = {"gene_weights": False, "complement": False, "components": 100}


def _sklearn(path: str, standardise: bool = False, **settings: Any) -> Factory:
    def make() -> BaseEstimator:
        module, name = path.split(".")
        estimator = getattr(import_module(f"sklearn.{module}"), name)(**settings)
        return make_pipeline(StandardScaler(), estimator) if standardise else estimator

    return make


STEPS: dict[str, dict[str, Factory]] = {
    "selector": {
        "graph": GraphFilterSelector,
        "paper": partial(GraphFilterSelector, **vars(SELECTIONS["paper"].graph_filter), picking="top"),
        "pairs": PairSelector,
        "mrmr": MrmrSelector,
        "anova": AnovaSelector,
    },
    "reducer": {
        **{method: partial(GraphNMF, method=method) for method in METHODS},
        "pca": _sklearn("decomposition.PCA", n_components=20),
        "lle": _sklearn("manifold.LocallyLinearEmbedding", n_components=20, n_neighbors=10, eigen_solver="dense"),
    },
    "classifier": {
        "auto": AutoClassifier,
        **{method: partial(RepresentationClassifier, method) for method in PENALTIES},
        **{f"{method}-paper": partial(RepresentationClassifier, method, **_AS_IN_THE_PAPER) for method in PENALTIES},
        "knn": _sklearn("neighbors.KNeighborsClassifier", n_neighbors=3),
        "svm": _sklearn("svm.SVC", standardise=True, kernel="linear"),
        "naive-bayes": _sklearn("naive_bayes.GaussianNB"),
        "random-forest": _sklearn("ensemble.RandomForestClassifier"),
        "lda": _sklearn("discriminant_analysis.LinearDiscriminantAnalysis"),
    },
}
SIZE_SETTING = {"selector": "count", "reducer": "n_components"}


def make_step(kind: str, text: str, seed: int = 0) -> BaseEstimator:
    """From `name` or `name:setting=value:…`, where the settings are the estimator's own parameters."""
    name, *assignments = (part.strip() for part in text.split(":"))
    if name not in STEPS[kind]:
        raise ValueError(f"there is no {kind} '{name}'; there are {', '.join(STEPS[kind])}")
    step = STEPS[kind][name]()
    target = step[-1] if isinstance(step, Pipeline) else step
    known = target.get_params()
    settings = {key.strip(): _value(value.strip()) for key, _, value in (own.partition("=") for own in assignments)}
    if unknown := settings.keys() - known.keys():
        raise ValueError(f"{name} has no setting '{min(unknown)}'; it has {', '.join(known)}")
    target.set_params(**({"random_state": seed} if "random_state" in known else {}) | settings)
    return step


def _value(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
