import pytest
from runs import record


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("images:\n  sheet: s.csv\n  trian:\n", "'images.trian' is unknown; the nearest valid key is 'train'"),
        ("images:\n  sheet: s.csv\n  train: {groupby: x}\n", "nearest valid key is 'group_by'"),
        ("images:\n  sheet: s.csv\n  features: {wavelets: db11}\n", "db1 to db10"),
        ("images:\n  sheet: s.csv\n  predict:\n", "`model` or a `train`"),
        ("images:\n  sheet: s.csv\n  sheet: t.csv\n", "line 3, column 3: 'sheet' is given twice"),
        ("images:\n\tsheet: s.csv\n", "line 2"),
        ("images:\n  sheet: absent.csv\n", "absent.csv: No such file"),
        ("- a\n", "key: value"),
    ],
)
def test_a_wrong_study_names_its_fault(oncosift, tmp_path, out, text, message):
    (tmp_path / "study.yaml").write_text(text)
    assert message in oncosift("run", tmp_path / "study.yaml", "--out", out, code=2).stderr


def test_a_rerun_does_only_what_changed_and_says_why(oncosift, sheet, out):
    study = sheet.with_name("study.yaml")
    study.write_text("images:\n  sheet: sheet.csv\n  features: {wavelets: db1}\n  train:\n  predict: true\n")
    assert oncosift("run", study, "--dry-run", "--out", out).stdout.count("would run") == 3
    assert not out.exists()
    first = oncosift("run", study, "--out", out)
    assert oncosift("run", study, "--out", out).stdout == first.stdout
    assert [stage["status"] for stage in record(out)["stages"]] == ["up to date"] * 3
    planned = oncosift("run", study, "--dry-run", "--seed", 1, "--out", out).stdout
    assert "about 78 tasks with" in planned
    assert [line.partition(";")[0] for line in planned.splitlines()] == [
        "features: up to date",
        "train: would run (changed: the seed)",
        "predict: would run (changed: the model)",
    ]
    (out / "tables/locations.tsv").unlink()
    assert "predict: running (missing: tables/locations.tsv)" in oncosift("run", study, "--out", out).stderr
