# Amazon 2014 Cell Phones, as the FineRec paper (Zhang et al., SIGIR 2024) filters it: its Tables 1 and 2, and section 6.5 for d.
download:
  reviews: reviews_Cell_Phones_and_Accessories_5.json.gz
  items: meta_Cell_Phones_and_Accessories.json.gz
prepare:
  attributes: [Battery, Brand, Color, Connectivity, Performance, Price, Size]
  drop_unmentioned: true
  k_core: 5
paper: {users: 7598, items: 6208, interactions: 50140}
run:
  models:
    FineRec: {attribute_size: 16}
