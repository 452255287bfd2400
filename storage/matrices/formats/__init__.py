"""A module for each format, with `read(path, hints)`, or `recognises(lines)` and `read(path, lines, hints)`."""

# By suffix, before any of compression.
BINARY_FORMATS = {".mat": "matlab", ".h5ad": "h5ad", **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook")}
# By content, in this order. The last takes any table, such as Xena's or featureCounts'.
TEXT_FORMATS = ("geo", "gct", "res", "arff", "orange", "plain")
