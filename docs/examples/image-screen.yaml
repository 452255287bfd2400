# The whole chain: learn from the normal images that have `locations`, score every image with a
# model that never saw its protein, and compare each cancer with its normal tissue.
seed: 0
images:
  sheet: sheet.csv
  features:
    wavelets: [db1, db4, db8]
    keep_tiles: false
  train:
  predict:
  screen:
    fdr: 0.05
