"""Simulated files in the layouts of the programs and portals that write them."""

import datetime
import gzip
import shutil
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

from oncosift.pipelines import api
from oncosift.storage.errors import InputError
from oncosift.storage.held import FileList
from oncosift.storage.matrices.expression import MatrixSource, read_expression
from oncosift.storage.tables import delimited
from oncosift.storage.tables.reading import open_table

VALUES = np.arange(1.0, 121).reshape(4, 30)
GENES = [f"ENSG{number:011}" for number in range(1, 31)]
NAMES = [*"ABCD"]
BARCODES = [f"TCGA-AB-000{number // 2}-{'11' if number % 2 else '01'}A-01R-A000-07" for number in range(4)]
LABELS = "sample,class\nA,a\nB,a\nC,b\nD,b\n"


def write(path, columns, above="", header=True):
    """`columns` are pairs, since headers may repeat."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frame = pd.concat([pd.Series(cells, range(30), name=name) for name, cells in columns], axis=1)
    text = above + frame.to_csv(sep="\t", index=False, header=header)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def read(path, samples=None, **options):
    if isinstance(samples, str):
        text, samples = samples, Path(path).parent / "given samples.txt"
        samples.write_text(text)
    return read_expression(MatrixSource(path, samples, **options))


def assert_whole(found, names=NAMES, labels=None):
    assert_array_equal(found.dataset["expression"], VALUES)
    assert found.dataset["sample"].values.tolist() == names
    assert found.dataset["gene"].values.tolist() == GENES
    if labels:
        assert found.dataset["label"].values.tolist() == [*labels]


STAR_TOP = "".join(f"N_{name}\t9\t9\t9\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous"))
# The file's name, its columns with None for the counts, what stands above them, and whether it has a header.
PROGRAMS = {
    "salmon": ("{}/quant.sf", {"Name": GENES, "Length": 900, "EffectiveLength": 7.5, "TPM": 0.5, "NumReads": None}),
    "kallisto": (
        "{}/abundance.tsv",
        {"target_id": GENES, "length": 9, "eff_length": 7.5, "est_counts": None, "tpm": 1},
    ),
    "rsem": (
        "{}.genes.results.gz",
        {"gene_id": GENES, "transcript_id(s)": "t1,t2", "length": 9, "expected_count": None, "TPM": 1.5, "FPKM": 2.5},
    ),
    "rsem with intervals": (
        "{}.genes.results",
        {"gene_id": GENES, "expected_count": None, "TPM": 1.5, "pme_TPM": 1.4, "TPM_ci_lower_bound": 1.2, "sd": 0.1},
    ),
    "cufflinks": ("{}.txt", {"tracking_id": GENES, "FPKM": None, "FPKM_conf_lo": 0.5, "FPKM_status": "OK"}),
    "htseq": ("{}.htseq.counts", {0: GENES, 1: None}, "__no_feature\t0\n", False),
    "two columns": ("{}.txt", {0: GENES, 1: None}, "", False),
    "star": ("{}_ReadsPerGene.out.tab", {0: GENES, 1: None, 2: 1, 3: 2}, STAR_TOP, False),
    "featureCounts": ("{}.txt", {"Geneid": GENES, "Chr": "1;1", "Start": 5, "Length": 9, "x.bam": None}, "# Program\n"),
}


def write_samples(folder, program, names=NAMES):
    pattern, columns, *layout = PROGRAMS[program]
    return [
        write(folder / pattern.format(name), [(k, counts if v is None else v) for k, v in columns.items()], *layout)
        for name, counts in zip(names, VALUES, strict=True)
    ]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_file_for_each_sample(tmp_path, program):
    files = write_samples(tmp_path / "run", program)
    (tmp_path / "run/README.txt").write_text("Sequenced in May")
    (tmp_path / "list.txt").write_text("".join(f"{file.relative_to(tmp_path)}\n" for file in files))
    assert_whole(read(tmp_path / "run", LABELS), labels="aabb")
    assert_whole(read(FileList(files)))
    assert_whole(read(tmp_path / "list.txt"))
    assert_whole(read(tmp_path / "run" / PROGRAMS[program][0].format("[A-D]*")))
    assert_array_equal(read(files[2], genes_in="rows").dataset["expression"], VALUES[[2]])


def test_several_files_on_the_command_line_and_in_a_study(oncosift, tmp_path, out):
    files = write_samples(tmp_path, "salmon")
    assert "4 samples × 30 genes" in oncosift("genes", "import", *files, "--out", out).stdout
    assert_array_equal(api.run({"genes": {"matrix": files}}).arrays["expression"]["expression"], VALUES)


def test_a_sample_that_is_cut_short_or_of_another_program_is_refused(tmp_path):
    files = write_samples(tmp_path / "a", "salmon")
    with pytest.raises(InputError, match="holds est_counts"):
        read(FileList([files[0], write_samples(tmp_path / "b", "kallisto")[1]]))
    files[1].write_text("".join(files[1].read_text().splitlines(True)[:-2]))
    with pytest.raises(InputError, match=r"B/quant\.sf.*differ in their genes"):
        read(tmp_path / "a")


def test_a_zip_of_several_samples_is_not_taken_for_its_first(tmp_path):
    write_samples(tmp_path / "run", "two columns")
    with pytest.raises(InputError, match="archive of 4 files"):
        read(Path(shutil.make_archive(tmp_path / "run", "zip", tmp_path / "run")))


def test_transcripts_are_summed_into_genes(tmp_path):
    for file in write_samples(tmp_path / "run", "salmon"):
        file.write_text(file.read_text().replace("ENSG", "ENST"))
    write(tmp_path / "map.tsv", [("TXNAME", [f"ENST{gene[4:]}.2" for gene in GENES]), ("GENEID", np.arange(30) // 3)])
    dataset = read(tmp_path / "run", symbols=tmp_path / "map.tsv").dataset
    assert_array_equal(dataset["expression"], VALUES.reshape(4, 10, 3).sum(axis=2))


@pytest.mark.parametrize("header", ["Sample Type", "Tissue Type"])
def test_the_gdcs_folder_with_its_sample_sheet(tmp_path, header):
    rows = []
    for number, (barcode, counts) in enumerate(zip(BARCODES, VALUES, strict=True)):
        name = f"f{9 - number}.rna_seq.augmented_star_gene_counts.tsv"
        columns = {"gene_id": GENES, "gene_name": "X", "unstranded": counts, "stranded_first": 1, "tpm_unstranded": 0.5}
        write(tmp_path / f"id{number}" / name, columns.items(), "# gene-model: GENCODE\n")
        rows.append((f"id{number}", name, "Gene Expression", barcode[:12], barcode[:16], "TN"[number % 2]))
    sheet = pd.DataFrame(rows, columns=["File ID", "File Name", "Data Type", "Case ID", "Sample ID", header])
    sheet[::-1].to_csv(tmp_path / "gdc_sample_sheet.2026-01-01.tsv", sep="\t", index=False)
    found = read(tmp_path)
    assert_whole(found, [barcode[:16] for barcode in BARCODES], "TNTN")
    assert len({*found.dataset["patient"].values}) == 2


def each(template, cells=None):
    return [
        (template.format(name), counts if cells is None else cells) for name, counts in zip(NAMES, VALUES, strict=True)
    ]


def interleaved(*groups):
    return [column for columns in zip(*groups, strict=True) for column in columns]


TABLES = {
    "MaxQuant": [
        ("Protein IDs", GENES),
        *[("Peptide counts (all)", "4;2"), ("Number of proteins", 2), ("Score", 3.5), ("Intensity", 1e9), ("id", 7)],
        *(
            each("Peptides {}", 3)
            + each("Sequence coverage {} [%]", 2.5)
            + each("Intensity {}", 5)
            + each("iBAQ {}", 6)
        ),
        *(each("LFQ intensity {}") + each("MS/MS count {}", 1)),
    ],
    "FragPipe": [
        *[("Protein", GENES), ("Protein Length", 80), ("Protein Probability", 0.99), ("Combined Spectral Count", 9)],
        *(each("{} Spectral Count", 3) + each("{} Intensity", 5) + each("{} MaxLFQ Intensity")),
    ],
    "TMT-Integrator": [
        ("Gene", GENES),
        ("NumberPSM", 9),
        ("MaxPepProb", 0.9),
        ("ReferenceIntensity", 2.5),
        *each("{}"),
    ],
    "DIA-NN": [("Protein.Group", GENES), ("Genes", "X"), ("N.Sequences", 4), *each("D:\\raw\\{}.raw")],
    "Illumina": [("ID_REF", GENES), *interleaved(each("{}"), each("Detection Pval", 0.01))],
    "Illumina through R": [("ID_REF", GENES), *interleaved(each("{}"), each("{}.Detection.Pval", 0.01))],
    "GenomeStudio": [
        ("PROBE_ID", GENES),
        *interleaved(each("{}.AVG_Signal"), each("{}.Detection Pval", 0.01), each("{}.BEAD_STDERR", 2.5)),
    ],
    "a sequencing service": [("gene_id", GENES), *each("{}_FPKM", 0.5), *each("{}_count"), ("gene_length", 900)],
    "cBioPortal": [("Hugo_Symbol", GENES), ("Entrez_Gene_Id", np.arange(30) + 500), *each("{}")],
    "numeric ids": [("ensembl_gene_id", GENES), ("NCBI gene ID", np.arange(30) + 500), *each("{}")],
}


@pytest.mark.parametrize("samples", [None, LABELS])
@pytest.mark.parametrize("kind", TABLES)
def test_one_column_of_several_is_the_sample(tmp_path, kind, samples):
    assert_whole(read(write(tmp_path / "table.txt", TABLES[kind]), samples), labels=samples and "aabb")


def test_the_user_chooses_the_quantity(tmp_path):
    path = write(tmp_path / "table.txt", TABLES["MaxQuant"])
    assert (read(path, layer="ibaq").dataset["expression"] == 6).all()
    by_table = read(path, "sample,class\nIntensity A,a\nIntensity C,b\n").dataset["expression"]
    assert_array_equal(by_table, np.full((2, 30), 5))
    ratios = write(tmp_path / "silac.txt", TABLES["MaxQuant"] + each("Ratio H/L {}", 1.5))
    assert (read(ratios, "sample,class\nRatio H/L A,a\nRatio H/L C,b\n").dataset["expression"] == 1.5).all()
    with pytest.raises(InputError, match="has the quantities"):
        read(path, layer="area")


def test_maxquants_decoys_go_and_its_rows_may_end_early(tmp_path):
    path = write(tmp_path / "t.txt", [*TABLES["MaxQuant"], ("Reverse", ["+"] + [""] * 29)])
    path.write_text(path.read_text().replace("\t\n", "\n"))
    assert_array_equal(read(path).dataset["expression"], VALUES[:, 1:])


def test_samples_that_sound_like_quantities_stay(tmp_path):
    names = ["high intensity", "low intensity", "C", "D"]
    assert_whole(read(write(tmp_path / "t.txt", [("gene", GENES), *zip(names, VALUES, strict=True)])), names)


@pytest.mark.parametrize("others", [{}, {"scaled_estimate": 1e-6, "transcript_id": "uc001.1"}])
def test_firehoses_two_header_rows(tmp_path, others):
    columns = [("gene_id", GENES), *interleaved(each("raw_count"), *(each(name, v) for name, v in others.items()))]
    above = "\t".join(["Hybridization REF", *np.repeat(BARCODES, 1 + len(others))]) + "\n"
    assert_whole(read(write(tmp_path / "t.txt", columns, above)), BARCODES)


@pytest.mark.parametrize(("in_matrix", "in_table"), [(28, 15), (28, 16), (15, 28), (16, 15)])
def test_barcodes_join_by_their_prefix(tmp_path, in_matrix, in_table):
    names = [barcode[:in_matrix].replace("-", ".") for barcode in BARCODES]
    path = write(tmp_path / "t.txt", [("gene", GENES), *zip(names, VALUES, strict=True)])
    table = "id,class\n" + "".join(f"{code[:in_table]},{label}\n" for code, label in zip(BARCODES, "tntn", strict=True))
    assert_whole(read(path, table), names, "tntn")
    assert_whole(read(path, "id,class\nTCGA-AB-0001,y\nTCGA-AB-0000,x\n"), names, "xxyy")


def test_cbioportals_two_clinical_files(tmp_path):
    comments = "#Patient\tOther\n#Who\tWhat\n#STRING\tSTRING\n#1\t1\n"
    (tmp_path / "samples.txt").write_text(comments + "PATIENT_ID\tSAMPLE_ID\nP1\tA\nP1\tB\nP2\tC\nP3\tD\n")
    (tmp_path / "patients.txt").write_text(
        comments + "PATIENT_ID\tOS_STATUS\nP3\tdead\nP2\t[Not Available]\nP1\talive\n"
    )
    tables = FileList([tmp_path / "samples.txt", tmp_path / "patients.txt"])
    found = read(write(tmp_path / "data.txt", TABLES["cBioPortal"]), tables, label="os status")
    assert_whole(found, labels=["alive", "alive", "", "dead"])
    assert found.dataset["patient"].values.tolist() == ["P1", "P1", "P2", "P3"]


def test_the_table_says_which_columns_are_samples(tmp_path):
    path = write(tmp_path / "t.txt", [("gene", GENES), ("hits", ["4;2", *[3] * 29]), *each("{}"), ("pool", 7)])
    found = read(path, LABELS)
    assert_whole(found, labels="aabb")
    assert [item[0] for item in found.skipped] == ["hits", "pool"]


def test_a_spreadsheet_may_have_dropped_the_names_zeros(tmp_path):
    names = ["008", "009", "110", "111"]
    path = write(tmp_path / "t.txt", [("gene", GENES), *zip(names, VALUES, strict=True)])
    assert_whole(read(path, "id,class\n8,a\n9,a\n110,b\n111,b\n"), names, "aabb")


def test_a_row_for_the_second_sample_of_a_name_labels_it(tmp_path):
    names = ["TCGA-BH-A0DD", "TCGA-BH-A0DD", "TCGA-BH-A0AA", "TCGA-BH-A0AA"]
    path = write(tmp_path / "t.txt", [("gene", GENES), *zip(names, VALUES, strict=True)])
    found = read(path, "id,class\nTCGA-BH-A0DD#2,n\nTCGA-BH-A0DD,t\nTCGA-BH-A0AA,t\n")
    assert found.dataset["label"].values.tolist() == [*"tntt"]


def series_matrix(fields, rows=True):
    lines = {"!Sample_title": NAMES, "!Sample_geo_accession": [f"GSM{number}" for number in range(4)]}
    top = "".join(
        "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n" for name, cells in [*lines.items(), *fields]
    )
    table = pd.DataFrame(VALUES.T, pd.Index(GENES, name="ID_REF"), lines["!Sample_geo_accession"])[: 30 * rows]
    body = table.to_csv(sep="\t")
    return f'!Series_title\t"x"\n{top}!series_matrix_table_begin\n{body}!series_matrix_table_end\n'


@pytest.mark.parametrize(
    "fields",
    [
        [("!Sample_source_name_ch1", ["pool"] * 4), ("!Sample_source_name_ch2", "aabb")],
        [("!Sample_characteristics_ch1", ["colon"] * 4), ("!Sample_characteristics_ch1", "aabb")],
        [("!Sample_characteristics_ch1", [f"tissue: {cell}" for cell in cells]) for cells in ("cccc", "aabb")],
        [("!Sample_characteristics_ch2", [f"sex: {sex}; state: {state}" for sex, state in ("fa", "ma", "fb", "mb")])],
        [("!Sample_treatment_protocol_ch1", "aabb")],
    ],
)
def test_every_label_of_a_series_matrix(tmp_path, fields):
    (tmp_path / "series.txt").write_text(series_matrix(fields))
    assert read(tmp_path / "series.txt").dataset["label"].values.tolist() == [*"aabb"]
    by_title = write(tmp_path / "counts.txt", [("GeneID", GENES), *each("{}")])
    assert_whole(read(by_title, series_matrix(fields, rows=False)), labels="aabb")
    names = [f"GSM{number}_lane1" for number in range(4)]
    write_samples(tmp_path / "raw", "two columns", names)
    assert_whole(read(tmp_path / "raw", series_matrix(fields, rows=False)), names, "aabb")


def test_a_geo_dataset(tmp_path):
    subsets = "".join(
        f"^SUBSET = GDS1_{label}\n!subset_description = {label}\n"
        f"!subset_sample_id = {ids}\n!subset_type = disease state\n"
        for label, ids in (("a", "GSM0,GSM1"), ("b", "GSM2,GSM3"))
    )
    above = f"^DATABASE = Geo\n^DATASET = GDS1\n!dataset_value_type = count\n{subsets}!dataset_table_begin\n"
    columns = [("ID_REF", GENES), ("IDENTIFIER", "X"), *((f"GSM{k}", v) for k, v in enumerate(VALUES)), ("GI", 77)]
    path = write(tmp_path / "GDS1_full.soft", columns, above)
    with pytest.raises(InputError, match="truncated"):
        read(path)
    path.write_text(path.read_text() + "!dataset_table_end\n")
    assert_whole(read(path, label="disease state"), [f"GSM{k}" for k in range(4)], "aabb")


def test_row_numbers_before_the_names(tmp_path):
    wide = pd.DataFrame(VALUES, columns=GENES)
    wide.insert(0, "ModelID", NAMES)
    wide.to_csv(tmp_path / "wide.csv")
    assert_whole(read(tmp_path / "wide.csv", LABELS), labels="aabb")


@pytest.mark.parametrize("epoch", [openpyxl.utils.datetime.WINDOWS_EPOCH, openpyxl.utils.datetime.MAC_EPOCH])
def test_a_number_that_is_only_styled_as_a_date(tmp_path, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in [["gene", *NAMES], *zip(GENES, *VALUES, strict=True)]:
        book.active.append(row)
    for cell in ("C9", "E20"):
        book.active[cell].number_format = "d-mmm"
    book.save(tmp_path / "m.xlsx")
    assert_whole(read(tmp_path / "m.xlsx"))
    book.active["B3"] = datetime.date(2024, 5, 1)  # typed as 1.5
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(InputError, match="row 3, column 'A': '2024-05-01' is not a number"):
        read(tmp_path / "m.xlsx")


def test_parquet_and_text_that_is_named_as_a_workbook(tmp_path):
    frame = pd.DataFrame(VALUES.T, pd.Index(GENES, name="gene"), NAMES)
    frame.to_parquet(tmp_path / "indexed.parquet")
    frame.reset_index().to_parquet(tmp_path / "plain.parquet", index=False)
    frame.to_csv(tmp_path / "text.xls", sep="\t")
    for name in ("indexed.parquet", "plain.parquet", "text.xls"):
        assert_whole(read(tmp_path / name))


@pytest.mark.parametrize("name", ["matrix.rds", "frame.rds", "sparse.rds", "dgelist.rds", "both.RData"])
def test_what_r_saves(name):
    folder = Path(__file__).with_name("r")
    has_labels = name.startswith(("dgelist", "both"))
    assert_whole(read(folder / name, None if has_labels else folder / "samples.rds"), labels="aabb")


def write_tenx(folder, values, prefix=""):
    folder.mkdir(parents=True, exist_ok=True)
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, sparse.coo_array(np.vstack([values.T, values[:, 0]]).astype(int)))
    features = "".join(f"{gene}\tX\tGene Expression\n" for gene in GENES) + "CD3\tCD3\tAntibody Capture\n"
    (folder / f"{prefix}features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(NAMES[: len(values)]))


def test_matrix_market_and_10x(tmp_path):
    write_tenx(tmp_path / "one", VALUES)
    assert_whole(read(tmp_path / "one"))
    for name, counts in zip(NAMES, VALUES, strict=True):
        write_tenx(tmp_path / "several", np.array([counts - 1, np.ones(30)]), f"{name}_")
    assert_whole(read(tmp_path / "several"))
    stored = sparse.csc_array(VALUES.T.astype(np.int32))
    with h5py.File(tmp_path / "m.h5", "w") as file:
        arrays = {"data": stored.data, "indices": stored.indices, "indptr": stored.indptr, "shape": stored.shape}
        names = {"barcodes": NAMES, "features/id": GENES, "features/name": GENES}
        for key, array in (arrays | names | {"features/feature_type": ["Gene Expression"] * 30}).items():
            file[f"matrix/{key}"] = array if key in arrays else np.array(array, "S")
    assert_whole(read(tmp_path / "m.h5"))
    (tmp_path / "one/barcodes.tsv").write_text("A\nB\n")
    with pytest.raises(InputError, match="has 4 samples, but the file beside it names 2"):
        read(tmp_path / "one")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.CEL.gz", b"", "raw Affymetrix array"),
        ("GSE1_RAW.tar", b"", "an archive"),
        ("a.loom", b"", "save it as h5ad"),
        ("a.pkl", b"", "pickle"),
        ("a.txt", b"<!DOCTYPE html>\n<html>", "a web page"),
        ("a.txt", gzip.compress(b"gene"), r"end its name in \.gz"),
        ("a.tsv", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("GSE1_family.soft", b"^DATABASE = GeoMiame\n^SERIES = GSE1\n", "give the series matrix"),
        *((f"a.{suffix}", b"gene\tA\n", "truncated") for suffix in ("parquet", "rds", "mtx", "h5")),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("european", [False, True])
def test_a_matrix_comes_in_pieces(tmp_path, monkeypatch, european):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 1)
    values = np.random.default_rng(0).normal(size=(3000, 5)).round(3)
    frame = pd.DataFrame(values, pd.Index([f"g{number}" for number in range(3000)], name="gene"), [*"ABCDE"])
    text = frame.to_csv(**({"sep": ";", "decimal": ","} if european else {})).replace("g2000", "\ng2000")
    (tmp_path / "m.csv").write_text(text)
    pieces = [*open_table(tmp_path / "m.csv").pieces(1, 6, [0])]
    assert len(pieces) > 5
    assert_array_equal(np.hstack([piece.values[1:] for piece in pieces]), values.T)
    assert pieces[-1].row_numbers[-1] == 3002
    assert_array_equal(read(tmp_path / "m.csv").dataset["expression"], values.T)
