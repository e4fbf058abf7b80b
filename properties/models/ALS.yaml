epochs: 0
train_neg_sample_args: ~

feedback: purchases    # or ratings: the age paper's ALS-WR
embedding_size: 128
iterations: 10
alpha: 20.0            # purchases: a bought item's weight, against 1 for any other
regularization: 30.0   # purchases: the penalty on each factor's squared length
rating_penalty: 0.065  # ratings: the same, for each of its ratings

search_space:
  embedding_size: [32, 64, 128, 256]
  alpha: {low: 2.0, high: 200.0, log: true}
  regularization: {low: 1.0, high: 1000.0, log: true}
