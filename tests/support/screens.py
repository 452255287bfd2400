"""Simulated score tables."""

import numpy as np
import pandas as pd


def null_screen(seed, proteins=300, spread=0.7, shift=0.0, images=3, patients=(3, 10), locations=3):
    """No protein moves. A small `spread` puts proteins near the boundary; `shift` is added to all cancer scores."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, spread, (proteins, 1, 1, locations))
    variability = np.sqrt(0.2 * 6 / rng.chisquare(6, truth.shape))
    parts = []
    for condition, count, offset, scale in (("normal", patients[0], 0, 1), ("cancer", patients[1], shift, 1.5)):
        by_patient = truth + offset + scale * variability * rng.normal(size=(proteins, count, 1, locations))
        scores = by_patient + rng.normal(0, 0.15, (proteins, count, images, locations))
        protein, patient, _ = np.indices(scores.shape[:3]).reshape(3, -1)
        part = pd.DataFrame(scores.reshape(-1, locations)).add_prefix("score_")
        parts.append(part.assign(protein=protein, patient=patient, condition=condition))
    return pd.concat(parts, ignore_index=True)
