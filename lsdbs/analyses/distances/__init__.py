"""The distances between all pairs of a family."""
