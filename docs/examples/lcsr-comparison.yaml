# The comparison of the LCSR-LSC paper, in tables/accuracy.tsv. Its own form has no gene weights
# and keeps 100 principal axes; the first two rows are our defaults.
genes:
  matrix: matrix.csv
  evaluate:
    folds: 10
    classifier:
      - auto
      - lcsr-lsc
      - lcsr-lsc:gene_weights=false:components=100
      - lcsr-c:gene_weights=false:components=100
      - src:gene_weights=false:components=100
      - nnls:gene_weights=false:components=100
      - lsrc:gene_weights=false:components=100
      - knn:n_neighbors=1
      - svm
