"""Each kind of values, from simulated data, through to the calls."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import as_frames, hits, simulated_logs
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from oncosift.pipelines import api

PLANTED = set(range(30))
LOGS = simulated_logs(changed=30)
TUMOUR = np.arange(20)[:, None] >= 10


def compare(values, **options):
    matrix, samples = as_frames(values)
    return api.genes.compare(matrix, "normal", samples=samples, **options)


def counts(logs, seed=0):
    return np.random.default_rng(seed).poisson(2**logs).astype(float)


def estimated(values):
    rng = np.random.default_rng(1)
    return np.where(rng.random(values.shape) < 0.5, values * rng.uniform(0.95, 1.05, values.shape), values).round(2)


def with_code(values, code, share=0.05):
    return np.where(np.random.default_rng(2).random(values.shape) < share, code, values)


DEEPER = LOGS + TUMOUR
KINDS = {
    "estimated counts": (estimated(counts(DEEPER)), "counts"),
    "counts, none whole": (counts(DEEPER - 3) * 1.0137, "counts"),
    "logged counts": (np.log2(counts(DEEPER - 3) + 1).round(4), "log2(count + 1)"),
    "TPM": (2**LOGS / (2**LOGS).sum(axis=1, keepdims=True) * 1e6, "TPM"),
    "small FPKM": (with_code(2 ** (LOGS - 11).clip(max=5), 0, 0.002), "TPM"),
    "brighter arrays": (2**DEEPER, "raw intensities"),
    "arrays with a tilt": (2 ** (simulated_logs(genes=3000, changed=30) * (1 + 0.12 * TUMOUR)), "raw intensities"),
    "LFQ with zeros": (with_code((2 ** (DEEPER + 17)).round(-2), 0), "mass-spectrometry"),
    "dim reporter ions with zeros": (with_code((2 ** (DEEPER + 5)).round(), 0), "mass-spectrometry"),
    "counts with -1": (with_code(counts(DEEPER), -1), "counts"),
    "brighter logs": (DEEPER, "already logged"),
    "logs with -999": (with_code(LOGS, -999), "already logged"),
    "logs with 9999": (with_code(LOGS, 9999), "already logged"),
    "logs with 999": (with_code(LOGS.round(3) + 4, 999), "already logged"),
    "logs with 0": (with_code(LOGS + 10, 0), "already logged"),
    "logs with -1": (with_code(LOGS + 2, -1), "already logged"),
    "logs with -Inf": (with_code(LOGS, -np.inf), "already logged"),
    "log ratios": (DEEPER - LOGS[:10].mean(axis=0), "log ratios"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_the_planted_genes_and_their_fold_changes(kind):
    values, description = KINDS[kind]
    results = compare(values)
    table, found = results.tables["differential"], hits(results.tables["differential"])
    assert f"Scale: {description}" in results.findings[0]
    assert len(found & PLANTED) >= 28
    assert len(found - PLANTED) <= 5
    assert table["log2_fold_change"].head(25).median() == pytest.approx(2, abs=0.25)


@settings(max_examples=24)
@given(
    st.sampled_from(["counts", "estimated", "arrays", "arrays with noise", "mass-spec", "fpkm"]),
    st.lists(st.floats(0.2, 5), min_size=20, max_size=20),
    st.sampled_from([1, 0.1, 1.15, 30]),
)
def test_multiplying_samples_by_constants_makes_no_hit(kind, constants, of_tumours):
    logs = simulated_logs(seed=3)
    values = {
        "counts": counts(logs),
        "estimated": estimated(counts(logs - 2)),
        "arrays": 2**logs,
        "arrays with noise": 2**logs + np.random.default_rng(0).normal(0, 20, logs.shape),
        "mass-spec": with_code(2 ** (logs + 17), 0),
        "fpkm": counts(logs - 5) / np.linspace(3, 40, 600),
    }[kind]
    factors = np.array(constants)[:, None] * np.where(TUMOUR, of_tumours, 1)
    assert hits(compare(values * factors).tables["differential"]) == set()


def test_level_samples_and_small_panels_are_left_as_they_are():
    for values in (LOGS, simulated_logs(genes=40, changed=25)):
        table = compare(values).tables["differential"].set_index("gene")
        expected = values[10:].mean(axis=0) - values[:10].mean(axis=0)
        assert_allclose(table["log2_fold_change"][[f"G{n}" for n in range(len(expected))]], expected, atol=1e-5)


def test_many_genes_that_change_one_way_do_not_pull_the_rest():
    table = compare(2 ** (simulated_logs(changed=180) + TUMOUR)).tables["differential"]
    assert table["log2_fold_change"].tail(400).mean() == pytest.approx(0, abs=0.05)


SHARES = expit((LOGS - 8) * 0.8)


@pytest.mark.parametrize(
    "values", [SHARES, (100 * SHARES).round(), (LOGS - LOGS.mean(axis=0)) / LOGS.std(axis=0, ddof=1)]
)
def test_no_plain_difference_is_called_a_fold_change(values, out):
    (matrix, samples), scale = as_frames(values), "percent" if values.max() > 50 else None
    table = (
        api.genes.compare(matrix, "normal", samples=samples, out=out, scale=scale)
        .tables["differential"]
        .set_index("gene")
    )
    assert table["log2_fold_change"].isna().all()
    assert table["difference"]["G3"] == pytest.approx(values[10:, 3].mean() - values[:10, 3].mean(), rel=1e-5)
    assert len(hits(table.reset_index()) & PLANTED) >= 28


@pytest.mark.parametrize(
    ("values", "question"),
    [
        (np.where(np.arange(20)[:, None] == 3, 2**LOGS, LOGS), "not on one scale.*S03"),
        (np.where(np.arange(20)[:, None] == 7, LOGS, 2**LOGS), "not on one scale.*S07"),
        (np.random.default_rng(0).integers(0, 101, (20, 300)).astype(float), "--scale percent or --scale counts"),
        ((75 * SHARES).round(), "--scale percent"),
        (counts(simulated_logs(genes=20, changed=14)), "--normalize none"),
    ],
)
def test_two_readings_stop_an_analysis_but_not_the_import(values, question):
    with pytest.raises(api.InputError, match=question):
        compare(values)
    assert api.genes.read(as_frames(values)[0]).arrays["expression"]["expression"].shape == values.shape


def test_a_few_samples_z_scores_get_the_plain_t_test():
    logs = simulated_logs(10, changed=30, effect=3)
    scores = (logs - logs.mean(axis=0)) / logs.std(axis=0)
    table = compare(scores).tables["differential"].set_index("gene").loc[[f"G{n}" for n in range(600)]]
    assert_allclose(table["p_value"], stats.ttest_ind(logs[5:], logs[:5]).pvalue, rtol=1e-5)


def test_stated_codes_beat_the_guess():
    assert len(hits(compare(with_code(LOGS, 5.5), missing=5.5).tables["differential"]) & PLANTED) == 30
    assert compare(with_code(LOGS + 10, 0), missing="none").tables["differential"]["log2_fold_change"].min() < -3
    with pytest.raises(api.InputError, match="give numbers"):
        compare(LOGS, missing="gaps")


def test_only_the_samples_that_are_used_decide_the_scale():
    logs = (LOGS + 12).round(3)
    matrix, samples = as_frames(logs)
    samples.loc[20] = "spectra", ""
    results = api.genes.compare(matrix.assign(spectra=np.arange(600.0)), "normal", samples=samples)
    assert results.tables["differential"].equals(compare(logs).tables["differential"])


def test_a_store_remembers_what_was_said(tmp_path):
    matrix, samples = as_frames(LOGS * np.log10(2), patient=np.arange(20) % 10, batch=TUMOUR[:, 0])
    said = {"scale": "log10", "patient": "none", "batch": "none", "normalize": "quantile"}
    api.genes.read(matrix, samples=samples, out=tmp_path / "store", **said)
    from_store = api.genes.compare(tmp_path / "store", "normal").tables["differential"]
    assert from_store.equals(api.genes.compare(matrix, "normal", samples=samples, **said).tables["differential"])
    assert from_store["log2_fold_change"].head(25).median() == pytest.approx(2, abs=0.2)
    assert "pairing" in api.genes.compare(tmp_path / "store", "normal", patient="patient").findings[-2]


def test_a_table_of_some_samples_costs_a_store_none(tmp_path):
    matrix, samples = as_frames(LOGS)
    api.genes.read(matrix, samples=samples, out=tmp_path)
    api.genes.compare(tmp_path / "results.zarr", "normal", samples=samples[::2], out=tmp_path)
    assert api.genes.read(tmp_path).arrays["expression"].sizes["sample"] == 20


def single_cells(patients=8, cells=60, genes=300):
    """Patients differ in every gene, tumour cells are twice as deep, and ten genes are markers."""
    rng = np.random.default_rng(0)
    patient = np.arange(patients).repeat(cells)
    tumour = patient >= patients // 2
    logs = rng.normal(-2, 1.2, genes) + rng.normal(0, 0.3, (patients, genes))[patient] + tumour[:, None]
    return rng.poisson(2 ** (logs + 3 * np.outer(tumour, np.arange(genes) < 10))).astype(float), patient


@pytest.mark.parametrize("logged", [False, True])
def test_single_cells_are_summed_by_patient_or_refused(logged):
    values, patient = single_cells()
    values = np.log2(values / values.sum(axis=1, keepdims=True) * 300 + 1) if logged else values
    matrix, samples = as_frames(values, donor=patient)
    results = api.genes.compare(matrix, "normal", samples=samples)
    assert "480 single cells, summed" in " ".join(results.findings)
    assert set(range(10)) <= hits(results.tables["differential"])
    assert len(hits(results.tables["differential"])) <= 13
    for command in (api.genes.evaluate, api.genes.select):
        with pytest.raises(api.InputError, match=r"single cells.*--patient"):
            command(matrix, samples=samples.drop(columns="donor"))
    each = api.genes.select(matrix, samples=samples, cells="each", count=10, method="anova", resamples=0)
    assert len({*each.tables["genes"]["gene"]} & {f"G{n}" for n in range(10)}) >= 8


def test_a_model_of_summed_cells_classifies_patients():
    values, patient = single_cells()
    matrix, samples = as_frames(values, donor=patient)
    calls = api.genes.predict(api.genes.train(matrix, samples=samples), matrix, samples=samples).tables["predictions"]
    assert calls["predicted"].tolist() == ["normal"] * 4 + ["tumour"] * 4


@pytest.mark.parametrize("kind", ["brighter arrays", "arrays with a tilt", "LFQ with zeros", "estimated counts", "TPM"])
def test_one_new_sample_is_classified_whatever_its_brightness(kind):
    matrix, samples = as_frames(KINDS[kind][0])
    model = api.genes.train(matrix.iloc[:, 1:-1], samples=samples)
    calls = [api.genes.predict(model, matrix[[name]] * factor) for name, factor in (("S00", 7), ("S19", 0.2))]
    assert pd.concat(call.tables["predictions"] for call in calls)["predicted"].tolist() == ["normal", "tumour"]
