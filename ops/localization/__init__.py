"""From features to subcellular locations."""
