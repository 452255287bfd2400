"""Constants that settings need, apart from the kernels, whose import is slow."""

WAVELETS = tuple(f"db{order}" for order in range(1, 11))
MAX_CYAN = 13.0
