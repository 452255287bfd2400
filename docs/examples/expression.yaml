# From a GEO series matrix to edges, genes and paired tests. The names fit GSE14520 on GPL571.
genes:
  matrix: GSE14520-GPL571_series_matrix.txt.gz
  label: Tissue
  patient: Individual
  patient_pattern: "(.*)[AB]$"
  network:
  select:
    count: 20
  compare:
    reference: Liver Non-Tumor Tissue
