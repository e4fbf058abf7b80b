# Amazon 2014 Toys and Games: the 5-core that most papers use. Its attributes are found in the reviews.
download:
  reviews: reviews_Toys_and_Games_5.json.gz
  items: meta_Toys_and_Games.json.gz
prepare:
  k_core: 5
