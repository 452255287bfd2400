"""A matrix with its classes, patients and symbols, from any file or store, as the `expression` group."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.storage.errors import InputError
from oncosift.storage.held import FileList, Held
from oncosift.storage.matrices import design, formats, samples, vocabulary
from oncosift.storage.matrices.formats import per_sample, plain
from oncosift.storage.matrices.matrix import Hints, Matrix, Orientation, distinct_names
from oncosift.storage.matrices.side_tables import open_side_table, read_cls, read_rows
from oncosift.storage.matrices.symbols import DATE, sum_transcripts, symbols_of
from oncosift.storage.stores.store import Store
from oncosift.storage.tables.delimited import DelimitedText
from oncosift.storage.tables.pieces import Skipped
from oncosift.storage.tables.reading import open_table

GROUP = "expression"
_CHUNK_GENES = 1024
_REMEMBERED = ("scale", "normalize", "missing", "cells", "batch")


@dataclass(frozen=True)
class MatrixSource:
    """A matrix and what the user has said about it."""

    matrix: Path
    samples: Path | None = None
    label: str | None = None
    patient: str | None = None
    patient_pattern: str | None = None
    batch: str | None = None
    genes_in: Orientation | None = None
    layer: str | None = None
    symbols: Path | str | None = None
    cells: str | None = None
    missing: str | None = None
    scale: str | None = None
    normalize: str | None = None
    annotations: tuple[str, ...] = ()  # columns that the study names as describing samples
    classes: tuple[str, ...] = ()  # that the study names


@dataclass(frozen=True)
class Expression:
    dataset: xr.Dataset
    notes: list[str]
    skipped: list[Skipped]

    def annotations(self) -> pd.DataFrame:
        return _frame(self.dataset, "sample")

    def stated(self, option: str) -> str | None:
        """What the user has said, now or when the store was imported."""
        return self.dataset.attrs["stated"].get(option)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.dataset.attrs, sort_keys=True).encode())
        for _, variable in sorted(self.dataset.variables.items(), key=lambda item: str(item[0])):
            values = variable.to_numpy()
            if values.dtype == object:
                digest.update(repr(values.tolist()).encode())
            else:
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()[:32]

    def write(self, store: Store) -> None:
        store.write(GROUP, GROUP, self.dataset, {"gene": _CHUNK_GENES})


def store_of(path: Path) -> Path | None:
    """The results store that a path is or holds, if any."""
    if isinstance(path, Held | FileList) or not path.is_dir():
        return None
    if (path / "results.zarr").is_dir():
        return path / "results.zarr"
    return path if path.suffix == ".zarr" or (path / "zarr.json").exists() else None


def read_expression(source: MatrixSource) -> Expression:
    path, stored = source.matrix, _open_store(source.matrix)
    matrix = _with_sample_tables(source, stored)
    if stored is None:
        _shorten_paths(matrix)
    stated = _stated(source, stored)
    labels = design.labels_of(matrix, source.label or stated.get("label"), source.classes, path)
    label_column = None if labels is None else str(labels.name)
    if labels is not None and stored is None:
        design.drop_class_codes(matrix, labels)
    patients, patients_from = _patients(matrix, source, stored, label_column)
    symbols = _symbols(matrix, source, stored)
    dataset = xr.Dataset(
        {
            "expression": (("sample", "gene"), matrix.values),
            "sample_annotations": (("sample", "sample_field"), matrix.samples.to_numpy(object)),
            "gene_annotations": (("gene", "gene_field"), matrix.genes.to_numpy(object)),
        },
        {
            "sample": _distinct(matrix.samples.index, "sample", matrix),
            "gene": _distinct(matrix.genes.index, "gene", matrix),
            "sample_field": matrix.samples.columns.to_numpy(object),
            "gene_field": matrix.genes.columns.to_numpy(object),
            "label": ("sample", np.full(len(patients), "", object) if labels is None else labels.to_numpy(object)),
            "patient": ("sample", patients),
            "symbol": ("gene", symbols),
        },
        {
            "label_column": label_column,
            "batch_column": design.batch_column(matrix.samples, stated.get("batch"), label_column, path),
            "patients_from": patients_from,
            "named_samples": matrix.named_samples,
            "named_genes": matrix.named_genes,
            "natural_log": bool(matrix.natural_log),
            "scale_hint": matrix.scale_hint,
            "stated": stated,
        },
    )
    return Expression(dataset, matrix.notes, matrix.skipped)


def _with_sample_tables(source: MatrixSource, stored: xr.Dataset | None) -> Matrix:
    paths = _sample_tables(source)
    tables = [open_side_table(path) for path in paths]
    classes = read_cls(tables[0]) if len(tables) == 1 else None
    rows = [read_rows(table) for table in tables] if classes is None else []
    hints = Hints(
        source.label,
        source.genes_in,
        source.layer,
        (*source.annotations, *filter(None, [source.patient, source.batch])),
        frozenset().union(*map(samples.listed_names, rows)),
        by_position=classes is not None,
    )
    matrix = _read_files(source.matrix, hints, paths) if stored is None else _from_store(stored)
    if not matrix.values.size:
        raise InputError(f"{source.matrix} holds no measurements")
    if stored is None:
        in_names = vocabulary.scale_in_names(source.matrix.name, matrix.genes.index)
        # A format says what was measured, and a file's name may say what was done to it since.
        matrix.scale_hint = in_names if in_names == "z-score" else matrix.scale_hint or in_names
    if classes is not None:
        samples.join_by_position(matrix, pd.DataFrame({"class": classes}), paths[0])
    for path, table in zip(paths, rows, strict=False):
        samples.join_table(matrix, table, path)
    return matrix


def _sample_tables(source: MatrixSource) -> list[Path]:
    """Those that were given; without any, the GDC's sample sheet in a folder of its files."""
    if source.samples is not None:
        return [*source.samples] if isinstance(source.samples, FileList) else [source.samples]
    is_folder = not isinstance(source.matrix, FileList) and source.matrix.is_dir()
    sheets = [*source.matrix.glob("gdc_sample_sheet*.tsv")] if is_folder else []
    return sheets if len(sheets) == 1 else []


def _read_files(path: Path, hints: Hints, sample_tables: list[Path]) -> Matrix:
    if isinstance(path, Held):
        return import_module(f"{formats.__name__}.objects").read(path, hints)
    if isinstance(path, FileList):
        files = [found for item in path for found in (per_sample.files_in(item, []) if item.is_dir() else [item])]
    elif path.is_dir():
        files = per_sample.files_in(path, sample_tables)
    elif "*" in str(path) and not path.exists():
        root = next(folder for folder in path.parents if "*" not in str(folder))
        files = sorted(root.glob(str(path).removeprefix(str(root)).lstrip("/")))
    else:
        files = [path] if path.exists() else []
    if not files:
        raise InputError(f"cannot read {path}: there is no such file")
    return _read_file(files[0], hints) if len(files) == 1 else per_sample.read(path, files, hints)


def _read_file(path: Path, hints: Hints) -> Matrix:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if name := formats.BINARY_FORMATS.get(suffix):
        return import_module(f"{formats.__name__}.{name}").read(path, hints)
    table = open_table(path, sheet=hints.layer)
    if isinstance(table, DelimitedText):
        table = table.with_rows_on_one_line()
        if files := per_sample.files_listed(table):
            return per_sample.read(path, files, hints)
        for name in formats.TEXT_FORMATS:
            if (reader := import_module(f"{formats.__name__}.{name}")).recognises(table):
                return reader.read(table, hints)
    return plain.read(table, hints)


def _open_store(path: Path) -> xr.Dataset | None:
    if (found := store_of(path)) is None:
        return None
    store = Store.open(found, "results")
    if GROUP not in store.groups():
        raise InputError(f"{store.path} holds no expression matrix")
    return store.read(GROUP)


def _frame(dataset: xr.Dataset, axis: str) -> pd.DataFrame:
    names, fields = (pd.Index(dataset[name].to_numpy(), dtype=str) for name in (axis, f"{axis}_field"))
    return pd.DataFrame(dataset[f"{axis}_annotations"].to_numpy(), names, fields, dtype=str)


def _from_store(stored: xr.Dataset) -> Matrix:
    names = ("label_column", "named_samples", "named_genes", "natural_log", "scale_hint")
    settings = {name: stored.attrs[name] for name in names}
    return Matrix(stored["expression"].to_numpy(), _frame(stored, "sample"), _frame(stored, "gene"), **settings)


def _stated(source: MatrixSource, stored: xr.Dataset | None) -> dict[str, str]:
    """What a store must remember, and cannot show by its contents. What is said now replaces what was said then."""
    stated = {} if stored is None else dict(stored.attrs["stated"])
    stated |= {name: getattr(source, name) for name in (*_REMEMBERED, "patient") if getattr(source, name)}
    if source.label or source.samples:
        stated.pop("label", None)
    return stated | ({"label": design.NONE} if source.label == design.NONE else {})


def _shorten_paths(matrix: Matrix) -> None:
    """featureCounts names a sample by the path of its alignments, and DIA-NN by that of its spectra."""
    short = matrix.samples.index.map(lambda name: re.sub(r"(?i).*[/\\](.+)\.(?:bam|sam|raw|mzml)$", r"\1", name))
    if short.is_unique:
        matrix.samples.index = short


def _patients(
    matrix: Matrix, source: MatrixSource, stored: xr.Dataset | None, label_column: str | None
) -> tuple[np.ndarray, str]:
    """Each sample's patient or "", and where they came from."""
    names = matrix.samples.index
    if source.patient == design.NONE:
        return np.full(len(names), "", object), ""
    if source.patient is not None:
        patients = design.stated_patients(matrix.samples, source.patient, source.patient_pattern, source.matrix)
        return patients.to_numpy(object), f"the column '{source.patient}'"
    if stored is not None and "patient" in stored.attrs["stated"]:
        patients = stored["patient"].to_series().reindex(names, fill_value="")
        return patients.to_numpy(object), stored.attrs["patients_from"]
    return design.evident_patients(matrix.samples, label_column, source.matrix)


def _symbols(matrix: Matrix, source: MatrixSource, stored: xr.Dataset | None) -> np.ndarray:
    if source.symbols is not None:
        symbols = symbols_of(matrix, source.symbols)
        if matrix.scale_hint in ("counts", "tpm") and vocabulary.look_like_transcripts(matrix.genes.index):
            symbols = sum_transcripts(matrix, symbols)
        return symbols.to_numpy(object)
    names = (matrix.genes.index if stored is None else stored["symbol"]).to_numpy().astype(object)
    if dates := pd.Index(names, dtype=str).str.fullmatch(DATE).sum():
        matrix.notes.append(f"{dates} gene names look like dates, as a spreadsheet leaves MARCH1 or SEPT2.")
    return names


def _distinct(names: pd.Index, kind: str, matrix: Matrix) -> np.ndarray:
    if names.has_duplicates:
        repeated = names[names.duplicated()]
        matrix.notes.append(f"{len(repeated):,} {kind} names repeat an earlier one, such as '{repeated[0][:60]}'.")
    return distinct_names(names).to_numpy(object)
