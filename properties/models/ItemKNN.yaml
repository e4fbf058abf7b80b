epochs: 0
train_neg_sample_args: ~

# RecBole's own defaults.
k: 100               # neighbours of an item
shrink: 0.0          # discounts a similarity that rests on few users
knn_method: item     # or user
similarity: cosine   # or, on ratings, euclidean (the age paper's) or pearson

search_space:
  k: {low: 10, high: 1000, log: true}
  shrink: [0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0]
