"""Within-group and total scatter matrices as a map over row chunks and a reduction."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Scatter:
    counts: np.ndarray  # (group,)
    means: np.ndarray  # (group, feature); 0 for an empty group
    within: np.ndarray

    @classmethod
    def of_chunk(cls, values: np.ndarray, groups: np.ndarray, group_count: int) -> "Scatter":
        values = values.astype(np.float64)
        members = groups == np.arange(group_count)[:, None]
        counts = members.sum(axis=1)
        means = members @ values / np.maximum(counts, 1)[:, None]
        values -= means[groups]
        return cls(counts, means, values.T @ values)

    @classmethod
    def of(cls, values: np.ndarray, groups: np.ndarray, chunk_rows: int = CHUNK_ROWS) -> "Scatter":
        """`groups` holds each row's group number, from 0."""
        chunks = (np.s_[start : start + chunk_rows] for start in range(0, len(values), chunk_rows))
        return reduce(cls.merge, (cls.of_chunk(values[rows], groups[rows], groups.max() + 1) for rows in chunks))

    def merge(self, other: "Scatter") -> "Scatter":
        """Chan's update, which stays accurate where sums of raw squares would cancel."""
        counts = self.counts + other.counts
        other_share = other.counts / np.maximum(counts, 1)
        step = other.means - self.means
        within = self.within + other.within + (step.T * (self.counts * other_share)) @ step
        return Scatter(counts, self.means + other_share[:, None] * step, within)

    @property
    def total(self) -> np.ndarray:
        offsets = self.means - np.average(self.means, axis=0, weights=self.counts)
        return self.within + (offsets.T * self.counts) @ offsets
