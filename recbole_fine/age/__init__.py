"""Items' age ranges, users' children, and the filter that matches them."""
