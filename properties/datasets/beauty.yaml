# Amazon 2014 Beauty, as the FineRec paper (Zhang et al., SIGIR 2024) filters it: its Tables 1 and 2, and section 6.5 for d.
download:
  reviews: reviews_Beauty_5.json.gz
  items: meta_Beauty.json.gz
prepare:
  attributes: [Brand, Color, Effectiveness, Ingredients, Price, Scent, Size]
  drop_unmentioned: true
  k_core: 5
paper: {users: 15152, items: 10176, interactions: 123148}
run:
  models:
    FineRec: {attribute_size: 16}
