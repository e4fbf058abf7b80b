epochs: 0
train_neg_sample_args: ~
