"""All of iLocator's features of one image, in the order DNA, texture, LBP."""

from collections.abc import Sequence

import numpy as np

from oncosift.ops.imaging.defaults import MAX_CYAN, WAVELETS
from oncosift.ops.imaging.dna import DNA_NAMES, dna_features
from oncosift.ops.imaging.lbp import LBP_NAMES, lbp_frequencies
from oncosift.ops.imaging.palette import Palette
from oncosift.ops.imaging.quality import MIN_SIDE, Rejection, judge
from oncosift.ops.imaging.stains import DEFAULT_BASIS, above_background, stain_amounts, to_levels
from oncosift.ops.imaging.texture import PLANE_NAMES, plane_texture, subband_names, subband_texture
from oncosift.ops.imaging.wavelet import Transform

# Raise this whenever a value or a verdict changes: stored features and models are keyed on it.
FEATURES_VERSION = 1


def feature_names(wavelets: Sequence[str] = WAVELETS) -> list[str]:
    subbands = [name for wavelet in wavelets for name in subband_names(wavelet)]
    return [*DNA_NAMES, *PLANE_NAMES, *subbands, *LBP_NAMES]


def measure_image(
    rgb: np.ndarray,
    wavelets: Sequence[str] = WAVELETS,
    basis: np.ndarray = DEFAULT_BASIS,
    region: np.ndarray | None = None,
    max_cyan: float = MAX_CYAN,
) -> np.ndarray | Rejection:
    """The features of an 8-bit RGB image, or the reason why it has none.

    No pixel outside the boolean `region` has any effect.
    """
    if region is not None:
        rgb, region = _cropped(rgb, region)
    height, width = rgb.shape[:2]
    if min(height, width) < MIN_SIDE or (region is not None and region.sum() < MIN_SIDE**2):
        return Rejection("tiny", f"it, or its masked region, is smaller than {MIN_SIDE} × {MIN_SIDE} pixels")
    palette = Palette.of(rgb, region)
    if rejection := judge(palette, basis, max_cyan):
        return rejection
    levels = above_background(palette, to_levels(stain_amounts(palette, basis)))
    dna, protein = palette.paint(rgb, *levels)
    if region is not None:
        dna *= region
        protein *= region
    return np.concatenate(
        [dna_features(palette, levels, dna, protein), protein_features(protein, wavelets, region)]
    ).astype(np.float32)


def protein_features(protein: np.ndarray, wavelets: Sequence[str], region: np.ndarray | None = None) -> np.ndarray:
    """The texture and LBP features of an 8-bit protein channel."""
    transform = Transform(protein)
    subbands = [subband_texture(transform, wavelet, region) for wavelet in wavelets]
    return np.concatenate([plane_texture(protein), *subbands, lbp_frequencies(protein, region)])


def _cropped(rgb: np.ndarray, region: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    rows, columns = np.flatnonzero(region.any(axis=1)), np.flatnonzero(region.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else np.s_[:0, :0]
    return rgb[box], None if region[box].all() else region[box]
