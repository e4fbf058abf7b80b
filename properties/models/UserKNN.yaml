epochs: 0
train_neg_sample_args: ~

k: 500               # neighbours of a user
shrink: 0.0          # discounts a similarity that rests on few items
similarity: cosine   # or, on ratings, pearson (the age paper's) or euclidean

search_space:
  k: {low: 10, high: 1000, log: true}
  shrink: [0.0, 1.0, 3.0, 10.0, 30.0, 100.0]
