"""Writes an alignment in each of its formats."""
