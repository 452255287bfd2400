"""Gene networks, and signals on them."""
