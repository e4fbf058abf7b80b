selected_features: [categories]
