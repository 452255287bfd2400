"""A module for each format, with `read(path, hints)`, or `recognises(text)` and `read(text, hints)`."""

# By suffix, before any of compression.
BINARY_FORMATS = {
    ".mat": "matlab",
    ".h5ad": "h5ad",
    ".h5": "tenx",
    ".mtx": "tenx",
    ".rds": "r_data",
    ".rda": "r_data",
    ".rdata": "r_data",
}
# By content, in this order. Any other table, such as Xena's or featureCounts', is `plain`.
TEXT_FORMATS = ("geo", "gct", "res", "arff", "orange")
