import gzip
import shlex

import pandas as pd
import pytest
import xarray as xr
from web import PAGE, Reply

QUERY = "/geo/query/acc.cgi?targ=self&acc={}&form=text&view=data"
FOLDER = "/geo/series/GSE1nnn/GSE1234/matrix/"
ONLY = "GSE1234_series_matrix.txt.gz"


def matrix(platform="GPL96", rows=3, about=""):
    values = "".join(f'"p{row}"\t{5 + row}.1\t6.2\t7.{row}\t8.4\n' for row in range(rows))
    samples = '"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"'
    return gzip.compress(
        f'!Series_title\t"A study"\n{about}\n!Sample_geo_accession\t{samples}\n!Sample_platform_id\t"{platform}"\n'
        f'!series_matrix_table_begin\n"ID_REF"\t{samples}\n{values}!series_matrix_table_end\n'.encode()
    )


def platform(head, *cells):
    rows = "".join(f'p{row}\ta 5" title\t{cell}\n' for row, cell in enumerate(cells))
    return f"^PLATFORM = GPL\n#ID =\n!platform_table_begin\nID\tTitle\t{head}\n{rows}!platform_table_end\n".encode()


def publish(site, matrices, folder=FOLDER):
    links = "".join(f'<a href="{name}">{name}</a>' for name in [*matrices, "../GSE9_series_matrix.txt.gz"])
    site.files |= {folder: f"<html><pre>{links}</pre></html>".encode()}
    site.files |= {folder + name: content for name, content in matrices.items()}


def commands(printed):
    return [shlex.split(line) for line in printed.splitlines() if line.startswith("  oncosift ")]


def test_the_printed_command_imports_the_matrix_with_its_symbols(fetch, site, oncosift, tmp_path):
    publish(site, {ONLY: matrix()})
    annotation = gzip.compress(platform("Gene symbol", "TP53", "A1///B2", ""))
    site.files["/geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz"] = annotation
    site.script[FOLDER + ONLY] = [Reply(429, {"Retry-After": 30}), Reply(cut=50)]
    (command,) = commands(fetch("geo", "gse1234", "--out", tmp_path / "it's $my data"))
    oncosift(*command[1:])
    imported = xr.open_zarr(f"{command[-1]}/results.zarr", group="expression")
    assert imported["symbol"].to_numpy().tolist() == ["TP53", "A1 /// B2", "p2"]
    asked = site.asked()
    fetch("geo", "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE1234", "--out", tmp_path / "it's $my data")
    assert site.asked() == asked


def test_each_platform_gets_what_geo_has_for_it(fetch, site, out):
    sizes = {"GPL1": 3, "GPL2": 3, "GPL3": 0}
    publish(site, {f"GSE1234-{name}_series_matrix.txt.gz": matrix(name, rows) for name, rows in sizes.items()})
    site.files[QUERY.format("GPL1")] = platform("gene_assignment", "NM_1 // EGFR // x /// NM_2 // EGFR // y", "---")
    site.files[QUERY.format("GPL2")] = platform("SEQUENCE", "ACGT")
    printed = fetch("geo", "GSE1234")
    assert ["--symbols" in command for command in commands(printed)] == [True, False]
    assert "no symbols for GPL2" in printed
    assert "GPL3_series_matrix.txt.gz has no rows" in printed
    assert pd.read_csv(out / "GPL1_symbols.tsv", sep="\t").to_numpy().tolist() == [["p0", "EGFR"]]
    assert site.asked("GSE9") == []
    assert len(commands(fetch("geo", "GSE1234", "--platform", "gpl2"))) == 1
    assert "GPL1" in fetch("geo", "GSE1234", "--platform", "GPL7", code=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PAGE, "a web page"),
        (matrix()[:-20], "cut short"),
        (gzip.compress(b"!series_matrix_table_begin\n"), "cut short"),
    ],
)
def test_a_matrix_that_is_not_whole_is_not_kept(fetch, site, out, content, message):
    publish(site, {ONLY: content})
    assert message in fetch("geo", "GSE1234", code=1)
    assert not (out / ONLY).exists()


@pytest.mark.parametrize("content", [PAGE, platform("Symbol", "TP53", "EGFR")[:-25]])
def test_a_failing_platform_leaves_the_matrix_usable(fetch, site, out, content):
    publish(site, {ONLY: matrix()})
    site.files[QUERY.format("GPL96")] = content
    assert "Without symbols: oncosift genes import" in fetch("geo", "GSE1234", code=1)
    assert sorted(path.name for path in out.glob("G*")) == ["GSE1234_samples.tsv", ONLY]


def test_a_sequencing_series_gives_the_sample_table_for_its_counts(fetch, site, oncosift, out, tmp_path):
    fields = '!Sample_geo_accession\t"GSM1"\t"GSM2"\n!Sample_characteristics_ch1\t"tissue: colon"\t"tissue: liver"'
    publish(site, {ONLY: matrix(rows=0, about=fields)})
    fetch("geo", "GSE1234", code=2)
    (tmp_path / "counts.tsv").write_text("GeneID\tGSM2\tGSM1\n7\t10\t20\n9\t30\t40\n")
    options = "--samples", out / "GSE1234_samples.tsv", "--label", "tissue", "--out", tmp_path / "run"
    assert "liver 1, colon 1" in oncosift("genes", "import", tmp_path / "counts.tsv", *options).stdout


def test_an_empty_superseries_names_its_parts(fetch, site):
    publish(site, {ONLY: matrix(rows=0, about='!Series_relation\t"SuperSeries of: GSE77"')})
    assert "It gathers GSE77" in fetch("geo", "GSE1234", code=2)


@pytest.mark.parametrize(("typed", "message"), [("GSE12", "mistyped, or still private"), ("GSM12", "such as GSE")])
def test_what_is_no_public_series_is_bad_input(fetch, site, typed, message):
    assert message in fetch("geo", typed, code=2)
    assert site.asked() == ["/geo/series/GSEnnn/GSE12/matrix/"] * (typed == "GSE12")


def test_real_series(data, fetch, site):
    for name, folder in (("GSE14520-GPL571", "GSE14nnn/GSE14520"), ("GSE99709", "GSE99nnn/GSE99709")):
        file = data / f"expression/formats/{name}_series_matrix.txt.gz"
        publish(site, {file.name: file.read_bytes()}, f"/geo/series/{folder}/matrix/")
    assert "43 samples, 22,268 probes" in fetch("geo", "GSE14520")
    printed = fetch("geo", "GSE99709", code=2)
    assert "sequencing series" in printed
    assert "counts.csv.gz" in printed
