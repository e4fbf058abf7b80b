item_attribute: categories
pretrain_stages: [pretrain]
