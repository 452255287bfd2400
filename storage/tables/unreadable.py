"""Formats that people try and that are not read, each named with the way to one that is."""

import re
from pathlib import Path

from oncosift.storage.errors import InputError

_EXPORT = "save it as CSV or TSV"
_COUNT = "quantify the reads first, with salmon or featureCounts, say"
_BY_NAME = {
    r"tar|tgz|7z|rar": ("an archive", "unpack it, and give the folder or the file"),
    r"cel|chp": ("a raw Affymetrix array", "summarize the arrays first, with RMA, say, or use GEO's series matrix"),
    r"idat": ("a raw Illumina array", "export the intensities or beta values as a table"),
    r"gpr": ("a raw GenePix array", "make a table of log ratios first, with limma, say"),
    r"rcc": ("a raw NanoString lane", "make a table of the genes' counts first"),
    r"bam|sam|cram|fastq|fq|sra": ("a file of sequencing reads", _COUNT),
    r"vcf|bcf|maf": ("a file of variants", "give an expression matrix"),
    r"raw|mzml|mzxml|mgf|wiff": ("a file of mass spectra", "quantify them first, with MaxQuant or FragPipe, say"),
    r"loom|h5seurat|h5mu": ("a single-cell container", "save it as h5ad"),
    r"gctx": ("a GCTX file", "save it as GCT"),
    r"pkl|pickle|joblib": ("a Python pickle", "save it as Parquet or TSV, since opening a pickle can run code"),
    r"npy|npz": ("a NumPy array", "save it as a table with names, or give a DataFrame to the Python API"),
    r"sav|dta|sas7bdat|qs|fst|xlsb|numbers|sqlite|db": ("a statistics or database program's own file", _EXPORT),
    r"docx?|pptx?|rtf": ("a document", "copy its table into a spreadsheet"),
}
_BY_CONTENT = {
    rb"%PDF": ("a PDF document", "copy its table into a spreadsheet"),
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*": ("an image", "give a table"),
    rb"\x89HDF": ("an HDF5 file", "if it is AnnData's or 10x's, end its name in .h5ad or .h5"),
    rb"\x1f\x8b": ("compressed with gzip", "end its name in .gz"),
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": ("a workbook or a zip archive", "end its name in .xlsx, .xls or .zip"),
    rb"PAR1\x15": ("a Parquet file", "end its name in .parquet"),
    rb"(RDX[23]\n)?X\n\x00\x00\x00": ("an R data file", "as a matrix, end its name in .rds or .RData"),
    rb"(?i)\s*<(!doctype html|html)": ("a web page", "the download may have failed, so fetch the file again"),
    rb"\s*<\?xml": ("XML", _EXPORT),
    rb'\s*(\[\s*)?\{\s*"': ("JSON", _EXPORT),
    rb'"?File Name\W.*\.RCC': ("nSolver's export with its lanes' settings", "keep only the header and the genes' rows"),
    rb"version https://git-lfs": ("a Git LFS pointer", "fetch the real file with `git lfs pull`"),
}


def refuse_other_formats(path: Path, content: bytes | None = None) -> None:
    """By its name alone, which spares reading a large file; or by the start of its `content`."""
    if content is None:
        endings = (rf"(?i).*\.({ending})(\.(gz|bz2|xz|zst))?" for ending in _BY_NAME)
        found = (
            pair for ending, pair in zip(endings, _BY_NAME.values(), strict=True) if re.fullmatch(ending, path.name)
        )
    else:
        found = (pair for start, pair in _BY_CONTENT.items() if re.match(start, content[:200]))
    for what, remedy in found:
        raise InputError(f"{path} is {what}, which is not read as a table; {remedy}")
