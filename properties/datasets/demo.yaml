# A synthetic family shop, generated from a seed. It shows the pipeline; no accuracy claim rests on it.
generate: {reviews: 5000, items: 480, seed: 2020}
prepare:
  attributes: [Quality, Price, Size, Material, Design, Delivery]
