"""The architecture page's examples, each as one module and one entry."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest
from joint import joint_inputs
from numpy.testing import assert_array_equal

from oncosift.ops.classification.steps import STEPS
from oncosift.pipelines import api
from oncosift.pipelines.images import settings
from oncosift.storage.matrices.formats import BINARY_FORMATS

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text()
_, MATRIX, SAMPLES = joint_inputs()


@pytest.fixture
def add(monkeypatch):
    def module(stem):
        path, code = re.search(rf"`([\w/]+/{stem})\.py`:\s+```python\n(.*?)```", PAGE, re.S).groups()
        added = ModuleType(f"oncosift.{path.replace('/', '.')}")
        monkeypatch.setitem(sys.modules, added.__name__, added)
        exec(code, vars(added))
        return added

    return module


def test_a_classifier(add, monkeypatch):
    monkeypatch.setitem(STEPS["classifier"], "centroid", add("centroid").Centroid)
    options = {"samples": SAMPLES, "classifier": "centroid"}
    assert api.genes.evaluate(MATRIX, repeats=1, **options).tables["accuracy"]["accuracy"].item() > 0.9
    calls = api.genes.predict(api.genes.train(MATRIX, **options), MATRIX).tables["predictions"]
    assert calls["best_class"].tolist() == SAMPLES["class"].tolist()


def test_a_feature_family(add, monkeypatch, sheet, out):
    add("levels")
    monkeypatch.setattr(settings, "FAMILIES", (*settings.FAMILIES, "levels"))
    trained = api.images.train(sheet, features="levels", folds=2, out=out)
    assert trained.arrays["features"]["features"].shape == (24, 16)
    calls = api.images.predict(trained, sheet).tables["locations"]
    assert (calls["predicted"] == calls["locations"]).mean() > 0.7


def test_a_matrix_format(add, monkeypatch, tmp_path):
    add("orc")
    monkeypatch.setitem(BINARY_FORMATS, ".orc", "orc")
    MATRIX.reset_index().to_orc(tmp_path / "matrix.orc")
    read = api.genes.read(tmp_path / "matrix.orc", samples=SAMPLES).arrays["expression"]
    assert_array_equal(read["expression"], MATRIX.T)
    assert pd.Series(read["label"]).tolist() == SAMPLES["class"].tolist()
