# The comparison of the iLocator paper, in tables/comparison.tsv: binary relevance against chains,
# with and without LBP, each wavelet and their ensemble, single- against multi-label images.
# Put this file beside your sheet, or give the sheet's path from this file's folder.
images:
  sheet: sheet.csv
  compare:
    preset: paper
    group_by: protein
