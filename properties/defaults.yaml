# RecBole options. A model's own file, a preset, --config_files and flags each override what comes before.

# The least that RecBole needs to read a prepared dataset. --protocol=recbole adds nothing else.
any_protocol:
  load_col:
    inter: [user_id, item_id, rating, timestamp]
    item: [item_id, categories]
  # An item needs no record in the item file.
  filter_inter_by_user_or_item: false

fair_protocol:
  metrics: [Hit, NDCG]
  topk: [10, 20]
  metric_decimal_place: 6
  stopping_step: 5
  # RecBole's "[0,inf)" filters nothing either, but slowly.
  user_inter_num_interval: ~
  item_inter_num_interval: ~

fair_protocol_by_type:
  sequential:
    train_batch_size: 512
  # Click-through models expect labelled negatives, and reviews have none.
  context:
    train_neg_sample_args: {distribution: uniform, sample_num: 1}

# For --tune, where a model's file has no search_space of its own.
search_space:
  learning_rate: {low: 0.0003, high: 0.01, log: true}
  weight_decay: [0.0, 0.000001, 0.00001, 0.0001]
