epochs: 0
train_neg_sample_args: ~

k: 500        # neighbouring sessions
memory: 1.0   # a history item's weight, for each step since; 1 is plain SKNN

search_space:
  k: {low: 10, high: 1000, log: true}
  memory: {low: 0.4, high: 1.0}
