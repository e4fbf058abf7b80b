epochs: 0
train_neg_sample_args: ~

decay: 0.95   # a pair g steps apart counts decay^(g - 1)
back: 0.5     # the share of that which counts in the other direction
power: 0.0    # how far a candidate's popularity is divided out
memory: 0.9   # a history item's weight, for each step since

choose_on_validation:
  decay: [0.7, 0.95]
  back: [0.5, 1.0]
  power: [0.0, 0.2]
  memory: [0.6, 0.9]

search_space:
  decay: {low: 0.5, high: 1.0}
  back: {low: 0.0, high: 1.0}
  power: {low: 0.0, high: 0.5}
  memory: {low: 0.4, high: 1.0}
