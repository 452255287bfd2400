import numpy as np
import pandas as pd
import pytest
from runs import table
from scipy import stats
from screens import null_screen
from sklearn.metrics import average_precision_score


@pytest.fixture
def screen(oncosift, out, tmp_path):
    def run(scores, code=0):
        scores.to_csv(tmp_path / "scores.csv", index=False)
        result = oncosift("images", "screen", tmp_path / "scores.csv", "--out", out, code=code)
        return result.stderr if code else table(out, "mislocalized")

    return run


def rows(protein, condition, nucleus, count=4, **columns):
    noise = np.random.default_rng(count).normal(0, 0.3, (2, count))
    scores = {"score_nucleus": nucleus + noise[0], "score_cytoplasm": noise[1] - nucleus}
    return pd.DataFrame({"protein": protein, "condition": condition, **scores, **columns})


@pytest.mark.parametrize(("spread", "shift"), [(2, 0), (0.5, 0), (0, 0), (0.7, 1.0), (2, -2.5)])
def test_false_calls_stay_within_their_rate(screen, spread, shift):
    screens = [screen(null_screen(seed, spread=spread, shift=shift)) for seed in range(5)]
    assert sum(own["biomarker"].any() for own in screens) == 0
    assert np.mean([own["p_value"] < 0.05 for own in screens]) < 0.05
    assert np.mean([own["p_change"] > 0.5 for own in screens]) < 0.01


def test_more_images_of_the_same_patients_are_no_more_evidence(screen):
    scores = null_screen(0, images=1)
    once, often = (screen(own).sort_values("protein", ignore_index=True) for own in (scores, pd.concat([scores] * 4)))
    pd.testing.assert_series_equal(once["p_value"], often["p_value"])
    assert often["paper_biomarker"].sum() > once["paper_biomarker"].sum()


def test_cancers_pair_with_their_own_tissue_and_antibody(screen, out):
    colon, lung = {"tissue": "colon"}, {"tissue": "lung"}
    parts = [
        *(rows("A", "normal", 2, 3, antibody=antibody, **colon) for antibody in "xy"),
        *(rows("A", "cancer", -2, 5, antibody=antibody, cancer="adenoma", **colon) for antibody in "xy"),
        rows("A", "cancer", 2, 6, antibody="x", cancer="carcinoid", **colon),
        rows("A", "normal", -2, 3, antibody="x", **lung),
        rows("A", "cancer", -2, 7, antibody="x", cancer="lung cancer", **lung),
        rows("B", "cancer", 2, 4, antibody="z", cancer="adenoma", **colon),
    ]
    found = screen(pd.concat(parts)).sort_values(["cancer", "antibody"])
    assert found["biomarker"].tolist() == [True, True, False, False]
    assert found["cancer_patients"].tolist() == [5, 5, 6, 7]
    assert found["antibodies_agreeing"].tolist() == [2, 2, 1, 1]
    assert found.iloc[0][["normal_locations", "cancer_locations"]].tolist() == ["nucleus", "cytoplasm"]
    assert table(out, "excluded")["item"].tolist() == ["B, z, colon"]


def test_lost_staining_is_a_finding(screen):
    faded = pd.DataFrame({"protein": "A", "condition": ["cancer"] * 6, "stained": False})
    found = screen(pd.concat([rows("A", "normal", 2, stained=True), faded])).iloc[0]
    assert (found["staining"], found["cancer_unstained"], found["biomarker"]) == ("lost", 6, False)
    assert np.isnan(found["p_value"])


def test_the_tables_threshold_decides_the_sets(screen):
    scores = pd.concat([rows("A", condition, 1) for condition in ("normal", "cancer")]).assign(score_cytoplasm=3)
    assert screen(scores)["normal_locations"][0] == "cytoplasm;nucleus"
    assert screen(scores.assign(threshold=1))["normal_locations"][0] == "cytoplasm"


def test_nothing_to_compare_is_an_error(screen):
    assert "both normal and cancer" in screen(rows("A", "normal", 2), code=2)


def test_real_colon_changes_rank_high(oncosift, data, out):
    oncosift("images", "screen", data / "ihc/colon_scores.csv", "--out", out)
    found = table(out, "mislocalized").merge(pd.read_csv(data / "ihc/colon_truth.csv"), on="protein")
    assert len(found) == 500
    assert average_precision_score(found["changed"], found["p_change"]) >= 0.38
    assert found["changed"][found["paper_biomarker"]].agg(["sum", "size"]).tolist() == [11, 26]
    np.testing.assert_allclose(found["q_value"], stats.false_discovery_control(found["p_value"]), rtol=1e-5)
