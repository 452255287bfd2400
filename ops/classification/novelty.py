"""Whether new samples resemble the training set at all, one by one and as a cohort."""

from dataclasses import dataclass

import numpy as np

_SPREADS = 6 * 1.4826  # six robust standard deviations, in median absolute deviations
_LEAST_MARGIN = 1.25
_CLIP = 6  # one wild gene is no new class


@dataclass(frozen=True)
class Familiarity:
    distances: np.ndarray  # to the nearest class, where 1 is the limit
    shift: float  # what all new samples share and no class explains, in within-class deviations; NaN for one sample


def familiarity(train: np.ndarray, classes: np.ndarray, new: np.ndarray) -> Familiarity:
    """Distances are root mean squares over genes. The limit comes from training samples left out of their class."""
    sizes = np.bincount(classes)
    centres = np.eye(len(sizes))[classes].T @ train / sizes[:, None]
    offsets = train - centres[classes]
    variances = (offsets**2).sum(axis=0) / max(len(train) - len(sizes), 1)
    # Half of a typical variance is added, so that a gene which happened not to vary does not decide.
    spreads = np.sqrt(variances + (np.median(variances) or variances.mean() or 1) / 2)

    def length(differences: np.ndarray) -> np.ndarray:
        return np.sqrt(np.minimum((differences / spreads) ** 2, _CLIP**2).mean(axis=-1))

    known = length(offsets * (sizes / np.maximum(sizes - 1, 1))[classes, None])
    typical = np.median(known)
    limit = max(
        typical + _SPREADS * np.median(np.abs(known - typical)), _LEAST_MARGIN * np.quantile(known, 0.99), 1e-12
    )
    distances = np.array([length(new - centre) for centre in centres])
    nearest = distances.argmin(axis=0)
    residuals = (new - centres[nearest]) / spreads
    shift = np.nan
    if len(new) > 1:
        shares = np.bincount(nearest, minlength=len(sizes)) / len(new)
        by_chance = residuals.var(axis=0, ddof=1) / len(new) + variances / spreads**2 * (shares**2 / sizes).sum()
        shift = np.sqrt(max((residuals.mean(axis=0) ** 2 - by_chance).mean(), 0))
    return Familiarity(distances.min(axis=0) / limit, float(shift))


def recentred(train: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Each gene moved to its training mean and spread. It assumes a similar mix of classes."""
    spreads = new.std(axis=0)
    return train.mean(axis=0) + (new - new.mean(axis=0)) * train.std(axis=0) / np.where(spreads > 0, spreads, np.inf)
