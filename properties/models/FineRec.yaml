attribute_size: 16       # the paper's d
min_blocks: 7            # with fewer attributes, blocks of d numbers without a graph fill up to this many
recent_items: 5          # the paper's l
max_neighbours: 32       # two-hop neighbours kept for each user and item
edge_weights: softmax    # softmax, ratio (equations 2 and 4 as printed), sum or degree
use_opinions: true
whole_reviews: false
fusion: interaction      # or mlp
hide_targets: true
dropout_prob: 0.3        # on the query
reg_weight: 5.0          # a weight decay of this, divided by the number of training reviews
averaged_epochs: 1.0     # scores use a moving average of the weights; 0 for the last weights
mixed_precision: true    # bfloat16 products in training, on a CPU that has them

train_batch_size: 512
most_batches: 512        # an epoch; beyond that the batch grows, as each passes over the whole graph
train_neg_sample_args: ~
learning_rate: 0.005
stopping_step: 2

ablations:
  whole reviews: {whole_reviews: true}
  no opinions: {use_opinions: false, edge_weights: degree}
  no diversity weighting: {edge_weights: sum}
  MLP fusion: {fusion: mlp}

search_space:
  attribute_size: [4, 8, 16, 32]
  learning_rate: {low: 0.0005, high: 0.01, log: true}
  dropout_prob: {low: 0.0, high: 0.6}
  reg_weight: {low: 0.5, high: 20.0, log: true}
