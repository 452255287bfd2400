"""From location scores to proteins that move in cancer."""
