"""Computes the distances between all pairs of a family's sequences."""
