"""One fit of the ensemble as plain arrays, and back. Arrays of unequal size are padded with zeros."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from oncosift.ops.localization.ensemble import Member, SvmChoice
from oncosift.ops.localization.linear import LinearSet
from oncosift.ops.localization.svm import SvmSet
from oncosift.storage.stores.schema import GROUPS

KIND = "fit"


def fit_dataset(members: Sequence[Member], choices: Sequence[SvmChoice], threshold: float) -> xr.Dataset:
    arrays = [_arrays(member, choice) for member, choice in zip(members, choices, strict=True)]
    variables = {
        name: (GROUPS[KIND].variables[name].dims.split(), _stacked([np.asarray(own[name]) for own in arrays]))
        for name in arrays[0]
    }
    return xr.Dataset({**variables, "threshold": threshold})


def _arrays(member: Member, choice: SvmChoice) -> dict[str, np.ndarray | float]:
    linear = member.linear
    return {
        "level": choice.level,
        "cost": choice.cost,
        "selected": member.selected,
        "selected_count": len(member.selected),
        "support_count": len(member.svms.support),
        **vars(member.svms),
        **(
            {}
            if linear is None
            else {
                "linear_limits": linear.limits,
                "linear_weights": linear.weights[0],
                "linear_intercepts": linear.intercepts[0],
            }
        ),
    }


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    largest = np.max([array.shape for array in arrays], axis=0)
    return np.stack([np.pad(one, [(0, gap) for gap in largest - one.shape]) if one.ndim else one for one in arrays])


def members_of(fit: xr.Dataset) -> list[Member]:
    return [_member(fit.isel(set=place)) for place in range(fit.sizes["set"])]


def _member(padded: xr.Dataset) -> Member:
    own = padded.isel(selection=slice(int(padded["selected_count"])), vector=slice(int(padded["support_count"])))
    arrays = {str(name): variable.to_numpy() for name, variable in own.variables.items()}
    svms = SvmSet(
        arrays["limits"],
        arrays["support"],
        arrays["support_labels"],
        float(arrays["gamma"]),
        arrays["coefficients"],
        arrays["intercepts"],
    )
    linear = None
    if "linear_weights" in arrays:
        linear = LinearSet(arrays["linear_limits"], arrays["linear_weights"][None], arrays["linear_intercepts"][None])
    return Member(arrays["selected"], svms, linear)
