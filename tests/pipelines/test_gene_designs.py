"""Patients, batches, undetected genes and unequal spreads, as simulated files show them."""

import numpy as np
import pytest
from matrices import as_frames, hits, simulated_logs

from oncosift.pipelines import api

RNG = np.random.default_rng(0)
PATIENT = np.arange(30).repeat(3)
REPEATED_NOISE = 8 + RNG.normal(size=(30, 200))[PATIENT] + RNG.normal(0, 0.3, (90, 200))
BY_PATIENT = np.where(PATIENT % 2, "dead", "alive")


def compare(frames, reference="normal", **options):
    return api.genes.compare(frames[0], reference, samples=frames[1], **options)


def accuracy(matrix, samples=None, **options):
    options = {"folds": 5, "repeats": 2} | options
    return api.genes.evaluate(matrix, samples=samples, **options).tables["accuracy"]["accuracy"].item()


@pytest.mark.parametrize(
    "design",
    [
        *({header: PATIENT} for header in ("Patient ID", "subject", "donor_id", "_PATIENT", "bcr_patient_barcode")),
        {"names": [f"TCGA-A1-{patient:04}-01{'ABC'[k % 3]}" for k, patient in enumerate(PATIENT)]},
        {"names": [f"TCGA.A1.{patient:04}.0{1 + k % 3}" for k, patient in enumerate(PATIENT)]},
        {"names": [f"P{patient}" for patient in PATIENT]},
    ],
    ids=lambda design: next(iter(design)),
)
def test_a_patients_samples_share_a_fold_unasked(design):
    matrix, samples = as_frames(REPEATED_NOISE, BY_PATIENT, **design)
    assert accuracy(matrix, samples) < 0.75
    assert hits(compare((matrix, samples), "alive").tables["differential"]) == set()
    assert accuracy(matrix, samples, patient="none") > 0.85


def test_a_column_of_cases_and_controls_names_no_patients():
    results = compare(as_frames(simulated_logs(changed=5), case=["no"] * 10 + ["yes"] * 10))
    assert not any("Patients" in line for line in results.findings)


def batched(share, changed=0):
    """A batch shifts every gene, and holds this share of the tumours and the rest of the normals."""
    batch = np.r_[np.arange(20) >= 20 * share, np.arange(20) < 20 * share].astype(int)
    values = simulated_logs(40, changed=changed) + np.outer(batch, np.random.default_rng(1).normal(0, 1, 600))
    return as_frames(values, **{"Batch No": batch})


def test_a_batch_is_allowed_for_unasked():
    assert hits(compare(batched(0.8)).tables["differential"]) == set()
    assert len(hits(compare(batched(0.8), batch="none").tables["differential"])) > 100
    assert accuracy(*batched(0.8)) < 0.68 < accuracy(*batched(0.8), batch="none")
    matrix, samples = batched(0.8, changed=10)
    assert accuracy(matrix, samples) > 0.9
    chosen = api.genes.select(matrix, samples=samples, method="anova", count=10, resamples=0).tables["genes"]
    assert {*chosen["gene"]} == {f"G{n}" for n in range(10)}


@pytest.mark.parametrize("command", [api.genes.evaluate, api.genes.train, api.genes.select])
def test_a_batch_that_is_the_class_stops_the_run(command):
    matrix, samples = batched(1)
    with pytest.raises(api.InputError, match=r"'Batch No' are confounded.*--batch none"):
        command(matrix, samples=samples)


@pytest.mark.parametrize("samples", [6, 8, 20])
@pytest.mark.parametrize("absent", [np.nan, 0])
def test_a_gene_that_one_class_lacks_is_found(samples, absent):
    values = simulated_logs(samples, level=24)
    values[: samples // 2, :10] = values[samples // 2 :, 10:20] = absent
    table = compare(as_frames(values)).tables["differential"]
    assert set(range(20)) <= hits(table)
    assert len(hits(table)) <= 23
    changes = table.set_index("gene")["log2_fold_change"]
    assert (np.sign(changes[[f"G{n}" for n in range(20)]]) * np.repeat([1, -1], 10) >= 0).all()
    assert changes["G0"] > 1


def test_a_classifier_uses_a_gene_that_one_class_lacks():
    values = simulated_logs(40, 200, level=24)
    values[:20, :10] = np.nan
    assert accuracy(*as_frames(values)) > 0.95


def test_chance_gaps_and_a_batchs_gaps_are_no_finding():
    values = simulated_logs(40)
    values[RNG.random(values.shape) < 0.6 * RNG.random(600)] = np.nan
    batch = np.r_[np.arange(20) >= 17, np.arange(20) < 17]
    values[batch, :50] = np.nan
    assert hits(compare(as_frames(values, batch=batch)).tables["differential"]) == set()


def test_in_xenas_files_missing_means_not_detected():
    logs = simulated_logs(40, level=1)
    logs[:, :10] = np.where(np.arange(40) < 20, -9, 5)[:, None] + RNG.normal(0, 0.4, (40, 10))
    reads = np.random.default_rng(0).poisson(3 * 2 ** (logs - 2))
    results = compare(as_frames(np.where(reads > 0, np.log2(reads / 3.1 + 1), np.nan)))
    assert "not detected" in " ".join(results.findings)
    top = results.tables["differential"].head(10)
    assert hits(top) == set(range(10))
    assert top["log2_fold_change"].min() > 2.5


@pytest.mark.parametrize(("sizes", "spreads"), [((5, 50), (3, 1)), ((8, 8, 40), (2, 2, 0.5))])
def test_classes_of_unequal_spread_keep_the_level(sizes, spreads):
    classes = np.array(["normal", "tumour", "other"][: len(sizes)]).repeat(sizes)
    values = RNG.normal(9, 1, 3000) + 0.3 * np.repeat(spreads, sizes)[:, None] * RNG.normal(size=(sum(sizes), 3000))

    def false_share(**options):
        table = compare(as_frames(values, classes), **options).tables["differential"]
        return (table[table["class"] == "tumour"]["p_value"] < 0.01).mean()

    assert 0.003 < false_share() < 0.018
    assert false_share(equal_variances=True) > 0.05


@pytest.mark.parametrize("as_counts", [False, True])
@pytest.mark.parametrize("header", ["class_code", "is_tumour", "LabelEncoded", "k", "Sample No"])
def test_a_code_column_is_no_gene(header, as_counts):
    values = simulated_logs(20, 100)
    matrix, samples = as_frames((2**values).round() if as_counts else values)
    codes = np.arange(20) + 1 if header == "Sample No" else np.arange(20) // 10
    wide = samples.join(matrix.T.reset_index(drop=True)).assign(**{header: codes})
    results = api.genes.read(wide)
    assert results.arrays["expression"].sizes["gene"] == 100
    assert results.tables["excluded"]["item"].tolist() == [header]


def test_a_covariates_typo_is_named():
    with pytest.raises(api.InputError, match="sample S01, '#DIV/0!' is not a number"):
        compare(as_frames(simulated_logs(8), age=[61, "#DIV/0!", 48, 70.5, 55, 66, 59, 73]), covariates="age")


@pytest.mark.parametrize(("classes", "reference"), [("+ -", "-"), ("WT null", "WT"), ("PR PD -", "-"), ("SD GC", "GC")])
def test_the_users_classes_are_classes(classes, reference):
    labels = np.resize(classes.split(), 18)
    matrix, samples = as_frames(simulated_logs(18), labels)
    for given, options in ((matrix, {"samples": samples}), (matrix.set_axis(labels, axis=1), {"label": "header"})):
        table = api.genes.compare(given, reference, **options).tables["differential"]
        assert {*table["class"], reference} == {*labels}


def test_intervals_hold_their_level_on_noise():
    def misses(seed):
        matrix, samples = as_frames(np.random.default_rng(seed).normal(8, 1, (40, 30)))
        table = api.genes.evaluate(matrix, samples=samples, classifier="naive-bayes", repeats=1).tables["accuracy"]
        return not table["accuracy_low"].item() <= 0.5 <= table["accuracy_high"].item()

    assert sum(map(misses, range(50))) <= 4
