"""The rating matrix that the age paper's three base models learn from."""

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews


def rating_matrix(reviews: Reviews) -> csr_array:
    """Users by items: each pair's mean rating. A review without a rating counts as an average one."""
    if np.isnan(reviews.rating).all():
        raise UsageError(
            "The settings pearson, euclidean and feedback=ratings need ratings, and this dataset has none. "
            "Leave them at their defaults."
        )
    ratings = reviews.matrix(np.nan_to_num(reviews.rating, nan=float(np.nanmean(reviews.rating))))
    ratings.data /= reviews.matrix().data
    return ratings


def as_ratings(histories: Histories, ratings: csr_array) -> csr_array:
    """The same for histories, where an average one is the mean of `ratings`."""
    rated = histories.matrix(np.nan_to_num(histories.entries("rating")[1], nan=ratings.data.mean()))
    rated.data /= histories.matrix().data
    return rated
