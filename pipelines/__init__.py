"""The study, its stages as Dask graphs, and the command line."""
