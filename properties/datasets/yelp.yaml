# Yelp, as the FineRec paper (Zhang et al., SIGIR 2024) filters it: its Tables 1 and 2, and section 6.5 for d.
# The paper also keeps one year only: add --years=2019.
bring: >-
  Yelp's Open Dataset needs its terms accepted, so it is not downloaded. Get it from
  https://www.yelp.com/dataset and give --source=yelp_academic_dataset_review.json.
prepare:
  attributes: [Ambience, Cleanliness, Food, Location, Parking, Price, Service]
  drop_unmentioned: true
  k_core: 5
paper: {users: 12373, items: 12391, interactions: 110313}
run:
  models:
    FineRec: {attribute_size: 16}
