# The comparison of the LGNMF paper, in tables/accuracy.tsv: the NMF family under kNN on half splits,
# on all genes as in the paper, and on 50 genes selected inside the training half.
genes:
  matrix: matrix.csv
  evaluate:
    validation: half
    repeats: 10
    selector: [none, pairs]
    reducer: [nmf, gnmf, rgnmf, lgnmf]
    rank: [3, 20]
    classifier: knn
