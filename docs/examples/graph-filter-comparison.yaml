# The comparison of the C3NET graph-filter paper, in tables/accuracy.tsv: 20 genes or dimensions
# under five classifiers. The last four selectors are our default and the baselines.
genes:
  matrix: matrix.csv
  evaluate:
    folds: 5
    repeats: 2
    grids:
      - selector:
          - paper
          - paper:graph=euclidean
          - paper:graph=manhattan
          - paper:graph=correlation
          - graph
          - pairs
          - mrmr
          - anova
        classifier: &classifiers [naive-bayes, svm, random-forest, knn, lda]
      - reducer: [pca, lle]
        classifier: *classifiers
