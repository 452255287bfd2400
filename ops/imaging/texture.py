"""Co-occurrence statistics and energies of the protein channel and its wavelet sub-bands."""

import numpy as np

from oncosift.ops.compiled import kernel
from oncosift.ops.imaging.cooccurrence import LEVELS
from oncosift.ops.imaging.haralick import HARALICK_NAMES, haralick
from oncosift.ops.imaging.wavelet import DEPTH, Details, Transform

PLANE_NAMES = tuple(f"texture_{name}" for name in HARALICK_NAMES)
_BANDS = "hvd"
_TOP = LEVELS - 1


def subband_names(wavelet: str) -> list[str]:
    one_level = [f"{band}_{name}" for band in _BANDS for name in HARALICK_NAMES]
    one_level += [f"{band}_energy" for band in _BANDS]
    return [f"{wavelet}_level{level}_{name}" for level in range(DEPTH, 0, -1) for name in one_level]


def plane_texture(protein: np.ndarray) -> np.ndarray:
    """The 26 statistics of the channel itself."""
    return haralick(_quantised(protein, np.float32(0), np.float32(protein.max())))


def subband_texture(transform: Transform, wavelet: str, region: np.ndarray | None = None) -> np.ndarray:
    """The 810 sub-band features, from level 10 down to 1."""
    return np.concatenate([_level_texture(details, region) for details in transform.levels(wavelet)][::-1])


def _level_texture(details: Details, region: np.ndarray | None) -> np.ndarray:
    shape = details.bands.shape[1:]
    inside = None if region is None else _shrunk(region, shape)
    spans = details.highs - details.lows
    spans[spans <= details.noise] = 0
    features = []
    for band, low, span in zip(details.bands, details.lows, spans, strict=True):
        plane = _quantised(band, low, span)
        features.append(haralick(plane if inside is None else plane * inside))
    area = shape[0] * shape[1] if inside is None else max(np.count_nonzero(inside), 1)
    energies = np.sqrt(details.squares / area)
    energies[energies <= details.noise] = 0
    return np.concatenate([*features, details.unit * energies])


def _shrunk(region: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(region.shape, shape, strict=True))
    return region[rows][:, columns]


def _quantised(values: np.ndarray, low: np.floating, span: np.floating) -> np.ndarray:
    if span == 0:
        return np.zeros(values.shape, np.uint8)
    levels = np.empty(values.shape, np.uint8)
    _quantise(values.reshape(-1), low, span, type(span)(_TOP), levels.reshape(-1))
    return levels


@kernel
def _quantise(values: np.ndarray, low: np.floating, span: np.floating, top: np.floating, out: np.ndarray) -> None:
    # A true division lands exactly on Haar's many ties; a product with 1 / span would not.
    for i in range(len(values)):
        out[i] = np.int32(top * (values[i] - low) / span + np.float32(0.5))
