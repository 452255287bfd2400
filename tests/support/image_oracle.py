"""iLocator's features straight from their definitions, in plain NumPy, SciPy and PyWavelets."""

import warnings

import numpy as np
import pywt
from scipy.ndimage import distance_transform_edt
from skimage.filters import threshold_otsu

BASIS = np.array([[57.115826, 56.540928, 42.491489], [43.695633, 55.627750, 64.184570]])
DIRECTIONS = [(0, 1), (1, 0), (1, -1), (1, 1)]
NEIGHBOURS = [(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)]


def rounded(values):
    return np.floor(values + 0.5).astype(int)


def unmix(rgb, basis=BASIS):
    amounts = (255.0 - rgb) @ np.linalg.pinv(basis)
    levels = rounded(255 * (amounts - amounts.min()) / np.ptp(amounts))
    return [np.maximum(plane - np.bincount(plane.ravel()).argmax(), 0) for plane in np.moveaxis(levels, 2, 0)]


def cyan_score(rgb):
    planes = unmix(rgb, np.vstack([BASIS, [244, 144, 153]]))
    cyan = rounded(planes[2] * 255 / np.max(planes)).astype(np.uint8)
    return cyan[cyan > threshold_otsu(cyan)].mean()


def cooccurrence(plane, dy, dx):
    padded = np.pad(plane, 1)
    neighbour = padded[1 + dy : padded.shape[0] - 1 + dy, 1 + dx : padded.shape[1] - 1 + dx]
    both = (plane > 0) & (neighbour > 0)
    counts = np.zeros((32, 32))
    np.add.at(counts, (plane[both], neighbour[both]), 1)
    return counts + counts.T


def entropy(q):
    return -(q * np.log2(q + 1e-9)).sum()


def statistics(counts):
    if not counts.any():
        return np.zeros(13)
    p = counts / counts.sum()
    i, j = np.indices(p.shape)
    m = p.sum(axis=1)
    mean = (i * p).sum()
    variance = ((i - mean) ** 2 * p).sum()
    s, d = np.bincount((i + j).ravel(), p.ravel()), np.bincount(abs(i - j).ravel(), p.ravel())
    ks, kd = np.arange(len(s)), np.arange(len(d))
    varies = np.count_nonzero(m) > 1
    return np.array(
        [
            (p**2).sum(),
            kd**2 @ d,
            ((i * j * p).sum() - mean**2) / variance if varies else 0,
            variance,
            (p / (1 + (i - j) ** 2)).sum(),
            ks @ s,
            (ks - entropy(s)) ** 2 @ s,
            entropy(s),
            entropy(p),
            (kd - kd @ d) ** 2 @ d,
            entropy(d),
            (entropy(p) + (p * np.log2(np.outer(m, m) + 1e-9)).sum()) / entropy(m) if varies else 0,
            np.sqrt(abs(1 - np.exp(-2 * (entropy(np.outer(m, m)) - entropy(p))))) if varies else 0,
        ]
    )


def haralick(plane):
    present = np.ix_(np.unique(plane), np.unique(plane))
    a, b, c, d = (statistics(cooccurrence(plane, *direction)[present]) for direction in DIRECTIONS)
    return np.concatenate([a + b, c + d]) / 2


def subbands(protein, wavelet):
    # Taps of ±1/2 keep Haar exact in floating point, so that its ties round as they do on paper.
    exact_haar = pywt.Wavelet("exact", np.sign(pywt.Wavelet("db1").filter_bank) / 2)
    with warnings.catch_warnings(action="ignore"):
        levels = pywt.wavedec2(protein.astype(float), exact_haar if wavelet == "db1" else wavelet, "symmetric", 10)
    features = []
    for level, bands in zip(range(10, 0, -1), levels[1:], strict=True):
        for band in bands:
            features.extend(haralick(rounded(31 * (band - band.min()) / (np.ptp(band) or 1))))
        features.extend(np.sqrt((band**2).mean()) * (2**level if wavelet == "db1" else 1) for band in bands)
    return np.array(features)


def lbp(plane):
    height, width = plane.shape
    codes = sum(
        (plane[1 + dy : height - 1 + dy, 1 + dx : width - 1 + dx] >= plane[1:-1, 1:-1]) << bit
        for bit, (dy, dx) in enumerate(NEIGHBOURS)
    )
    return np.bincount(codes.ravel(), minlength=256) / codes.size


def dna_features(dna, protein):
    in_dna, in_protein = (plane > threshold_otsu(plane.astype(np.uint8)) for plane in (dna, protein))
    both = in_dna & in_protein
    distance = distance_transform_edt(~in_dna)[in_protein].mean()
    area = in_protein.sum()
    return np.array([area / in_dna.sum(), both.sum() / area, protein[both].sum() / protein.sum(), distance])


def features(rgb, wavelet):
    dna, protein = unmix(rgb)
    plane = haralick(rounded(31 * protein / protein.max()))
    return np.concatenate([dna_features(dna, protein), plane, subbands(protein, wavelet), lbp(protein)])
