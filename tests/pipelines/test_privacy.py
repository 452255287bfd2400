"""What people pass on, a model or a report, holds no more than it needs."""

import base64
import gzip
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from matrices import as_frames, simulated_logs

from oncosift.pipelines import api
from oncosift.pipelines.genes import model as gene_model
from oncosift.storage.stores.store import Store
from oncosift.storage.tables.writing import tsv

COUNTS = np.random.default_rng(0).poisson(2 ** simulated_logs(23, 150, changed=10)).astype(float)
MATRIX, SAMPLES = as_frames(COUNTS, names=[f"Jane{number}" for number in range(23)])


def stored(model):
    store = Store(model.folder / "model.zarr")
    groups = [store.read(group) for group in store.groups()]
    return [array.to_numpy() for group in groups for array in group.variables.values()], repr([g.attrs for g in groups])


@pytest.mark.parametrize(
    ("reducer", "classifier"),
    [
        *(("none", name) for name in ("auto", "svm", "lda", "naive-bayes", "random-forest")),
        ("lgnmf", "lda"),
        ("pca", "svm"),
    ],
)
def test_a_model_holds_no_sample_and_fits_nothing(reducer, classifier, monkeypatch):
    rank = {} if reducer == "none" else {"rank": 3}
    model = api.genes.train(MATRIX, samples=SAMPLES, reducer=reducer, classifier=classifier, **rank)
    arrays, attributes = stored(model)
    assert not any(23 in array.shape for array in arrays)
    assert "Jane" not in attributes + repr([array.tolist() for array in arrays if array.dtype == object])
    assert all(
        (array != array.round()).any()
        for array in arrays
        if array.ndim == 1 and array.dtype == float and array.size > 100
    )
    assert "keeps the training samples" not in " ".join(model.findings)
    monkeypatch.setattr(gene_model, "fit_step", None)
    calls = api.genes.predict(model, MATRIX).tables["predictions"]
    assert (calls["best_class"] == SAMPLES["class"]).mean() > 0.9


@pytest.mark.parametrize(
    "chain", [{"classifier": name} for name in ("knn", "lcsr-lsc", "svm:kernel=rbf")] + [{"reducer": "lle"}]
)
def test_a_classifier_made_of_samples_keeps_them_without_names_and_says_so(chain):
    model = api.genes.train(MATRIX, samples=SAMPLES, **chain)
    assert "keeps the training samples' values, without their names" in model.findings[-1]
    assert "Jane" not in repr(stored(model))


def test_the_report_shows_only_the_columns_that_are_used(sheet, out):
    table = pd.read_csv(sheet).assign(date_of_birth="1961-02-03")
    table["image"] = [str(sheet.parent / name) for name in table["image"]]
    model = api.images.train(table, folds=2, wavelets="db1")
    results = api.images.predict(model, table, out=out)
    page = results.report.read_text()
    packed = [gzip.decompress(base64.b64decode(text)).decode() for text in re.findall(r"H4sI[\w+/=]+", page)]
    assert any(table["protein"][0] in text for text in packed)
    assert not any("1961" in text or "date_of_birth" in text for text in [re.sub(r"[\w+/=]{200,}", "", page), *packed])
    assert "date_of_birth" in results.tables["locations"]


def test_no_table_keeps_a_token():
    urls = [
        "https://a.org/i.jpg?X-Amz-Signature=abc",
        "s3://key:abc@b/i.jpg",
        "https://a.org/i#token=abc",
        "plain",
        None,
    ]
    written = tsv(pd.DataFrame({"image": urls})).decode()
    assert "abc" not in written
    assert written.splitlines()[1:5] == ["https://a.org/i.jpg?***", "s3://***@b/i.jpg", "https://a.org/i#***", "plain"]


def test_a_run_on_signed_urls_keeps_no_token_in_its_tables_or_stores(sheet, out):
    handler = partial(SimpleHTTPRequestHandler, directory=sheet.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        table = pd.read_csv(sheet)
        table["image"] = f"http://127.0.0.1:{server.server_port}/" + table["image"] + "?token=sesame"
        images = {"sheet": table, "features": {"wavelets": "db1"}, "train": {"folds": 2}, "predict": {}}
        results = api.run({"images": images}, out=out)
        server.shutdown()
    assert results.tables["locations"]["image"].str.endswith(".png?***").all()
    assert not [path for path in out.rglob("*") if path.is_file() and b"sesame" in path.read_bytes()]
    for store in map(Store, out.glob("*.zarr")):
        arrays = (array.to_numpy() for group in store.groups() for array in store.read(group).variables.values())
        assert "sesame" not in repr([array.tolist() for array in arrays if array.dtype == object])
