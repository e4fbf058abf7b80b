# Its output ignores the padded width, and its loss is a plain softmax over the item table.
trim_padding: true

search_space:
  learning_rate: {low: 0.0003, high: 0.01, log: true}
  hidden_size: [32, 64, 128]
  n_layers: [1, 2]
  hidden_dropout_prob: {low: 0.1, high: 0.7}
  attn_dropout_prob: {low: 0.1, high: 0.7}
