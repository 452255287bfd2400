"""From raw expression values to a log scale fit for analysis."""
