import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oncosift.ops.classification.chains import fit_step
from oncosift.ops.classification.fitted import FittedStep, as_arrays
from oncosift.ops.classification.steps import STEPS

SETTINGS = {
    "reducer": ["pca:whiten=true"],
    "classifier": [
        *(f"svm:kernel={kernel}" for kernel in ("rbf", "poly:coef0=1", "sigmoid:gamma=auto")),
        *("svm:probability=true", "knn:weights=distance", "lda:solver=lsqr:shrinkage=auto"),
    ],
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind in SETTINGS for text in (*STEPS[kind], *SETTINGS[kind])]
)
def test_stored_arrays_predict_as_the_estimator_does(kind, text, classes):
    rng, labels = np.random.default_rng(0), np.arange(60) % classes
    train, new = rng.normal(8, 1, (2, 60, 30)) + 0.7 * rng.normal(size=(classes, 30))[labels]
    estimator = fit_step(kind, text, train, labels, np.arange(60), 0)
    step = as_arrays(estimator, train, labels)
    predictor = FittedStep(step.form, step.arrays, json.loads(json.dumps(step.scalars))).predictor(kind, text)
    if kind == "reducer":
        assert_allclose(predictor.transform(new), estimator.transform(new), atol=1e-8)
        return
    assert_array_equal(predictor.predict(new), estimator.predict(new))
    assert hasattr(predictor, "predict_proba") == hasattr(estimator, "predict_proba")
    if hasattr(estimator, "predict_proba"):  # libsvm stops its coupling early
        assert_allclose(
            predictor.predict_proba(new), estimator.predict_proba(new), atol=0.01 if "svm" in text else 1e-8
        )
