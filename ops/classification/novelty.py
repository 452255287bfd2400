"""Whether new samples resemble the training set at all, one by one and as a cohort."""

from dataclasses import dataclass, replace

import numpy as np

_SPREADS = 6 * 1.4826  # six robust standard deviations, in median absolute deviations
_LEAST_MARGIN = 1.25
_CLIP = 6  # one wild gene is no new class


@dataclass(frozen=True)
class Familiarity:
    distances: np.ndarray  # to the nearest class, where 1 is the limit
    shift: float  # what all new samples share and no class explains, in within-class deviations; NaN for one sample


@dataclass(frozen=True)
class ClassSummary:
    """What the checks need of the training samples, without any one of them."""

    sizes: np.ndarray
    centres: np.ndarray  # (class, gene)
    variances: np.ndarray  # within the classes
    limit: float  # the distance beyond which a sample is of no class

    @classmethod
    def of(cls, train: np.ndarray, classes: np.ndarray) -> "ClassSummary":
        """The limit comes from the training samples' distances when each is left out of its class."""
        sizes = np.bincount(classes)
        centres = np.eye(len(sizes))[classes].T @ train / sizes[:, None]
        offsets = train - centres[classes]
        summary = cls(sizes, centres, (offsets**2).sum(axis=0) / max(len(train) - len(sizes), 1), 1.0)
        known = _length(offsets * (sizes / np.maximum(sizes - 1, 1))[classes, None] / summary.spreads)
        typical = np.median(known)
        robust = typical + _SPREADS * np.median(np.abs(known - typical))
        return replace(summary, limit=float(max(robust, _LEAST_MARGIN * np.quantile(known, 0.99), 1e-12)))

    @property
    def spreads(self) -> np.ndarray:
        """Half of a typical variance is added, so that a gene which happened not to vary does not decide."""
        return np.sqrt(self.variances + (np.median(self.variances) or self.variances.mean() or 1) / 2)

    @property
    def means(self) -> np.ndarray:
        return np.average(self.centres, axis=0, weights=self.sizes)

    def of_genes(self, genes: np.ndarray) -> "ClassSummary":
        return replace(self, centres=self.centres[:, genes], variances=self.variances[genes])

    def familiarity(self, new: np.ndarray) -> Familiarity:
        """Distances are root mean squares over genes."""
        spreads = self.spreads
        distances = np.array([_length((new - centre) / spreads) for centre in self.centres])
        nearest = distances.argmin(axis=0)
        residuals = (new - self.centres[nearest]) / spreads
        shift = np.nan
        if len(new) > 1:
            shares = np.bincount(nearest, minlength=len(self.sizes)) / len(new)
            by_chance = residuals.var(axis=0, ddof=1) / len(new)
            by_chance += self.variances / spreads**2 * (shares**2 / self.sizes).sum()
            shift = np.sqrt(max((residuals.mean(axis=0) ** 2 - by_chance).mean(), 0))
        return Familiarity(distances.min(axis=0) / self.limit, float(shift))

    def recentred(self, new: np.ndarray) -> np.ndarray:
        """Each gene moved to its training mean and spread. It assumes a similar mix of classes."""
        within = self.variances * max(self.sizes.sum() - len(self.sizes), 1)
        trained = np.sqrt((within + self.sizes @ (self.centres - self.means) ** 2) / self.sizes.sum())
        spreads = new.std(axis=0)
        return self.means + (new - new.mean(axis=0)) * trained / np.where(spreads > 0, spreads, np.inf)


def _length(differences: np.ndarray) -> np.ndarray:
    return np.sqrt(np.minimum(differences**2, _CLIP**2).mean(axis=-1))
