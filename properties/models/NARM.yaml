# Its output ignores the padded width, and its loss is a plain softmax over the item table.
trim_padding: true

search_space:
  learning_rate: {low: 0.0003, high: 0.01, log: true}
  embedding_size: [32, 64, 128]
  hidden_size: [64, 128, 256]
  dropout_probs: [[0.25, 0.5], [0.5, 0.5], [0.1, 0.25]]
