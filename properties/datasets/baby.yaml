# All of Amazon 2014 Baby, under the protocol of Alkan and Daly's age profiling paper (section 4.2).
download:
  reviews: reviews_Baby.json.gz
  items: meta_Baby.json.gz
prepare:
  k_core: 4
run:
  split: ratio
  split_ratio: [0.72, 0.08, 0.2]  # the last tenth of the paper's training share is for validation
  min_rating: 3
  refit: true
  metrics: [NDCG, MAP, Precision, Recall]
  topk: [10]
  valid_metric: NDCG@10
