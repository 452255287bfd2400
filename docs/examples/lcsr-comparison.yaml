# The comparison of the LCSR-LSC paper, in tables/accuracy.tsv. Its own form has no gene weights
# and keeps 100 principal axes; the first two rows are our defaults.
genes:
  matrix: matrix.csv
  evaluate:
    folds: 10
    classifier:
      - auto
      - lcsr-lsc
      - lcsr-lsc-paper
      - lcsr-c-paper
      - src-paper
      - nnls-paper
      - lsrc-paper
      - knn:n_neighbors=1
      - svm
