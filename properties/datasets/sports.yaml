# Amazon 2014 Sports, as the FineRec paper (Zhang et al., SIGIR 2024) filters it: its Tables 1 and 2, and section 6.5 for d.
download:
  reviews: reviews_Sports_and_Outdoors_5.json.gz
  items: meta_Sports_and_Outdoors.json.gz
prepare:
  attributes: [Brand, Comfort, Functionality, Material, Price, Quality, Size]
  drop_unmentioned: true
  k_core: 5
paper: {users: 11817, items: 11017, interactions: 87594}
run:
  models:
    FineRec: {attribute_size: 8}
