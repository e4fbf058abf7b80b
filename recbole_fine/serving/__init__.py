"""A run folder as a recommender: in Python, on the command line and over HTTP."""
