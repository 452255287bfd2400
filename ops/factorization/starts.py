"""Where the NMF solver starts."""

import numpy as np

from oncosift.ops.factorization.solver import Factors, normalised


def leading_singular(values: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(rank, sample) vectors, values and (rank, gene) vectors, from the smaller Gram matrix."""
    if len(values) > values.shape[1]:
        right, singular, left = leading_singular(values.T, rank)
        return left, singular, right
    squares, vectors = np.linalg.eigh(values @ values.T)
    singular, left = np.sqrt(np.maximum(squares[::-1][:rank], 0)), vectors[:, ::-1][:, :rank].T
    return left, singular, left @ values / np.maximum(singular, 1e-9 * singular[0] or 1)[:, None]


def svd_start(left: np.ndarray, singular: np.ndarray, right: np.ndarray) -> Factors:
    """The larger one-signed part of each singular pair (Boutsidis and Gallopoulos 2008). Its zeros can move."""
    sizes = [
        np.linalg.norm(np.maximum(sign * left, 0), axis=1) * np.linalg.norm(np.maximum(sign * right, 0), axis=1)
        for sign in (1, -1)
    ]
    signs = np.where(sizes[0] >= sizes[1], 1, -1)[:, None]
    return normalised(np.maximum(signs * left, 0) * singular[:, None], np.maximum(signs * right, 0))


def random_start(values: np.ndarray, rank: int, rng: np.random.RandomState) -> Factors:
    """Each metagene starts near a different sample."""
    metagenes = values[rng.choice(len(values), rank, replace=False)] + values.mean() * rng.random_sample(
        (rank, values.shape[1])
    )
    return normalised(rng.random_sample((rank, len(values))) / rank, metagenes)
