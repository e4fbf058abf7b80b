search_space:
  reg_weight: {low: 1.0, high: 10000.0, log: true}
