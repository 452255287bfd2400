"""Groups of earlier format versions, brought up to date as they are read. Their files stay as they are."""

import numpy as np
import xarray as xr


def migrated(group: xr.Dataset) -> xr.Dataset:
    for migration in (_from_version_1, _from_version_2)[group.attrs.get("format_version", 1) - 1 :]:
        group = migration(group)
    return group


def _from_version_2(group: xr.Dataset) -> xr.Dataset:
    """Version 2 remembered no options, and normalized only counts. Its gene model is fitted when it is used."""
    if group.attrs["kind"] == "expression":
        # Unless they were stated, its patients were the samples of one name.
        patients, names = group["patient"].to_numpy(), group["sample"].to_series().str.replace(r"#\d+$", "", regex=True)
        were_stated = ((patients != "") & (patients != names)).any()
        stated = {"patient": "stored"} if were_stated else {}
        return group.assign_attrs(stated=stated, patients_from="the store", scale_hint=None, batch_column=None)
    if group.attrs["kind"] == "classifier":
        normalization = {"method": "none", "tolerance": 0.0}
        return group.assign_attrs(
            steps=[], normalization=normalization, codes=[], missing_is_zero=False, summed_cells=False
        )
    return group


def _from_version_1(group: xr.Dataset) -> xr.Dataset:
    """Version 1 had texture features only, no probabilities, and never resampled an image."""
    if group.attrs["kind"] == "model":
        wavelets = group.attrs["wavelets"]
        texture = {"texture": {"settings": wavelets, "version": group.attrs["features_version"]}}
        family = np.full(group.sizes["set"], "texture" if wavelets else "table", object)
        return group.assign(family=("set", family)).assign_attrs(
            families=texture if wavelets else {},
            measuring={"wavelets": wavelets, "microns_per_pixel": "native"} if wavelets else {},
        )
    if group.attrs["kind"] == "fit":
        return group.assign(
            linear_count=("set", np.full(group.sizes["set"], group.sizes.get("column", 0))),
            calibration=(("term", "location"), np.full((2, group.sizes["location"]), np.nan)),
        )
    return group
