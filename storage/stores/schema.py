"""Every variable that a store may hold. It validates what is written and generates the docs' tables."""

from dataclasses import dataclass

import xarray as xr

FORMAT_VERSION = 3
_KINDS = {"text": "OUT", "float": "f", "integer": "iu", "boolean": "b"}


@dataclass(frozen=True)
class Variable:
    dims: str
    kind: str
    meaning: str
    optional: bool = False


@dataclass(frozen=True)
class Group:
    place: str
    variables: dict[str, Variable]
    about_others: str = ""  # if it may hold further arrays of numbers, under any name


_IMAGE = Variable("image", "text", "the sheet's `image`, or a feature table's row")
_LOCATION = Variable("location", "text", "the location's name")
_FEATURE = Variable("feature", "text", "the feature's name")
_PATCHES = {
    "patches": Variable("image patch dimension", "float", "each patch's embedding; too few patches are repeated", True),
    "patch_box": Variable("image patch edge", "integer", "its top, left, bottom and right in the file's pixels", True),
}

GROUPS = {
    "features": Group(
        "`results.zarr/features`",
        {
            "features": Variable("image feature", "float", "DNA, texture and LBP features, then the mean embedding"),
            **_PATCHES,
            "image": _IMAGE,
            "feature": _FEATURE,
            "position": Variable("image", "integer", "the image's place among the sheet's rows, from 0"),
            "digest": Variable("image", "text", "the digest of the image's and its mask's bytes"),
            "protein": Variable("image", "text", "the sheet's `protein`"),
            "locations": Variable("image", "text", "the sheet's `locations`, separated by `;`"),
        },
    ),
    "locations": Group(
        "`results.zarr/locations`",
        {
            "score": Variable("image location", "float", "the ensemble's score, with the boundary at zero"),
            "predicted": Variable("image location", "boolean", "the decided label set"),
            "threshold": Variable("image", "float", "the gap threshold T of the fit that scored the image"),
            "out_of_fold": Variable("image", "boolean", "that fit never saw the image's protein"),
            "probability": Variable("image location", "float", "the score, calibrated", True),
            "distance": Variable("image", "float", "from the training set; above 1 the image is unfamiliar", True),
            "patch_score": Variable("image patch location", "float", "each patch's log-odds", True),
            "patch_box": _PATCHES["patch_box"],
            "image": _IMAGE,
            "location": _LOCATION,
        },
    ),
    "files": Group(
        "`results.zarr/files`",
        {
            "digest": Variable("row", "text", "of the image in this row of `locations.tsv`"),
            "source": Variable("row", "text", "its file or URL, from which the report takes its pictures"),
            "mask_source": Variable("row", "text", "its mask's"),
            "is_slide": Variable("row", "boolean", "it was cut into fields"),
            "stored": Variable("row", "integer", "its place in the group `locations`, or −1 if it is unstained"),
        },
    ),
    "model": Group(
        "`model.zarr/model`",
        {
            "location": _LOCATION,
            "feature": _FEATURE,
            "set": Variable("set", "text", "a feature set: a wavelet, `embedding`, or `all` for a feature table"),
            "family": Variable("set", "text", "the set's family of features, or `table`"),
            "columns": Variable("set column", "integer", "the set's features, as places in `feature`, padded with −1"),
            "protein": Variable("protein", "text", "a protein that was trained on"),
            "scored_by": Variable("protein", "text", "the fit that left it out, or `final` if none could"),
        },
    ),
    "familiar": Group(
        "`model.zarr/familiar`",
        {
            "centre": Variable("feature", "float", "each feature's training mean"),
            "spread": Variable("feature", "float", "its standard deviation; infinite if it never varied"),
            "weight": Variable("feature", "float", "what makes each family count equally"),
            "axes": Variable("axis feature", "float", "the training set's leading principal axes"),
            "limit": Variable("", "float", "the distance from those axes above which an image is unfamiliar"),
        },
    ),
    "fit": Group(
        "`model.zarr/final` and `model.zarr/without_<n>`",
        {
            "threshold": Variable("", "float", "the gap threshold T"),
            "calibration": Variable("term location", "float", "slope and offset from a score to calibrated log-odds"),
            "level": Variable("set", "float", "SDA's significance level"),
            "cost": Variable("set", "float", "the SVMs' C"),
            "gamma": Variable("set", "float", "the SVMs' γ"),
            "selected_count": Variable("set", "integer", "how much of `selection` is in use; 0 for a set without SVMs"),
            "support_count": Variable("set", "integer", "how much of `vector` is in use"),
            "selected": Variable("set selection", "integer", "SDA's choice, as places in the set's columns"),
            "limits": Variable("set bound selection", "float", "each selected feature's training range"),
            "support": Variable("set vector selection", "float", "the support vectors, scaled to [−1, 1]"),
            "support_labels": Variable("set vector location", "boolean", "their labels, for the chain"),
            "coefficients": Variable("set svm vector location", "float", "signed duals: binary relevance, chain"),
            "intercepts": Variable("set svm location", "float", "the SVMs' intercepts"),
            "linear_count": Variable("set", "integer", "how much of `column` is in use; 0 without a linear model"),
            "linear_limits": Variable("set bound column", "float", "each feature's training range", True),
            "linear_weights": Variable("set column location", "float", "weights of the raw features", True),
            "linear_intercepts": Variable("set location", "float", "the linear model's intercepts", True),
        },
    ),
    "expression": Group(
        "`results.zarr/expression`",
        {
            "expression": Variable("sample gene", "float", "the values as they were read; NaN where missing"),
            "sample": Variable("sample", "text", "the sample's name; a repeated one gets `#2`"),
            "gene": Variable("gene", "text", "the gene's or probe's name; a repeated one gets `#2`"),
            "label": Variable("sample", "text", "the sample's class, or empty"),
            "patient": Variable("sample", "text", "the sample's patient, or empty"),
            "symbol": Variable("gene", "text", "the name under which the gene is reported"),
            "sample_annotations": Variable("sample sample_field", "text", "all else that is known of the samples"),
            "sample_field": Variable("sample_field", "text", "the annotation's head"),
            "gene_annotations": Variable("gene gene_field", "text", "all else that is known of the genes"),
            "gene_field": Variable("gene_field", "text", "the annotation's head"),
        },
    ),
    "classifier": Group(
        "`model.zarr/classifier`",
        {
            "gene": Variable("gene", "text", "a row of the training matrix that preparation reads"),
            "symbol": Variable("gene", "text", "its symbol"),
            "reference": Variable("gene", "float", "TMM's reference counts", True),
            "level": Variable("gene", "float", "the mean log2 that samples are shifted to; NaN if unstable", True),
            "quantiles": Variable("gene", "float", "the distribution of quantile normalization", True),
            "used": Variable("used", "integer", "the genes that the classifier sees, as places in `gene`"),
            "fill": Variable("used", "float", "what replaces their missing values"),
            "class": Variable("class", "text", "the class's name"),
            "class_size": Variable("class", "integer", "its number of training samples", True),
            "centre": Variable("class used", "float", "its mean", True),
            "variance": Variable("used", "float", "within the classes", True),
            "training": Variable(
                "sample used", "float", "before format 3, the training values in place of a fit", True
            ),
            "sample": Variable("sample", "text", "before format 3, the training sample's name", True),
            "class_number": Variable("sample", "integer", "before format 3, its place in `class`", True),
            "group": Variable("sample", "integer", "before format 3, equal for one patient's samples", True),
        },
    ),
    "step": Group(
        "`model.zarr/fitted_reducer` and `model.zarr/fitted_classifier`",
        {},
        "The fitted arrays, under their own names. The attribute `form` says how they predict, and `scalars` has the "
        "other fitted values.",
    ),
    "tile": Group(
        "`tiles.zarr/<digest>`",
        {
            "pixels": Variable("y x channel", "integer", "8-bit RGB, exactly as it was measured"),
            "region": Variable("y x", "boolean", "the mask", True),
        },
    ),
    "sheet": Group(
        "`tiles.zarr/sheet`",
        {
            "cells": Variable("row column", "text", "the sheet as it was read"),
            "row": Variable("row", "integer", "the row's number in the sheet"),
            "column": Variable("column", "text", "the column's name"),
            "digest": Variable("row", "text", "the name of the row's tile group"),
            "pixel_count": Variable("row", "integer", "the image's height × width"),
            "reason": Variable("row", "text", "why the row has no tiles, if it has none"),
            "detail": Variable("row", "text", "more about that reason"),
            "source": Variable("row", "text", "the file of a slide, whose pixels are not copied", True),
            "mask_source": Variable("row", "text", "that slide's mask", True),
        },
    ),
    "part": Group(
        "`.oncosift/cache.zarr/<settings>_<batch>`",
        {
            "features": Variable("image feature", "float", "one family's, of one batch; attributes name the images"),
            "tissue_pixels": Variable("image", "integer", "a field's weight in its slide", True),
            **_PATCHES,
        },
    ),
}


def dimensions(kind: str, name: str, count: int) -> list[str]:
    """An array that the schema does not name has dimensions of its own."""
    variable = GROUPS[kind].variables.get(name)
    return variable.dims.split() if variable else [f"{name}_{axis}" for axis in range(count)]


def validate(kind: str, dataset: xr.Dataset, partial: bool = False) -> list[str]:
    """What keeps a dataset from being a group of this kind."""
    expected = GROUPS[kind].variables
    required = [] if partial else [name for name, variable in expected.items() if not variable.optional]
    problems = [f"{name} is missing" for name in required if name not in dataset.variables]
    for name, found in dataset.variables.items():
        variable = expected.get(str(name))
        if variable is None:
            if not GROUPS[kind].about_others or found.dtype.kind not in "biuf":
                problems.append(f"{name} is not in the schema")
        elif found.dims != tuple(variable.dims.split()) or found.dtype.kind not in _KINDS[variable.kind]:
            problems.append(f"{name} should be {variable.kind} over ({variable.dims})")
    return problems


def markdown() -> str:
    lines = []
    for group in GROUPS.values():
        if group.about_others:
            lines += [f"### {group.place}", "", group.about_others, ""]
            continue
        lines += [f"### {group.place}", "", "| variable | dimensions | type | meaning |", "|---|---|---|---|"]
        for name, variable in group.variables.items():
            meaning = variable.meaning + " (optional)" * variable.optional
            lines.append(f"| `{name}` | {', '.join(variable.dims.split())} | {variable.kind} | {meaning} |")
        lines.append("")
    return "\n".join(lines)
