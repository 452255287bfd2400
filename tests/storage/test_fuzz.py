"""Damaged files, from a seed. A reader may take one or refuse it in words, but must not fail in any other way."""

import gzip
import os
import random
import re
import traceback

import pytest
import slides
from web import entry

from oncosift.pipelines.loading import load_study
from oncosift.storage.errors import InputError
from oncosift.storage.fetching.atlas.entries import parse_entries
from oncosift.storage.fetching.gene_lists import read_gene_list
from oncosift.storage.fetching.geo.platforms import read_symbols
from oncosift.storage.fetching.geo.series import read_series
from oncosift.storage.held import FileList
from oncosift.storage.images.files import UnreadableImageError
from oncosift.storage.images.outlines import Outlines
from oncosift.storage.images.scores import read_scores
from oncosift.storage.images.sheet import read_sheet
from oncosift.storage.images.slides.fields import Slide
from oncosift.storage.images.sources import ImageFiles
from oncosift.storage.images.survey import Limits
from oncosift.storage.matrices.expression import MatrixSource, read_expression

ROUNDS = int(os.environ.get("ONCOSIFT_TEST_FUZZ", 40))
ODD = [
    *"\t\n\r,;|\"' #!@{}[]:?%\\\0",
    "",
    "NA",
    "-1",
    "0",
    "1e999",
    "9" * 30,
    "null",
    "²",
    "\ufeff",
    "\x85",
    "é",
    "x" * 300,
]
ROWS = "g1\t1.5\t2\t3\ng2\t4\tNA\t6\ng3\t7\t8\t9.25\n"
PLAIN = "gene\tA\tB\tC\n" + ROWS
GEO = (
    '!Series_title\t"t"\n!Sample_title\t"a"\t"b"\t"c"\n'
    '!Sample_characteristics_ch1\t"class: x"\t"class: y"\t"class: x"\n'
    f'!series_matrix_table_begin\n"ID_REF"\t"A"\t"B"\t"C"\n{ROWS}!series_matrix_table_end\n'
)


def matrix(path):
    return read_expression(MatrixSource(path))


def renamed(name):
    return lambda path: matrix(path.replace(path.with_name(name)))


def beside_a_matrix(key):
    def read(path):
        path.with_name("matrix.tsv").write_text(PLAIN)
        return read_expression(MatrixSource(path.with_name("matrix.tsv"), **{key: path}))

    return read


def sheet(path):
    path.with_name("a.png").touch()
    read_sheet(path).table.finish()


def series(path):
    path.write_bytes(gzip.compress(path.read_bytes()))
    return read_series(path)


READERS = {
    "plain": (matrix, PLAIN),
    "samples in rows": (matrix, "id,g1,g2,class\nA,1,2.5,x\nB,3,4,y\nC,5,6,x\n"),
    "gct": (matrix, "#1.3\n2\t2\t1\t1\nid\tsymbol\tA\tB\nclass\tna\tx\ty\ng1\tp\t1\t2\ng2\tq\t3\t4\n"),
    "res": (matrix, "Description\tAccession\tA\t\tB\t\n\t\ta\t\tb\n2\nd\tg1\t1\tP\t2\tA\nd\tg2\t3\tP\t4\tM\n"),
    "geo": (matrix, GEO),
    "arff": (
        matrix,
        "@relation r\n@attribute 'g 1' real\n@attribute b numeric\n@attribute c {x,y}\n@data\n1,2,x\n3,?,y\n",
    ),
    "orange": (matrix, "g1\tg2\tkind\nc\tcontinuous\td\n\t\tclass\n1\t2\tx\n3\t4\ty\n"),
    "gds": (
        matrix,
        "^DATASET = G\n^SUBSET = s\n!subset_description = x\n!subset_sample_id = GSM1,GSM2\n!subset_type = t\n"
        f"#GSM1 = Value for GSM1: a\n!dataset_table_begin\nID_REF\tGSM1\tGSM2\tGSM3\n{ROWS}!dataset_table_end\n",
    ),
    "firehose": (matrix, f"Hybridization REF\tA\tA\tB\ngene_id\traw_count\tTPM\traw_count\n{ROWS}"),
    "maxquant": (
        matrix,
        "Protein IDs\tLFQ intensity A\tLFQ intensity B\tPeptides A\tReverse\n" + ROWS.replace("3\n", "3\t+\n"),
    ),
    "salmon": (lambda path: matrix(FileList([path, path])), "Name\tLength\tTPM\tNumReads\n" + ROWS),
    "matrix market": (renamed("m.mtx"), "%%MatrixMarket matrix coordinate integer general\n3 2 2\n1 1 5\n3 2 7\n"),
    "series as samples": (beside_a_matrix("samples"), GEO.replace("!Sample_title", "!Sample_geo_accession")),
    "clinical": (beside_a_matrix("samples"), "#a\tb\n#1\t1\nPATIENT_ID\tSAMPLE_ID\nP\tA\nP\tB\nQ\tC\n"),
    "sample table": (beside_a_matrix("samples"), "sample,class,age\nA,x,1\nB,y,2\nC,x,3\n"),
    "cls": (beside_a_matrix("samples"), "3 2 1\n# x y\n0 1 0\n"),
    "symbols": (beside_a_matrix("symbols"), "probe\ttitle\tsymbol\ng1\tt\tP\ng2\tt\tQ\n"),
    "sheet": (
        sheet,
        "image,protein,condition,cancer,locations,mask\na.png,P,normal,,nucleus;er,\na.png,Q,cancer,c,,a.png\n",
    ),
    "features": (sheet, "protein,locations,f1,f2\nP,nucleus,1,2.5\nQ,er,3,4\n"),
    "scores": (
        lambda path: read_scores(path, 63),
        "image,protein,condition,score_a,score_b,stained,threshold\ni,P,normal,-1,2,true,1\nj,P,cancer,,,false,inf\n",
    ),
    "gene list": (read_gene_list, "gene,note\nTP53,a\nMYC,b\n"),
    "study": (
        lambda path: load_study(str(path), None),
        "seed: 1\nimages:\n  sheet: a\n  features: {basis: default}\n"
        "  train: {costs: [1, 2]}\ngenes:\n  matrix: m\n  evaluate:\n    grids:\n      - {count: 3}\n",
    ),
    "geojson": (
        lambda path: Outlines.parse(path.read_bytes()).cut((0, 0, 50, 50), (25, 25)),
        slides.geojson(slides.feature(slides.rectangle(1, 2, 30, 40), slides.rectangle(5, 5, 9, 9))).decode(),
    ),
}
# Downloads are refused with a ValueError, which the fetcher words.
DOWNLOADS = {
    "entry": (lambda path: parse_entries(path.read_bytes(), "G"), entry(1).decode()),
    "series": (series, GEO),
    "platform": (
        lambda path: read_symbols(path, False),
        "^PLATFORM\n!platform_table_begin\nID\tgene_assignment\np\tn // S // x\n!platform_table_end\n",
    ),
}


def damaged_text(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        pieces = rng.choice([text.splitlines(True), re.findall(r"[\w.]+|\W", text), re.findall(r"[\w.]+|\W", text)])
        place, pieces = rng.randrange(len(pieces) or 1), pieces or [""]
        own = pieces[place]
        pieces[place] = rng.choice(["", own * 2, rng.choice(pieces), rng.choice(ODD), own + rng.choice(ODD)])
        text = "".join(pieces[: place if rng.random() < 0.08 else None])
    return text.encode(rng.choice(["utf-8"] * 8 + ["utf-16", "latin-1"]), "replace")


def faults(path, read, contents, refusals):
    """One example for each place that failed."""
    found = {}
    for content in contents:
        path.write_bytes(content)
        try:
            read(path)
        except refusals:
            continue
        except Exception as error:
            own = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            found.setdefault((own[-1].name, own[-1].lineno), f"{error!r}: {content[:300]}")
    return "\n".join(f"{place} {example}" for place, example in found.items())


@pytest.mark.parametrize("name", READERS | DOWNLOADS)
def test_damaged_text(name, tmp_path):
    (read, text), path, rng = (READERS | DOWNLOADS)[name], tmp_path / "file.txt", random.Random(name)
    assert faults(path, read, [text.encode()], ()) == ""
    refusals = ValueError if name in DOWNLOADS else (InputError, UnreadableImageError)
    assert faults(path, read, (damaged_text(text, rng) for _ in range(ROUNDS)), refusals) == ""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gct", "#1.3\n1\t2\t1\t999999999999\nid\ts\tA\tB\ng\tp\t1\t2\n", "declares 1 genes"),
        ("arff", "@relation r\n@data\n1,2\n", "no @attribute"),
        ("cls", "3 2 1\n# x y\n²0 1 0\n", "names 2 classes"),
        ("features", 'protein,locations,",f2\n"\tQ,er,3,:\n', "quote is not closed"),
        ("study", "genes: {matrix: m, evaluate: {grids: [{cuont: 3}]}}", "nearest valid key is 'count'"),
    ],
)
def test_damage_that_only_long_runs_meet(name, text, message, tmp_path):
    (tmp_path / "file.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        READERS[name][0](tmp_path / "file.txt")


def first_field(image):
    source, survey = ImageFiles(str(image), "").survey(Limits(10**6, 2000, 0.5))
    if survey.reason:
        raise UnreadableImageError(survey.detail)
    return (source.fields()[0] if isinstance(source, Slide) else source).load(survey.digest)


@pytest.mark.parametrize("write", [slides.write_tiff, slides.write_ome_tiff, slides.write_svs])
def test_damaged_slide_headers(write, tmp_path):
    path, rng = tmp_path / "slide.tif", random.Random(0)
    write(path, slides.tissue("nucleus", 300, 300), 0.25)
    whole = path.read_bytes()
    assert first_field(path)[0].shape == (150, 150, 3)

    def damaged():
        content = bytearray(whole)
        for _ in range(rng.choice([1, 3])):
            content[rng.randrange(-200, 500)] = rng.choice([0, 1, 255, rng.randrange(256)])
        return bytes(content)

    assert faults(path, first_field, (damaged() for _ in range(ROUNDS)), UnreadableImageError) == ""


@pytest.mark.parametrize("file", ["zarr.json", "1/zarr.json"])
def test_damaged_ome_zarr_metadata(file, tmp_path):
    store, rng = tmp_path / "slide.zarr", random.Random(0)
    slides.write_ome_zarr(store, slides.tissue("nucleus", 300, 300), 0.25)
    assert first_field(store)[0].shape == (150, 150, 3)
    text = " ".join((store / file).read_text().split())
    contents = (damaged_text(text, rng) for _ in range(ROUNDS))
    assert faults(store / file, lambda _: first_field(store), contents, UnreadableImageError) == ""
