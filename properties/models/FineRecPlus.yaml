# It is fitted in one step, and holds back reviews of its own where it needs them.
epochs: 0
train_neg_sample_args: ~

without: []  # any of reviews (both opinions and keywords), opinions, keywords, titles, dates, links, taste, ranker
embedding_size: 128
passes: 4
learning_rate: 0.15
temperature: 0.15
shortlist: 100

ablations:
  no reviews: {without: [reviews]}
  no opinions: {without: [opinions]}
  no keywords: {without: [keywords]}
  no titles: {without: [titles]}
  no dates: {without: [dates]}
  no links: {without: [links]}
  no taste: {without: [taste]}
  no ranker: {without: [ranker]}

search_space:
  embedding_size: [64, 128, 256]
  passes: [2, 4, 8]
  learning_rate: {low: 0.1, high: 1.0, log: true}
  temperature: {low: 0.08, high: 0.25}
  shortlist: [100, 200]
