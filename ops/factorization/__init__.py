"""The NMF family."""
