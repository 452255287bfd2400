"""The mathematics: arrays in, arrays out. No Dask, Zarr or file access."""
