"""FineRecPlus: cheap signals from purchases, review words and dates, weighed by a small learned ranker."""
