"""Readers, Zarr stores, their schema and the output folder."""
