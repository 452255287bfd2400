"""Grouped folds that spread each label over as many folds as it can."""

from dataclasses import dataclass

import numpy as np

Splits = list[tuple[np.ndarray, np.ndarray]]
ALWAYS_TRAINED = -1


@dataclass(frozen=True)
class Validation:
    folds: np.ndarray  # each row's fold, or ALWAYS_TRAINED
    estimable: np.ndarray  # the row is held out, and the rest of the rows hold all of its labels

    def useful_folds(self) -> list[int]:
        return np.unique(self.folds[self.estimable]).tolist()


def joined_groups(groups: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Group numbers in which rows that share a group, or a value of `twins`, are together."""
    from scipy.sparse import coo_array, csgraph

    first, second = (np.unique(values, return_inverse=True)[1] for values in (groups, twins))
    second = second + first.max() + 1
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(second.max() + 1,) * 2)
    return csgraph.connected_components(graph, directed=False)[1][first]


def plan_validation(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Validation:
    """A group whose every row has a label that no other group has cannot be tested, and always trains."""
    testable = np.isin(groups, groups[~_sole_carriers(labels, groups)])
    assigned = np.full(len(labels), ALWAYS_TRAINED)
    if testable.any():
        assigned[testable] = assign_folds(labels[testable], groups[testable], folds, seed)
    estimable = testable.copy()
    for fold in range(assigned.max() + 1):
        held_out = assigned == fold
        estimable[held_out] = ~labels[held_out][:, ~labels[~held_out].any(axis=0)].any(axis=1)
    return Validation(assigned, estimable)


def tuning_splits(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Splits:
    """Splits that test every row once. A label confined to one group can only be tuned row by row."""
    units = np.where(_sole_carriers(labels, groups), groups.max() + 1 + np.arange(len(groups)), groups)
    assigned = assign_folds(labels, units, folds, seed)
    return [((assigned != fold).nonzero()[0], (assigned == fold).nonzero()[0]) for fold in np.unique(assigned)]


def _by_group(labels: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's dense group number, and which labels each group has."""
    index = np.unique(groups, return_inverse=True)[1]
    present = np.zeros((index.max() + 1, labels.shape[1]), bool)
    np.logical_or.at(present, index, labels)
    return index, present


def _sole_carriers(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return labels @ (_by_group(labels, groups)[1].sum(axis=0) == 1)


def assign_folds(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Groups with rare labels go first, each to the fold that has least of its labels, then fewest rows."""
    index, present = _by_group(labels, groups)
    if len(present) <= folds:
        return index
    rarity = present / np.maximum(present.sum(axis=0), 1)
    sizes = np.bincount(index)
    held, rows = np.zeros((folds, labels.shape[1])), np.zeros(folds)
    assigned = np.empty(len(present), np.int64)
    for group in np.lexsort((np.random.default_rng(seed).random(len(present)), -rarity.max(axis=1))):
        crowding = (held * rarity[group] ** 2).sum(axis=1).round(12)
        fold = assigned[group] = np.lexsort((rows, crowding))[0]
        held[fold] += present[group]
        rows[fold] += sizes[group]
    return assigned[index]
